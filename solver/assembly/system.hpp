#pragma once

#include "solver/assembly/discretization.hpp"

namespace poisson3d {

/// Assembly throws this, on all ranks, if a dataset holds a 0 and the structure has not said so.
struct FoundZeros : std::exception {};

/// The matrix. Where the back end has a team, each slab keeps `ghosts` planes on each side;
/// analysis needs 3.
template <class Real>
System<Real> assemble_system(const Discretization& discretization, Backend& backend,
                             int ghosts = 3);
Memory system_memory(const Footprint& size);

/// Fills a network's links, screening and interface flags, adds the cut cells, and sets what
/// follows from them.
template <class Real>
void assemble_links(const Discretization& discretization, System<Real>& system);
Memory link_assembly_memory(const Footprint& size);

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
