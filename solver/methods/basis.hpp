#pragma once

#include <vector>

#include "solver/kernels/separable.hpp"

namespace poisson3d {

/// An axis as one chain, or as the even and the odd chain that it splits into.
struct SplitAxis {
  Halves halves;
  std::vector<Chain> chains;

  /// A periodic axis must split, since a ring is no chain. Each part is padded to a multiple of
  /// `alignment`.
  static SplitAxis of(const Chain& whole, int first, bool periodic, bool split_if_possible,
                      int alignment);
  int start(std::size_t part) const { return part == 0 ? 0 : halves.odd_start; }
  int end(std::size_t part) const {
    return part + 1 < chains.size() ? halves.odd_start : halves.extent;
  }
};

/// The modes of a chain: A v = eigenvalue * share * v, with the sum of share * v^2 equal to 1.
struct Modes {
  std::vector<double> eigenvalues;
  std::vector<double> vectors;  ///< One after another.

  static Modes of(const Chain& chain);
};

double share_in(const Chain& chain, int node);

}  // namespace poisson3d
