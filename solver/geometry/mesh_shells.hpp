#pragma once

// From triangles as a CAD program writes them to closed surfaces and sheets. Nothing here trusts
// the way that a triangle faces.

#include "solver/geometry/triangles.hpp"

namespace poisson3d {

/// Welds the vertices, and closes the cracks that rounding and unequal subdivisions leave.
void close_cracks(Triangles& mesh);

struct Shells {
  std::vector<Triangles> closed, open;
  /// Closed ones that the file holds twice, facing both ways, such as a cavity and its filling.
  std::vector<Triangles> two_sided;
};

/// Parts a mesh whose cracks are closed into its connected surfaces, even where those share edges
/// or faces.
Shells shells_of(Triangles mesh);

}  // namespace poisson3d
