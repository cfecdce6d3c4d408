#pragma once

// What becomes of a density where it meets a conductor.

#include <functional>

#include "solver/assembly/discretization.hpp"

namespace poisson3d {

struct CutCellCharge {
  std::vector<double> absorbed;  ///< As `ChargeAccount::absorbed`.
  std::vector<PointTerm> terms;  ///< Changes to the charges of the nodes beside electrodes.
  double added = 0;              ///< The charge between those nodes' cells and the surfaces.
};

/// Gives the charges in the cells of some nodes.
using ChargesAt = std::function<std::vector<double>(const std::vector<Int3>&)>;

/// Beside the electrodes, for the nodes of a chunk.
CutCellCharge cut_cell_charge(const Discretization& discretization, const Box& chunk,
                              const ChargesAt& charges_at);
/// Adds to `cut` what the fixed walls take: the charges of their nodes.
void absorb_in_walls(const Discretization& discretization, const Box& chunk,
                     const ChargesAt& charges_at, CutCellCharge& cut);

/// The space outside the electrodes, in cells.
struct FreeVolume {
  double cells = 0;  ///< Of the nodes there.
  CutCellCharge cut;

  double total() const { return cells + cut.added; }
};

FreeVolume free_volume(const Discretization& discretization);

}  // namespace poisson3d
