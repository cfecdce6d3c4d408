#pragma once

#include "solver/core/grid.hpp"
#include "solver/core/vectors.hpp"

namespace poisson3d {

/// A closed box in space.
struct Bounds {
  Vec3 lo{};
  Vec3 hi{};

  static Bounds of(const Grid& grid) { return {grid.each(&Axis::start), grid.each(&Axis::end)}; }
  static Bounds at(const Vec3& point) { return {point, point}; }
  static Bounds everywhere() { return at({}).grown({infinity, infinity, infinity}); }
  static Bounds nowhere() { return {everywhere().hi, everywhere().lo}; }

  double width(int axis) const { return hi[axis] - lo[axis]; }
  /// Where one of its six sides lies, along that side's axis.
  double place_of(int side) const { return (is_upper(side) ? hi : lo)[axis_of(side)]; }
  /// That side, as a box with no thickness.
  Bounds face(int side) const {
    Bounds result = *this;
    result.lo[axis_of(side)] = result.hi[axis_of(side)] = place_of(side);
    return result;
  }
  Vec3 centre() const { return midway(lo, hi); }
  /// Bit `axis` of its number says that it lies at the upper end of that axis.
  Vec3 corner(int number) const {
    const auto along = [&](int axis) { return (number >> axis & 1) == 0 ? lo[axis] : hi[axis]; };
    return {along(0), along(1), along(2)};
  }

  /// Wider by `times` the margin on each side.
  Bounds grown(const Vec3& margin, double times = 1) const {
    Bounds result = *this;
    for (int axis = 0; axis < 3; ++axis) {
      result.lo[axis] -= times * margin[axis];
      result.hi[axis] += times * margin[axis];
    }
    return result;
  }

  Bounds grown_by(double margin) const { return grown({margin, margin, margin}); }

  Bounds intersection(Bounds other) const {
    for (int axis = 0; axis < 3; ++axis) {
      other.lo[axis] = larger(lo[axis], other.lo[axis]);
      other.hi[axis] = smaller(hi[axis], other.hi[axis]);
    }
    return other;
  }

  Bounds hull(Bounds other) const {
    for (int axis = 0; axis < 3; ++axis) {
      other.lo[axis] = smaller(lo[axis], other.lo[axis]);
      other.hi[axis] = larger(hi[axis], other.hi[axis]);
    }
    return other;
  }

  bool meets(const Bounds& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (lo[axis] > other.hi[axis] || other.lo[axis] > hi[axis]) return false;
    }
    return true;
  }

  bool holds(const Bounds& other) const { return hull(other) == *this; }
  bool operator==(const Bounds&) const = default;

  double longest_width() const { return std::max({width(0), width(1), width(2)}); }
  /// The largest magnitude of a coordinate, which sets the size of their rounding.
  double magnitude() const { return std::max({-lo[0], -lo[1], -lo[2], hi[0], hi[1], hi[2]}); }
  /// How far a linear function with this gradient strays from its value at the centre.
  double spread(const Vec3& gradient) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += std::fabs(gradient[axis]) * width(axis) / 2;
    return sum;
  }

  /// The point of the box that is nearest to a given one.
  Vec3 nearest_to(Vec3 point) const {
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = smaller(larger(point[axis], lo[axis]), hi[axis]);
    return point;
  }
  double distance_to(const Vec3& point) const {
    const Vec3 way = way_between(point, nearest_to(point));
    return std::sqrt(dot(way, way));
  }
};

/// The point of a straight stretch that is nearest to a given one.
inline Vec3 nearest_on_segment(const Vec3& from, const Vec3& to, const Vec3& point) {
  const Vec3 way = way_between(from, to);
  const double along = dot(way_between(from, point), way);
  return along <= 0 ? from : moved_by(from, way, smaller(along / dot(way, way), 1.0));
}

inline double squared_distance(const Vec3& from, const Vec3& to) {
  const Vec3 way = way_between(from, to);
  return dot(way, way);
}

}  // namespace poisson3d
