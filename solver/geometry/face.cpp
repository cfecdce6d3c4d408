#include "solver/geometry/face.hpp"

namespace poisson3d {

std::optional<int> Face::square_axis() const {
  for (int axis = 0; axis < 3 && is_plane(); ++axis) {
    if (are_parallel(direction, unit_vector(axis))) return axis;
  }
  return std::nullopt;
}

double Face::least_radius(const Vec3& point) const {
  if (is_local()) return local_radius;
  if (kind != Kind::cone) return is_plane() ? infinity : radius;
  const Vec3 foot = moved_by(point, normal(point), -height(point));
  return length_of(across_part(way_between(origin, foot))) / cosine;
}

// The height is convex. So it lies above its tangent plane, and is largest in a corner.
Interval Face::heights_in(const Bounds& region) const {
  const Vec3 centre = region.centre();
  const double middle = height(centre);
  const double spread = region.spread(normal(centre));
  Interval range{middle - spread, middle + spread};
  for (int corner = 0; corner < 8 && !is_plane(); ++corner)
    range.hi = larger(range.hi, height(region.corner(corner)));
  return range;
}

std::optional<double> Face::level_of(const Face& other, double tolerance) const {
  if (kind != other.kind || !are_parallel(direction, other.direction)) return std::nullopt;
  if (is_plane()) return height(other.origin);
  if (length_of(across_part(way_between(origin, other.origin))) > tolerance) return std::nullopt;
  if (kind != Kind::cone) return other.radius - radius;
  if (std::fabs(sine - other.sine * dot(direction, other.direction)) > least_angle)
    return std::nullopt;
  return (other.radius - radius) * cosine - along_axis(other.origin) * sine;
}

bool Face::add_section(int axis, double coordinate, std::vector<Face>& faces) const {
  const auto add = [&](const Quadric& section) -> Face& {
    Face& face = faces.emplace_back(Face{section, extent, surface, local_radius});
    face.extent.lo[axis] = -infinity;
    face.extent.hi[axis] = infinity;
    return face;
  };
  const double depth = coordinate - origin[axis];
  const double half_chord = std::sqrt(larger(radius * radius - depth * depth, 0.0));
  if (is_plane()) {
    if (square_axis() == axis) return true;
    Vec3 point = origin;
    point[axis] = coordinate;
    const Vec3 slope = moved_by(direction, unit_vector(axis), -direction[axis]);
    point = moved_by(point, slope, -height(point) / dot(slope, slope));
    add({Kind::plane, point, normalised(slope)});
  } else if (kind == Kind::sphere) {
    if (half_chord > 0) add({Kind::cylinder, origin, unit_vector(axis), half_chord});
  } else if (are_parallel(direction, unit_vector(axis))) {
    const double there = radius + depth * direction[axis] * sine / cosine;
    if (there > 0) add({Kind::cylinder, origin, direction, there});
  } else if (std::fabs(direction[axis]) > least_angle ||
             (kind == Kind::cone && std::fabs(depth) > least_angle * extent.longest_width())) {
    return false;  // An ellipse or a hyperbola.
  } else {
    for (const double sign : {-1, 1}) {
      const Vec3 outward = scaled(cross(direction, unit_vector(axis)), sign);
      Bounds& half = add({Kind::plane, moved_by(origin, outward, half_chord),
                          moved_by(scaled(outward, cosine), direction, -sine)})
                         .extent;
      // Each of a cone's two lines ends at its tip.
      for (const int across : axes_across(axis)) {
        if (kind == Kind::cone && are_parallel(outward, unit_vector(across)))
          (outward[across] > 0 ? half.lo : half.hi)[across] = origin[across];
      }
    }
  }
  return true;
}

}  // namespace poisson3d
