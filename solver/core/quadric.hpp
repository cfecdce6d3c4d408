#pragma once

#include "solver/core/vectors.hpp"

namespace poisson3d {

/// An endless plane, cylinder or cone, or a sphere.
struct Quadric {
  enum class Kind { plane, cylinder, sphere, cone };

  Kind kind = Kind::plane;
  Vec3 origin{};      ///< A point of the plane or of the axis, or the sphere's centre.
  Vec3 direction{};   ///< The plane's normal, or the axis. Its length is 1.
  double radius = 0;  ///< A cone has it at `origin`.
  /// Of the angle by which a cone widens along its axis. The cosine is above 0.
  double sine = 0, cosine = 1;

  bool operator==(const Quadric&) const = default;
  POISSON_HD bool is_plane() const { return kind == Kind::plane; }

  /// The distance from the surface, which is positive on the side that `normal` points to.
  POISSON_HD double height(const Vec3& point) const {
    const Vec3 way = across_part(way_between(origin, point));
    if (is_plane()) return dot(way, direction);
    const double outward = std::sqrt(dot(way, way)) - radius;
    return kind == Kind::cone ? outward * cosine - along_axis(point) * sine : outward;
  }

  POISSON_HD Vec3 normal(const Vec3& point) const {
    if (is_plane()) return direction;
    const Vec3 way = across_part(way_between(origin, point));
    const Vec3 outward = dot(way, way) > 0 ? normalised(way) : at_right_angles_to(direction);
    return kind == Kind::cone ? moved_by(scaled(outward, cosine), direction, -sine) : outward;
  }

  /// Calls `visit(t)` for each t at which `from + t way` has a given height.
  template <class Visit>
  POISSON_HD void for_each_crossing(const Vec3& from, const Vec3& way, double level,
                                    Visit&& visit) const {
    if (is_plane()) {
      if (dot(way, direction) != 0) visit((level - height(from)) / dot(way, direction));
      return;
    }
    const std::array<double, 2> both =
        kind == Kind::cone ? cone_crossings(from, way, level) : round_crossings(from, way, level);
    for (const double t : both) {
      if (std::fabs(t) < infinity) visit(t);
    }
  }

  POISSON_HD double along_axis(const Vec3& point) const {
    return dot(way_between(origin, point), direction);
  }
  /// A vector, less its part along the axis of a cylinder or a cone.
  POISSON_HD Vec3 across_part(const Vec3& way) const {
    const bool has_axis = kind == Kind::cylinder || kind == Kind::cone;
    return has_axis ? moved_by(way, direction, -dot(way, direction)) : way;
  }

 private:
  // In these two, a crossing that is not there is not finite.
  POISSON_HD std::array<double, 2> round_crossings(const Vec3& from, const Vec3& way,
                                                   double level) const {
    const Vec3 start = across_part(way_between(origin, from));
    const Vec3 stride = across_part(way);
    const double square = dot(stride, stride);
    if (square == 0) return {infinity, infinity};
    const double nearest = -dot(start, stride) / square;
    const Vec3 miss = moved_by(start, stride, nearest);
    const double half_chord_squared =
        ((radius + level) * (radius + level) - dot(miss, miss)) / square;
    if (half_chord_squared <= 0) return {infinity, infinity};
    return {nearest - std::sqrt(half_chord_squared), nearest + std::sqrt(half_chord_squared)};
  }

  // |start + t stride| = reach + t growth, which squared is a t^2 + 2 b t + c = 0.
  POISSON_HD std::array<double, 2> cone_crossings(const Vec3& from, const Vec3& way,
                                                  double level) const {
    const Vec3 start = across_part(way_between(origin, from));
    const Vec3 stride = across_part(way);
    const double reach = radius + (level + along_axis(from) * sine) / cosine;
    const double growth = dot(way, direction) * sine / cosine;
    const Vec3 opening = moved_by(scaled(stride, reach), start, -growth);
    const Vec3 skew = cross(start, stride);
    const double discriminant = dot(opening, opening) - dot(skew, skew);
    if (discriminant < 0) return {infinity, infinity};
    const double a = dot(stride, stride) - growth * growth;
    const double b = dot(start, stride) - reach * growth;
    const double c = dot(start, start) - reach * reach;
    const double sum = -b - std::copysign(std::sqrt(discriminant), b);
    std::array<double, 2> both{sum / a, c / sum};
    for (double& t : both) {
      // Squaring has added the cone's mirror image beyond its tip.
      if (reach + t * growth < -1e-9 * std::fabs(reach)) t = infinity;
    }
    return both;
  }
};

}  // namespace poisson3d
