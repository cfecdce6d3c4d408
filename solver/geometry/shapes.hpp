#pragma once

// The kinds of shape. Each has a file of its own, and a row in shapes.cpp.

#include "solver/geometry/polygon.hpp"
#include "solver/geometry/shape.hpp"
#include "solver/geometry/triangles.hpp"

namespace poisson3d {

/// Nothing, if there is no such kind or the recipe does not fit it.
ShapePtr make_shape(Recipe recipe);

/// Three of a recipe's numbers, from the one at `first` on.
inline Vec3 point_in(const Recipe& recipe, std::size_t first) {
  return {recipe.numbers[first], recipe.numbers[first + 1], recipe.numbers[first + 2]};
}

ShapePtr make_box(Recipe recipe);        ///< min, max.
ShapePtr make_sphere(Recipe recipe);     ///< center, radius.
ShapePtr make_cylinder(Recipe recipe);   ///< from, to, radius, and the normal of a disc.
ShapePtr make_ellipsoid(Recipe recipe);  ///< The transform of the unit sphere.
ShapePtr make_torus(Recipe recipe);      ///< That of the unit ring round z, and the tube's radius.
ShapePtr make_revolved(Recipe recipe);   ///< A transform, and a polygon of radii and heights.
/// The count of vertices, their coordinates, and each triangle's three. A `mesh` is closed, and an
/// `open_mesh` is a sheet.
ShapePtr make_mesh(Recipe recipe);
ShapePtr make_union(Recipe recipe);         ///< Any parts.
ShapePtr make_intersection(Recipe recipe);  ///< Any parts.
ShapePtr make_difference(Recipe recipe);    ///< The first part, less all the later ones.
ShapePtr make_outside(Recipe recipe);       ///< All of the grid, less the parts.

inline ShapePtr box_of(const Bounds& bounds) {
  const auto& [lo, hi] = bounds;
  return make_box({"box", {lo[0], lo[1], lo[2], hi[0], hi[1], hi[2]}});
}

inline ShapePtr ellipsoid_of(const Transform& of_unit_sphere) {
  return make_shape({"ellipsoid", of_unit_sphere.numbers()});
}
ShapePtr torus_of(double tube, const Transform& of_unit_ring);
/// The profile's x is the radius about the z axis, and its y the height.
ShapePtr revolved_of(const Polygon& profile, const Transform& transform);
/// From 0 along the z axis, with a radius at each end.
ShapePtr cone_of(std::array<double, 2> radii, double length, const Transform& transform);
ShapePtr mesh_of(const Triangles& triangles, bool is_closed);
/// A mesh. The outline must not meet itself.
ShapePtr prism_of(const Polygon& outline, Interval z);
/// One part stands for itself.
inline ShapePtr union_of(std::vector<ShapePtr> parts) {
  return parts.size() == 1 ? parts.front() : make_union({"union", {}, std::move(parts)});
}
/// 0, unless it is a mesh.
Index count_triangles(const Shape& primitive);

}  // namespace poisson3d
