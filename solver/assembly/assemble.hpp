#pragma once

#include "solver/assembly/blueprint.hpp"

namespace poisson3d {

template <class Real>
System<Real> assemble_system(const Blueprint& plan, Backend& backend);

/// The problem's own sources, wall values and electrodes. Without `exact`, a float32 field keeps
/// no remainder. Throws an `InputError` for a net charge that nothing can take up.
template <class Real>
Excitation<Real> assemble_excitation(const Blueprint& plan, const System<Real>& system, bool exact,
                                     std::vector<std::string>& warnings);

/// One electrode at 1, and all else at 0. Other floating ones are uncharged, or with `pinned` at 0.
template <class Real>
Excitation<Real> unit_excitation(const Blueprint& plan, const System<Real>& system, int electrode,
                                 bool pinned);

/// Fills a network's links, screening and interface flags, and sets what follows from them.
template <class Real>
void assemble_medium(const Blueprint& plan, System<Real>& system);

}  // namespace poisson3d
