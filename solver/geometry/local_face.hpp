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

/// The local face at the spot that is found from a region's centre.
template <class Level>
bool add_face_of_level(const Shape& primitive, const Bounds& region, Level&& level,
                       std::vector<Face>& faces) {
  const Vec3 start = primitive.bounds().nearest_to(region.centre());
  return add_local_face(primitive, region, spot_near(start, level), faces);
}

}  // namespace poisson3d
