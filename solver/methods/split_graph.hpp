#pragma once

#include "solver/methods/site_graph.hpp"
#include "solver/methods/sparse_cg.hpp"
#include "solver/system/equations.hpp"

namespace poisson3d {

/// A system with split nodes as a sparse network. Its first vertices after ground are the floating
/// electrodes.
template <class Real>
struct SplitGraph {
  explicit SplitGraph(const Equations<Real>& equations);

  /// With u, the links to fixed walls have their drives.
  SplitScheme<Real> scheme(View<const Real> u = {});
  /// For a vertex after the electrodes'.
  Int3 node_of(int vertex) const;

  System<Real>* system;
  std::vector<int> floating;
  Domain sites;
  Field<int> firsts;
  Field<int> electrode_vertices;
  Layout vertices;
  Field<GroupTies> ties;
  std::optional<SparseCg> cg;

  /// The vertices of the pieces that nothing fixes, one piece after another, and where each starts.
  std::vector<Int3> loose;
  std::vector<std::size_t> loose_starts;
};

}  // namespace poisson3d
