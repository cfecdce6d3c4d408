#pragma once

// A surface is measured with lines along all three axes. Each crossing stands for its line's
// cross-section over the cosine of the angle, and the axes share each spot by the fourth powers of
// their cosines. So a line that only grazes the surface counts for next to nothing.

#include "solver/sampling/scene.hpp"

namespace poisson3d {

struct SurfacePiece {
  Vec3 point{};
  Vec3 normal{};       ///< Of length 1. It may point either way.
  double density = 0;  ///< For each unit of area.
  double charge = 0;   ///< Over the volume of a whole cell.
};

/// The charge on a shape's surface within the block of eight nodes of which `block` is the lowest.
/// There is none in an electrode, or on a solid's face that a wall
/// continues.
std::vector<SurfacePiece> surface_pieces(const Scene& scene, const ShapePtr& shape,
                                         const Scalar& density, Int3 block);

}  // namespace poisson3d
