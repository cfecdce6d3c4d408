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
    double kink_error = 0;  ///< Of the potential: see `kink_error_at`.
  };

  bool energy = true;
  std::vector<bool> charges;  ///< For each electrode, and then each fixed wall.
  std::vector<OfProbe> probes;
  /// The part of a figure by which the scheme may be off on every grid alike.
  double remainder = 0;
  /// The part by which this grid may be off at first order, whatever the trend.
  double first_order = 0;
  /// Whether the grid misses something, so that its figures say nothing yet of their limits. It is
  /// set for a job's main solve alone.
  bool misses_a_part = false;
};

/// A curved surface of a 0 puts a figure off by up to this, times the share of the nodes that lie
/// beside it. It is fitted to rings and to arrays of cylinders.
inline constexpr double error_on_slopes = 0.01;

/// Free space puts a far potential off by more than a charge. This is the most that it does to a
/// job's figures, over `Structure::free_space_error`.
double free_space_factor(const Structure& structure, const std::vector<Vec3>& probes);

Limits find_limits(const Discretization& discretization, const Sources& sources,
                   const std::vector<Vec3>& probes);

}  // namespace poisson3d
