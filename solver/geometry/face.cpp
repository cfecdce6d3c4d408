#include "solver/geometry/face.hpp"

namespace poisson3d {

std::optional<int> Face::square_axis() const {
  for (int axis = 0; axis < 3 && is_plane(); ++axis) {
    if (are_parallel(direction, unit_vector(axis))) return axis;
  }
  return std::nullopt;
}

// The height is convex. So it lies above its tangent plane, and is largest in a corner.
Interval Face::heights_in(const Bounds& region) const {
  const Vec3 centre = region.centre();
  const Vec3 slope = normal(centre);
  const double middle = height(centre);
  double spread = 0;
  for (int axis = 0; axis < 3; ++axis) spread += std::fabs(slope[axis]) * region.width(axis) / 2;
  Interval range{middle - spread, middle + spread};
  for (int corner = 0; corner < 8 && !is_plane(); ++corner)
    range.hi = larger(range.hi, height(region.corner(corner)));
  return range;
}

std::optional<double> Face::level_of(const Face& other, double tolerance) const {
  if (kind != other.kind || !are_parallel(direction, other.direction)) return std::nullopt;
  if (is_plane()) return height(other.origin);
  if (height(other.origin) + radius > tolerance) return std::nullopt;
  return other.radius - radius;
}

bool Face::add_section(int axis, double coordinate, std::vector<Face>& faces) const {
  const double depth = coordinate - origin[axis];
  const double half_chord = std::sqrt(larger(radius * radius - depth * depth, 0.0));
  if (is_plane()) {
    if (square_axis() == axis) return true;
    Vec3 point = origin;
    point[axis] = coordinate;
    const Vec3 slope = moved_by(direction, unit_vector(axis), -direction[axis]);
    point = moved_by(point, slope, -height(point) / dot(slope, slope));
    faces.push_back({{Kind::plane, point, normalised(slope)}});
  } else if (kind == Kind::sphere) {
    if (half_chord > 0) faces.push_back({{Kind::cylinder, origin, unit_vector(axis), half_chord}});
  } else if (are_parallel(direction, unit_vector(axis))) {
    faces.push_back(*this);
  } else if (std::fabs(direction[axis]) <= least_angle) {
    const Vec3 sideways = cross(direction, unit_vector(axis));
    for (const double way : {-half_chord, half_chord})
      faces.push_back({{Kind::plane, moved_by(origin, sideways, way), sideways}});
  } else {
    return false;  // An ellipse.
  }
  return true;
}

}  // namespace poisson3d
