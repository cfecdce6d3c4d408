#pragma once

// A chunk is cut into tiles. Those that lie well within a density's shape are left to the back end,
// and the host samples those that a surface crosses.

#include "solver/assembly/discretization.hpp"
#include "solver/sampling/charges.hpp"

namespace poisson3d {

/// The tiles of a chunk that one density fills.
struct InnerTiles {
  Box nodes;                        ///< The smallest box that holds theirs.
  Box tiles;                        ///< Likewise.
  std::vector<std::uint8_t> marks;  ///< For each of those tiles, whether it is one.
};

struct DensityTiles {
  std::vector<InnerTiles> inner;  ///< For each density.
  // What all the other tiles come to.
  std::vector<PointTerm> terms;
  std::vector<std::pair<int, double>> absorbed;  ///< Electrodes, and charges that fall to them.
  Moments moments;
};

/// Passes over the densities that have no shape.
DensityTiles sample_surface_tiles(const Discretization& discretization,
                                  const std::vector<const Density*>& densities, const Box& chunk);

}  // namespace poisson3d
