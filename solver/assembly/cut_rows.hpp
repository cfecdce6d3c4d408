#pragma once

#include "solver/sampling/scene.hpp"
#include "solver/system/cut_cells.hpp"

namespace poisson3d {

/// Sorts the taps by their nodes, for `lists`. The cells are in the order of their patches' planes,
/// and `stride` is as `CutCell::stride`.
void list_cut_rows(const Scene& scene, Backend& backend, const Slabs& slabs,
                   std::span<const PlacedCell> cells, int stride, CutCells::Lists& lists);

}  // namespace poisson3d
