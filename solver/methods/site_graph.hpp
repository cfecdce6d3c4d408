#pragma once

#include "solver/methods/graph.hpp"

namespace poisson3d {

/// Numbers a scheme's unknowns after so many leading vertices, and returns the count of all.
template <class Scheme>
Index number_sites(Backend& backend, const Domain& sites, const Scheme& scheme, int leading) {
  const double vertices = leading + backend.run(sites, CountGroups<Scheme>{scheme}).total();
  Graph::require_countable(0, vertices);
  backend.prefix_sums(scheme.firsts, leading);
  return static_cast<Index>(vertices);
}

/// The sparse network of a scheme whose unknowns are numbered. The rows of the leading vertices are
/// empty, and there is room for so many of their edges. It is not finished yet.
template <class Scheme>
Graph graph_of_sites(Backend& backend, const Domain& sites, const Scheme& scheme, Index vertices,
                     int leading_edges = 0) {
  Field<int> first_edges(backend, Layout::list(vertices));
  const double edges =
      backend.run(sites, CountSiteEdges<Scheme>{scheme, first_edges.view()}).total();
  Graph graph = Graph::with_room(backend, static_cast<double>(vertices), leading_edges + edges);
  const Box ground = Layout::list(1).box;
  graph.matrix.rows.write(ground, std::array{Row{}});
  graph.vertices.write(ground, std::array{Vertex{}});
  graph.tags.write(ground, std::array{Tag{}});
  backend.prefix_sums(first_edges.view(), leading_edges);
  backend.run(sites, WriteSiteRows<Scheme>{scheme, first_edges.view(), graph.view()});
  return graph;
}

/// The connected pieces of a network that is not finished yet.
class Pieces {
 public:
  enum class Seams { join, part };

  Pieces(Backend& backend, Graph& graph, Seams seams = Seams::join);

  /// The lowest vertex of each one's piece.
  const Field<int>& roots() const { return roots_; }
  /// Marks the roots of those that have a ground on one of some sides.
  Field<std::uint8_t> grounded_on(const Graph& graph, unsigned sides) const;
  /// Grounds one vertex of each piece that has no ground. Returns the marks of the others.
  Field<std::uint8_t> pin(Graph& graph) const;
  /// Each vertex whose root is not marked, and then that root, in the vertices' order.
  std::vector<Int3> vertices_outside(const Field<std::uint8_t>& marks) const;
  /// For pieces that the seams part: where they meet, with no repeats.
  std::vector<Seam> seams(Graph& graph) const;

 private:
  Backend* backend_;
  Field<int> roots_;
};

}  // namespace poisson3d
