#pragma once

// Points and directions in space.

#include <cmath>

#include "solver/core/box.hpp"

namespace poisson3d {

POISSON_HD Vec3 unit_vector(int axis) {
  Vec3 vector{};
  vector[axis] = 1;
  return vector;
}
POISSON_HD double dot(const Vec3& a, const Vec3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
POISSON_HD Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
POISSON_HD Vec3 scaled(const Vec3& vector, double factor) {
  return {factor * vector[0], factor * vector[1], factor * vector[2]};
}
inline double length_of(const Vec3& vector) { return std::hypot(vector[0], vector[1], vector[2]); }
POISSON_HD Vec3 normalised(const Vec3& vector) {
  return scaled(vector, 1 / std::sqrt(dot(vector, vector)));
}
/// Of length 1. It lies along an axis if the direction has no part along that one.
POISSON_HD Vec3 at_right_angles_to(const Vec3& direction) {
  int axis = 0;
  for (int other = 1; other < 3; ++other) {
    if (std::fabs(direction[other]) < std::fabs(direction[axis])) axis = other;
  }
  Vec3 vector = scaled(direction, -direction[axis]);
  vector[axis] += 1;
  return normalised(vector);
}

POISSON_HD Vec3 way_between(const Vec3& from, const Vec3& to) {
  return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}
POISSON_HD Vec3 moved_by(const Vec3& point, const Vec3& way, double times) {
  return {point[0] + times * way[0], point[1] + times * way[1], point[2] + times * way[2]};
}
POISSON_HD Vec3 midway(const Vec3& from, const Vec3& to) {
  return {(from[0] + to[0]) / 2, (from[1] + to[1]) / 2, (from[2] + to[2]) / 2};
}
inline Vec3 part_way(const Vec3& from, const Vec3& to, double way) {
  return {std::lerp(from[0], to[0], way), std::lerp(from[1], to[1], way),
          std::lerp(from[2], to[2], way)};
}

}  // namespace poisson3d
