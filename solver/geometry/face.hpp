#pragma once

#include <optional>
#include <vector>

#include "solver/core/quadric.hpp"
#include "solver/geometry/bounds.hpp"
#include "solver/geometry/intervals.hpp"

namespace poisson3d {

/// The endless surface of which a primitive's face is a part.
struct Face : Quadric {
  static Face across(int axis, double coordinate) {
    return {{Kind::plane, scaled(unit_vector(axis), coordinate), unit_vector(axis)}};
  }

  /// The axis that a plane lies squarely across, if there is one.
  std::optional<int> square_axis() const;

  /// A range that holds the heights of all points of a region.
  Interval heights_in(const Bounds& region) const;

  /// The height at which another face lies, if that is the same everywhere.
  std::optional<double> level_of(const Face& other, double tolerance) const;
  /// Adds the faces that result if its section by a plane across an axis is drawn out along that
  /// axis. Returns false if they are of no kind that a `Face` can be.
  bool add_section(int axis, double coordinate, std::vector<Face>& faces) const;
};

/// Cosines and sines up to this count as 0.
inline constexpr double least_angle = 1e-9;

inline bool are_parallel(const Vec3& first, const Vec3& second) {
  const Vec3 sine = cross(first, second);
  return dot(sine, sine) <= least_angle * least_angle;
}

}  // namespace poisson3d
