#pragma once

#include <vector>

#include "solver/model/sources.hpp"

namespace poisson3d {

struct Discretization;

/// Which figures tend to a limit on ever finer grids. That is decided from the geometry, since no
/// trend tells slow growth from slow convergence.
struct Limits {
  struct OfProbe {
    bool potential = true;
    bool field = true;
  };

  bool energy = true;
  std::vector<bool> charges;  ///< For each electrode, and then each fixed wall.
  std::vector<OfProbe> probes;
  /// The part of a figure by which the scheme may be off on every grid alike.
  double remainder = 0;
};

Limits find_limits(const Discretization& discretization, const Sources& sources,
                   const std::vector<Vec3>& probes);

}  // namespace poisson3d
