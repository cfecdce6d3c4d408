#pragma once

// What becomes of a density where it meets a conductor.

#include <functional>

#include "solver/assembly/blueprint.hpp"

namespace poisson3d {

struct Edges {
  std::vector<double> absorbed;  ///< As `Excitation::absorbed`.
  std::vector<PointTerm> terms;  ///< Changes to the charges of the nodes beside electrodes.
  double added = 0;              ///< The charge between those nodes' cells and the surfaces.
};

/// For the nodes of a chunk, which `charge_at` gives their charges.
Edges edges_of(const Blueprint& blueprint, const Box& chunk,
               const std::function<double(Int3)>& charge_at);

/// The space outside the electrodes, in cells.
struct FreeVolume {
  double cells = 0;  ///< Of the nodes there.
  Edges edges;

  double total() const { return cells + edges.added; }
};

FreeVolume free_volume(const Blueprint& blueprint);

}  // namespace poisson3d
