#pragma once

#include <optional>
#include <vector>

#include "solver/geometry/bounds.hpp"
#include "solver/geometry/intervals.hpp"

namespace poisson3d {

/// The endless surface of which a primitive's face is a part.
struct Face {
  enum class Kind { plane, cylinder, sphere };

  Kind kind = Kind::plane;
  Vec3 origin{};     ///< A point of the plane or of the cylinder's axis, or the sphere's centre.
  Vec3 direction{};  ///< The plane's normal or the cylinder's axis, of length 1.
  double radius = 0;

  static Face across(int axis, double coordinate) {
    return {Kind::plane, scaled(unit_vector(axis), coordinate), unit_vector(axis)};
  }

  bool is_plane() const { return kind == Kind::plane; }
  /// The axis that a plane lies squarely across, if there is one.
  std::optional<int> square_axis() const;

  /// The distance from the face, which is positive on the side that `normal` points to.
  double height(const Vec3& point) const {
    const Vec3 way = across_part(way_between(origin, point));
    return is_plane() ? dot(way, direction) : std::sqrt(dot(way, way)) - radius;
  }
  Vec3 normal(const Vec3& point) const;
  /// A range that holds the heights of all points of a region.
  Interval heights_in(const Bounds& region) const;
  /// Calls `visit(t)` for each t at which `from + t way` has a given height.
  template <class Visit>
  void for_each_crossing(const Vec3& from, const Vec3& way, double level, Visit&& visit) const;

  /// The height at which another face lies, if that is the same everywhere.
  std::optional<double> level_of(const Face& other, double tolerance) const;
  /// Adds the faces that result if its section by a plane across an axis is drawn out along that
  /// axis. Returns false if they are of no kind that a `Face` can be.
  bool add_section(int axis, double coordinate, std::vector<Face>& faces) const;

 private:
  /// A vector, less its part along a cylinder's axis.
  Vec3 across_part(const Vec3& way) const {
    return kind == Kind::cylinder ? moved_by(way, direction, -dot(way, direction)) : way;
  }
};

/// Cosines and sines up to this count as 0.
inline constexpr double least_angle = 1e-9;

inline bool are_parallel(const Vec3& first, const Vec3& second) {
  const Vec3 sine = cross(first, second);
  return dot(sine, sine) <= least_angle * least_angle;
}

template <class Visit>
void Face::for_each_crossing(const Vec3& from, const Vec3& way, double level, Visit&& visit) const {
  if (is_plane()) {
    if (dot(way, direction) != 0) visit((level - height(from)) / dot(way, direction));
    return;
  }
  const Vec3 start = across_part(way_between(origin, from));
  const Vec3 stride = across_part(way);
  const double square = dot(stride, stride);
  if (square == 0) return;
  const double nearest = -dot(start, stride) / square;
  const Vec3 miss = moved_by(start, stride, nearest);
  const double half_chord_squared =
      ((radius + level) * (radius + level) - dot(miss, miss)) / square;
  if (half_chord_squared <= 0) return;
  visit(nearest - std::sqrt(half_chord_squared));
  visit(nearest + std::sqrt(half_chord_squared));
}

}  // namespace poisson3d
