#pragma once

#include <span>
#include <vector>

#include "solver/geometry/bounds.hpp"

namespace poisson3d {

struct Triangle {
  std::array<Vec3, 3> corners;

  /// Square to it, and as long as twice its area.
  Vec3 area_vector() const {
    return cross(way_between(corners[0], corners[1]), way_between(corners[0], corners[2]));
  }
  double area() const { return std::sqrt(dot(area_vector(), area_vector())) / 2; }
  Bounds bounds() const {
    Bounds hull;
    for (int axis = 0; axis < 3; ++axis) {
      hull.lo[axis] = smaller(smaller(corners[0][axis], corners[1][axis]), corners[2][axis]);
      hull.hi[axis] = larger(larger(corners[0][axis], corners[1][axis]), corners[2][axis]);
    }
    return hull;
  }
  Vec3 centre() const { return part_way(midway(corners[0], corners[1]), corners[2], 1.0 / 3); }
  /// Whether it is narrower than some width, and so has no normal to speak of.
  bool is_sliver(double width) const { return 2 * area() <= width * bounds().longest_width(); }
  Vec3 nearest_to(const Vec3& point) const;
  /// Whether it passes through the interior of a region.
  bool crosses(const Bounds& region) const;
  /// Whether an edge of either passes through the other, or ends on it.
  bool touches(const Triangle& other) const;
};

/// Triangles that share their vertices. Side 3 t + k of triangle t runs from its corner k to the
/// next.
struct Triangles {
  std::vector<Vec3> vertices;
  std::vector<Int3> corners;

  int size() const { return static_cast<int>(corners.size()); }
  Triangle operator[](int t) const {
    return {{vertices[corners[t][0]], vertices[corners[t][1]], vertices[corners[t][2]]}};
  }
  /// The vertex at a side's start, or so many corners further on.
  int vertex_of(int side, int further = 0) const { return corners[side / 3][(side + further) % 3]; }
  const Vec3& point_of(int side, int further = 0) const {
    return vertices[vertex_of(side, further)];
  }
  Bounds bounds_of_side(int side) const {
    return Bounds::at(point_of(side)).hull(Bounds::at(point_of(side, 1)));
  }
  Bounds bounds() const;
  /// How far a vertex may lie from where it was drawn. Files hold them in float32, but a body that
  /// lies far from the origin must not vanish in that.
  double noise() const {
    const Bounds all = bounds();
    return smaller(1e-6 * all.magnitude(), 1e-3 * all.longest_width());
  }

  /// Makes one vertex of those that lie in the very same place, and drops the triangles that then
  /// have a vertex twice.
  void weld();
};

/// The sides of some triangles, in groups that join the same two vertices.
class MeshEdges {
 public:
  explicit MeshEdges(const Triangles& mesh);

  /// Calls `visit(sides)` for each edge.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (std::size_t i = 1; i < starts_.size(); ++i)
      visit(std::span<const int>(sides_).subspan(starts_[i - 1], starts_[i] - starts_[i - 1]));
  }
  /// One side of each edge that an odd number of triangles share. A closed surface has none.
  std::vector<int> open_sides() const;

 private:
  std::vector<int> sides_;
  std::vector<int> starts_;
};

}  // namespace poisson3d
