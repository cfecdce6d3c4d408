#pragma once

#include "solver/sampling/scene.hpp"
#include "solver/system/cut_cells.hpp"

namespace poisson3d {

/// A cut cell, as this process stores it.
struct PlacedCell {
  Int3 at{};
  Box patch;  ///< On one of several ranks, a periodic z runs on into the ghosts.
  Index first_tap = 0;
  int stride = 1;  ///< As `CutCell::stride`.
};

/// Where the value of a node of such a patch is stored.
inline Int3 stored_node(const Scene& scene, const Slabs& slabs, Int3 at) {
  const Int3 node = scene.folded(at);
  return {node[0], node[1], slabs.is_split() && slabs.is_periodic() ? at[2] : node[2]};
}

/// Sorts the taps by their nodes, for `lists`. The cells are in the order of their patches' planes.
void list_cut_rows(const Scene& scene, Backend& backend, const Slabs& slabs,
                   std::span<const PlacedCell> cells, CutCells::Lists& lists);

}  // namespace poisson3d
