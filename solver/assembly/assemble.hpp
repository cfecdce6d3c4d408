#pragma once

#include "solver/assembly/blueprint.hpp"

namespace poisson3d {

/// Where the back end has a team, each slab keeps `ghosts` planes on each side; analysis needs 3.
template <class Real>
System<Real> assemble_system(const Blueprint& blueprint, Backend& backend, int ghosts = 3);

/// The problem's own sources, wall values and electrodes. Without `exact`, a float32 field keeps
/// no remainder. Throws an `InputError` for a net charge that nothing can take up.
template <class Real>
Excitation<Real> assemble_excitation(const Blueprint& blueprint, const System<Real>& system,
                                     bool exact, std::vector<std::string>& warnings);

/// One electrode at 1, and all else at 0. Other floating ones are uncharged, or with `pinned` at 0.
template <class Real>
Excitation<Real> unit_excitation(const Blueprint& blueprint, const System<Real>& system,
                                 int electrode, bool pinned);

/// Fills a network's links, screening and interface flags, and sets what follows from them.
template <class Real>
void assemble_medium(const Blueprint& blueprint, System<Real>& system);

/// The entries of a list, in (z, y, x) order, whose nodes this process stores: at their places
/// there.
template <class Entry>
std::vector<Entry> stored_copies(const Slabs& slabs, const std::vector<Entry>& entries) {
  if (!slabs.is_split()) return entries;
  std::vector<Entry> copies;
  for (const Entry& entry : entries)
    slabs.for_each_copy(entry.at, [&](Int3 at) { copies.emplace_back(entry).at = at; });
  std::ranges::stable_sort(copies, NodeList<Entry>::precedes, &Entry::at);
  return copies;
}

}  // namespace poisson3d
