#pragma once

#include <optional>
#include <vector>

#include "solver/core/quadric.hpp"
#include "solver/geometry/bounds.hpp"
#include "solver/geometry/intervals.hpp"

namespace poisson3d {

/// The endless surface of which a primitive's face is a part.
struct Face : Quadric {
  Bounds extent = Bounds::everywhere();  ///< The face itself lies within these.
  /// Facets that meet at shallow angles make one smooth surface, and share its number. Any other
  /// face has -1.
  int surface = -1;
  /// A surface of another kind has a plane or a sphere stand in for it, around one point. Such a
  /// face has here the least radius with which the surface curves there, and any other has 0.
  double local_radius = 0;

  bool is_local() const { return local_radius > 0; }
  bool has_axis() const { return kind == Kind::cylinder || kind == Kind::cone; }
  /// With which it curves near a point. That of a plane is infinite.
  double least_radius(const Vec3& point) const;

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

/// Where two faces of a primitive may meet at an angle.
struct SharpEdge {
  Face first, second;
  Bounds extent;
  double room = infinity;  ///< About the width of the narrower face.
};

/// The cosine of 20 degrees. Facets that turn by less than that are taken for a smooth surface.
inline constexpr double shallow_turn = 0.9396926;

/// Cosines and sines up to this count as 0.
inline constexpr double least_angle = 1e-9;

inline bool are_parallel(const Vec3& first, const Vec3& second) {
  const Vec3 sine = cross(first, second);
  return dot(sine, sine) <= least_angle * least_angle;
}

}  // namespace poisson3d
