#pragma once

#include <optional>

#include "solver/geometry/bounds_tree.hpp"

namespace poisson3d {

/// A closed outline in the plane z = 0. Side i runs from corner i to the next.
class Polygon {
 public:
  /// The points may run either way round. It leaves out those that repeat the one before, or lie on
  /// the straight way between their neighbours.
  explicit Polygon(const std::vector<Vec3>& points);

  int size() const { return static_cast<int>(corners_.size()); }
  /// The numbers go on round it, either way.
  const Vec3& corner(int i) const { return corners_[(i + size()) % size()]; }
  const std::vector<Vec3>& corners() const { return corners_; }
  const BoundsTree& sides() const { return sides_; }

  /// A point at which two sides cross or touch, other than their common corner.
  std::optional<Vec3> self_contact() const;
  /// The rest is for one that has none, and at least three corners.
  bool contains(const Vec3& point) const;
  /// Whether a side passes through the interior of a rectangle.
  bool crosses(int side, const Bounds& rectangle) const;
  /// The corners of triangles that fill it.
  std::vector<Int3> triangles() const;

 private:
  std::vector<Vec3> corners_;  ///< Counterclockwise.
  BoundsTree sides_;
};

}  // namespace poisson3d
