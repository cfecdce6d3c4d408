#pragma once

#include "solver/assembly/discretization.hpp"

namespace poisson3d {

/// For a structure that has zeros, on one process. It also sets the flags that tell of them.
std::unique_ptr<SplitNodes> assemble_split_nodes(const Discretization& discretization,
                                                 Backend& backend, Field<Flags>& flags);

/// Throws an `InputError` for a source that the host can tell to lie in a 0.
void require_in_media(const Scene& scene, const Sources& sources);

}  // namespace poisson3d
