#pragma once

#include <vector>

#include "solver/core/grid.hpp"

namespace poisson3d {

/// A closed box in space.
struct Bounds {
  Vec3 lo{};
  Vec3 hi{};

  static Bounds of(const Grid& grid);
  Bounds grown(const Vec3& margin) const;
  Bounds intersection(const Bounds& other) const;
  Bounds hull(const Bounds& other) const;
  bool meets(const Bounds& other) const;
};

struct Interval {
  double lo = 0;
  double hi = 0;
};
/// In order, and apart from each other.
using Intervals = std::vector<Interval>;

/// The grid that clips all shapes, and the distances along each axis that count as nothing.
struct Frame {
  Bounds bounds;
  Vec3 tolerance{};

  static Frame of(const Grid& grid);
};

/// The line through `point` along `axis`.
struct Ray {
  Vec3 point{};
  int axis = 0;
};

enum class Cover { none, part, all };

/// A closed region. It answers one question exactly: which intervals of a line are inside.
class Shape {
 public:
  enum class Kind { box, sphere, cylinder, outside, any_of, all_of, difference };

  static Shape box(const Vec3& min, const Vec3& max);
  static Shape sphere(const Vec3& center, double radius);
  /// Where `from` is `to` it is a disc, which faces `normal`.
  static Shape cylinder(const Vec3& from, const Vec3& to, double radius,
                        const Vec3& normal = {0, 0, 1});
  /// `outside` takes one part; `difference` takes the later parts from the first.
  static Shape combine(Kind kind, std::vector<Shape> parts);

  Kind kind() const { return kind_; }
  const Bounds& bounds() const { return bounds_; }
  double radius() const { return radius_; }
  const Vec3& direction() const { return direction_; }

  void intersect(const Frame& frame, const Ray& ray, Intervals& inside) const;
  /// As `intersect`, but a line that runs along the surface, within the tolerance, is inside.
  void intersect_closed(const Frame& frame, const Ray& ray, Intervals& inside) const;
  bool contains(const Frame& frame, const Vec3& point) const;

  /// How much of a region's interior is inside. `part` is also the answer when in doubt.
  Cover covers(const Bounds& region) const;
  /// The same shape within `region`, without the parts that lie elsewhere.
  Shape pruned(const Bounds& region) const;

  /// Calls `visit` for each box, sphere and cylinder that adds to the shape.
  template <class Visit>
  void for_each_solid(Visit&& visit) const {
    switch (kind_) {
      case Kind::box:
      case Kind::sphere:
      case Kind::cylinder:
        return visit(*this);
      case Kind::outside:
        return;
      case Kind::difference:
        return parts_.front().for_each_solid(visit);
      case Kind::any_of:
      case Kind::all_of:
        for (const Shape& part : parts_) part.for_each_solid(visit);
    }
  }

  /// Calls `visit(coordinate)` for each place along `axis` where a part begins or ends. Returns the
  /// least radius of the parts that curve along it; infinity if none does.
  template <class Visit>
  double for_each_end(int axis, Visit&& visit) const {
    double least = infinity;
    switch (kind_) {
      case Kind::box:
        break;
      case Kind::sphere:
      case Kind::cylinder:
        if (std::fabs(direction_[axis]) != 1) least = radius_;
        break;
      case Kind::outside:
      case Kind::any_of:
      case Kind::all_of:
      case Kind::difference:
        for (const Shape& part : parts_) least = smaller(least, part.for_each_end(axis, visit));
        return least;
    }
    visit(bounds_.lo[axis]);
    visit(bounds_.hi[axis]);
    return least;
  }

  /// Whether it is a box or a cylinder of no thickness.
  bool is_sheet(const Frame& frame) const;

 private:
  void intersect_box(const Frame& frame, const Ray& ray, Intervals& inside) const;
  void intersect_sphere(const Ray& ray, Intervals& inside) const;
  void intersect_cylinder(const Frame& frame, const Ray& ray, Intervals& inside) const;
  void intersect_parts(const Frame& frame, const Ray& ray, Intervals& inside) const;
  void subtract_parts(const Frame& frame, Ray ray, Intervals& inside) const;
  Cover round_covers(const Bounds& region) const;

  Kind kind_ = Kind::box;
  Bounds bounds_;
  Vec3 center_{};  ///< Of a cylinder's first cap.
  Vec3 direction_{};
  double radius_ = 0;
  double length_ = 0;
  std::vector<Shape> parts_;
};

}  // namespace poisson3d
