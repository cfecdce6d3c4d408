#pragma once

#include <optional>

#include "solver/geometry/shape.hpp"
#include "solver/geometry/triangles.hpp"

namespace poisson3d {

/// What the triangles of a file come to. Closed surfaces that cross or touch are a union, one that
/// lies wholly within another is a cavity, and an open one is a sheet.
struct MeshBodies {
  explicit MeshBodies(Triangles mesh);

  ShapePtr shape;  ///< Nothing, if no triangle has an area.
  /// The middle of each loop of open edges.
  std::vector<Vec3> openings;
  /// Those of them in a surface that is all but closed.
  std::vector<Vec3> holes;
  /// A point of a cavity whose triangles face as those of a body do.
  std::optional<Vec3> doubtful_cavity;
};

}  // namespace poisson3d
