#pragma once

// Where a network's links are stored. One medium that is even along z has only four kinds of plane,
// and stores one of each.

#include "solver/sampling/scene.hpp"
#include "solver/system/footprint.hpp"
#include "solver/system/system.hpp"

namespace poisson3d {

/// Allocates the links, the screening and the flags, and lays a constant background on them.
template <class Real>
void lay_constant_background(const Scene& scene, System<Real>& system);

/// Comes once the links are final: exchanges them, and sets the network's `LinkRows`.
template <class Real>
void index_link_rows(const Scene& scene, System<Real>& system);

/// Of the links and their rows.
double link_bytes(const Footprint& size);

}  // namespace poisson3d
