#pragma once

// The cells that curved or tilted interfaces cut: their own terms, and their part in the links.

#include "solver/assembly/discretization.hpp"
#include "solver/sampling/cell_set.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {

struct AssembledCutCells {
  struct Entry {
    Int3 at{};
    int place = 0;  ///< In `links`.
  };

  std::unique_ptr<CutCells> terms;  ///< Null, if no process has such a cell.
  std::vector<Entry> cells;         ///< Those near this process's nodes, in (z, y, x) order.
  HostArray<CellLinks> links;
  bool loses_film = false;  ///< As `System::loses_film`.
};

AssembledCutCells assemble_cut_cells(const Discretization& discretization, Backend& backend,
                                     const Slabs& slabs, const Layout& layout);
/// From a sample of the cells. The structure is the stated one.
Memory cut_cell_memory(const Footprint& size, const Structure& stated);

/// The quarters that those cells give to the links up from a box of the grid's nodes.
class CutQuarters {
 public:
  CutQuarters(const AssembledCutCells& cut, const Box& box)
      : cut_(&cut), cells_(box.grown(1), cut.cells, &AssembledCutCells::Entry::at) {}

  bool touch(const Box& nodes) const { return cells_.meets({nodes.grown(1).lo, nodes.hi}); }
  std::optional<Medium::Quarters> at(Int3 node) const;

 private:
  const AssembledCutCells* cut_;
  CellSet cells_;
};

}  // namespace poisson3d
