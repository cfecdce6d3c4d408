#pragma once

// A density's shape may end anywhere between the nodes, or be far thinner than a cell. In a block
// of eight nodes that its surface or an electrode cuts, each piece of charge is shared out among
// the corners and the electrodes, so that it acts from where it really lies.

#include <map>

#include "solver/sampling/charges.hpp"

namespace poisson3d {

/// A dataset is not, since it holds nothing finer than its own cells.
inline bool is_shared_out(const Density& density) {
  return density.shape && std::holds_alternative<Scalar>(density.value);
}

/// What the nodes do not get, in the units of `BlockShares`.
struct Leftovers {
  std::map<int, double> absorbed;  ///< By each electrode.
  double kink_energy = 0;
};

/// It adds to `leftovers` always in the same order, and on the calling thread.
SampleDensity shared_out(const Scene& scene, const Coverage& coverage, Leftovers& leftovers);

}  // namespace poisson3d
