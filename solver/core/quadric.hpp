#pragma once

#include "solver/core/vectors.hpp"

namespace poisson3d {

/// An endless plane or cylinder, or a sphere.
struct Quadric {
  enum class Kind { plane, cylinder, sphere };

  Kind kind = Kind::plane;
  Vec3 origin{};     ///< A point of the plane or of the cylinder's axis, or the sphere's centre.
  Vec3 direction{};  ///< The plane's normal or the cylinder's axis, of length 1.
  double radius = 0;

  bool operator==(const Quadric&) const = default;
  POISSON_HD bool is_plane() const { return kind == Kind::plane; }

  /// The distance from the surface, which is positive on the side that `normal` points to.
  POISSON_HD double height(const Vec3& point) const {
    const Vec3 way = across_part(way_between(origin, point));
    return is_plane() ? dot(way, direction) : std::sqrt(dot(way, way)) - radius;
  }

  POISSON_HD Vec3 normal(const Vec3& point) const {
    if (is_plane()) return direction;
    const Vec3 way = across_part(way_between(origin, point));
    return dot(way, way) > 0 ? normalised(way) : at_right_angles_to(direction);
  }

  /// Calls `visit(t)` for each t at which `from + t way` has a given height.
  template <class Visit>
  POISSON_HD void for_each_crossing(const Vec3& from, const Vec3& way, double level,
                                    Visit&& visit) const {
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

 private:
  /// A vector, less its part along a cylinder's axis.
  POISSON_HD Vec3 across_part(const Vec3& way) const {
    return kind == Kind::cylinder ? moved_by(way, direction, -dot(way, direction)) : way;
  }
};

}  // namespace poisson3d
