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

  /// The point of the box that is nearest to a given one.
  Vec3 nearest_to(Vec3 point) const {
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = smaller(larger(point[axis], lo[axis]), hi[axis]);
    return point;
  }
};

}  // namespace poisson3d
