#pragma once

#include "solver/geometry/shape.hpp"

namespace poisson3d {

/// A point of a surface, and the normal there, which may point either way and have any length.
struct SurfaceSpot {
  Vec3 point{};
  Vec3 normal{};
};

/// Adds the plane or the sphere that stands in for a primitive's smooth surface around a spot.
/// Returns false if some other part of the surface may cross the region too.
bool add_local_face(const Shape& primitive, const Bounds& region, const SurfaceSpot& spot,
                    std::vector<Face>& faces);

/// A function that is 0 on a surface, at one point.
struct SurfaceLevel {
  double value = 0;
  Vec3 gradient{};
};

/// The spot that Newton's method finds from a point, where `level(point)` gives such a function.
template <class Level>
SurfaceSpot spot_near(Vec3 point, Level&& level) {
  constexpr int steps = 8;
  for (int step = 0; step < steps; ++step) {
    const SurfaceLevel here = level(point);
    point = moved_by(point, here.gradient, -here.value / dot(here.gradient, here.gradient));
  }
  return {point, level(point).gradient};
}

}  // namespace poisson3d
