#pragma once

#include <span>
#include <vector>

#include "solver/geometry/bounds.hpp"
#include "solver/geometry/intervals.hpp"

namespace poisson3d {

/// An affine map of space.
struct Transform {
  /// As a recipe holds it: the columns, and then the shift.
  static constexpr std::size_t number_count = 12;

  std::array<Vec3, 3> columns{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< The images of the axes.
  Vec3 shift{};

  static Transform scaling(const Vec3& factors);
  static Transform translation(const Vec3& way) { return {.shift = way}; }
  /// Counterclockwise, seen from the tip of `axis`. Quarter turns are exact.
  static Transform rotation(const Vec3& axis, double degrees, const Vec3& about);
  /// One that turns z into a direction, and moves the origin to a point.
  static Transform upright(const Vec3& direction, const Vec3& origin);
  static Transform from_numbers(std::span<const double> numbers);
  std::vector<double> numbers() const;

  Vec3 of_way(const Vec3& way) const {
    return moved_by(moved_by(scaled(columns[0], way[0]), columns[1], way[1]), columns[2], way[2]);
  }
  Vec3 of_point(const Vec3& point) const { return moved_by(shift, of_way(point), 1); }
  /// The gradient of f(this(x)), from that of f.
  Vec3 pulled_back(const Vec3& gradient) const {
    return {dot(columns[0], gradient), dot(columns[1], gradient), dot(columns[2], gradient)};
  }
  /// How far the image of the unit sphere reaches from its centre, along each axis.
  Vec3 reach_of_sphere() const {
    return {length_of(pulled_back(unit_vector(0))), length_of(pulled_back(unit_vector(1))),
            length_of(pulled_back(unit_vector(2)))};
  }
  /// Of the circle round the z axis with this radius, at this height.
  Bounds bounds_of_ring(double radius, double z) const;

  Transform followed_by(const Transform& next) const;
  Transform inverse() const;
  bool has_inverse() const;
  /// Whether the images of the axes lie along axes.
  bool keeps_axes() const;
  /// Whether circles round the z axis stay circles, square to its image.
  bool keeps_rings() const;
  /// Whether spheres stay spheres.
  bool keeps_spheres() const;
};

/// Ranges that hold the distances from the z axis, as x, and the heights along it, as y, of the
/// image of a region.
Bounds meridian_of(const Bounds& region, const Transform& transform);
/// The same for one point.
inline Vec3 meridian_of(const Vec3& point) {
  return {std::sqrt(point[0] * point[0] + point[1] * point[1]), point[2], 0};
}

}  // namespace poisson3d
