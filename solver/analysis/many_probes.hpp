#pragma once

#include "solver/analysis/neighbourhood.hpp"

namespace poisson3d {

/// Probes at points of the grid, on all threads. `read` is called for whole tiles, by one thread at
/// a time.
std::vector<Probe> probes_at(const Discretization& discretization, const std::vector<Vec3>& points,
                             const Neighbourhood::Read& read,
                             const ElectrodePotentials& electrode_potentials);

}  // namespace poisson3d
