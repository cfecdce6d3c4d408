#pragma once

#include "solver/model/sources.hpp"

namespace poisson3d {

/// A problem as the user states it.
struct Problem {
  Structure structure;
  Sources sources;
  std::optional<Scalar> exact;  ///< A known solution, to compare with.

  /// The same problem with each step split into parts.
  Problem refined(int parts = 2) const;
};

}  // namespace poisson3d
