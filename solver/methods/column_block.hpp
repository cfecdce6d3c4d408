#pragma once

// Columns of a capacitance matrix, solved as a block. If u_i is the potential with electrode i at
// 1, and r_j the residual that column j was left with, then that column's charge on i is too large
// by u_i.r_j. Taking this off leaves an error of e_i'A e_j, in which the errors of the two
// potentials multiply. So each column needs only half of the digits, and half of the iterations.

#include "solver/system/equations.hpp"
#include "solver/system/footprint.hpp"

namespace poisson3d {

template <class Real>
class ColumnBlock {
 public:
  ColumnBlock(const System<Real>& system, std::size_t columns);

  /// Takes in a rough solution with one electrode at 1 and all else at 0. Returns its charges on
  /// the electrodes of the columns so far, its own last, in the system's scaling.
  std::vector<double> add(const Equations<Real>& equations, const Vector<Real>& u, int electrode);

 private:
  std::vector<int> electrodes_;
  std::vector<Field<float>> potentials_;
};

/// How many columns a block may hold, whatever the medium. It is 0 where blocks cannot be used.
int most_block_columns(const Structure& solved, const Settings& settings);
Memory column_block_memory(const Footprint& size);

}  // namespace poisson3d
