#pragma once

// The cells that curved or tilted interfaces cut: their own terms, and their part in the links.

#include "solver/assembly/cut_cell_energy.hpp"
#include "solver/assembly/discretization.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {

struct LinksOfCell {
  Int3 at{};
  CellLinks links{};
};

struct AssembledCutCells {
  std::unique_ptr<CutCells> terms;  ///< Null, if no process has such a cell.
  std::vector<LinksOfCell> links;   ///< Of each cell near this process's nodes, in (z, y, x) order.
  bool loses_film = false;          ///< As `System::loses_film`.
};

AssembledCutCells assemble_cut_cells(const Discretization& discretization, Backend& backend,
                                     const Slabs& slabs, const Layout& layout);
/// From a sample of the cells. The structure is the stated one.
Memory cut_cell_memory(const Footprint& size, const Structure& stated);

/// The quarters that those cells give to the links up from a box of the grid's nodes.
class CutQuarters {
 public:
  CutQuarters(const std::vector<LinksOfCell>& cells, const Box& box);

  bool touch(const Box& part) const;
  /// Null, for a node that has none.
  const Medium::Quarters* at(Int3 node) const {
    const int slot = slots_.empty() ? -1 : slots_[box_.linear_index(node)];
    return slot < 0 ? nullptr : &quarters_[slot];
  }

 private:
  Box box_;
  std::vector<int> slots_;
  std::vector<Medium::Quarters> quarters_;
};

}  // namespace poisson3d
