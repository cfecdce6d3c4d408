#pragma once

// From a scheme on a box of sites to a sparse network. A site has an unknown for each of its
// groups, and may have none. A scheme has these members:
//
//   static int most_edges            of a vertex
//   int groups(n)                    of the kernel's site
//   View<int> firsts                 the vertex of each site's first group
//   void for_each_link(n, group, visit)
//   double leak(n, group)            to a ground of 0, through no side

#include "solver/kernels/graph_view.hpp"

namespace poisson3d {

struct SiteLink {
  int side = 0;
  int to = no_vertex;
  double conductance = 0;
  double drive = 0;  ///< What is added to the potential at its far end. That of ground is 0.
};

/// A vertex's links, with those that are parallel joined.
template <class Scheme>
struct GatheredRow {
  POISSON_HD GatheredRow(const Scheme& scheme, const Node& n, int group) {
    const int self = scheme.firsts[n] + group;
    scheme.for_each_link(n, group, [&](const SiteLink& link) {
      if (link.to == no_vertex) {
        ground += link.conductance;
        vertex.ground[link.side] += static_cast<float>(larger(link.conductance, 0.0));
      } else if (link.to != self) {
        add(self, link);
      }
    });
    vertex.leak = static_cast<float>(scheme.leak(n, group));
    ground += scheme.leak(n, group);
  }

  /// Multigrid's cycle needs a network of resistors, so its edges leave out what conducts less than
  /// nothing.
  std::array<Edge, Scheme::most_edges> edges;
  std::array<double, Scheme::most_edges> exact;
  int count = 0;
  double ground = 0;
  Vertex vertex;

 private:
  POISSON_HD void add(int self, const SiteLink& link) {
    const Edge edge =
        Edge::of(link.to, link.side, static_cast<float>(larger(link.conductance, 0.0)));
    for (int i = 0; i < count; ++i) {
      if (edges[i].to() != link.to) continue;
      edges[i].absorb(self, edge);
      exact[i] += link.conductance;
      return;
    }
    edges[count] = edge;
    exact[count++] = link.conductance;
  }
};

/// Leaves each site's count in `firsts`, and yields it.
template <class Scheme>
struct CountGroups {
  static constexpr bool is_scalar = true;
  Scheme scheme;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    const int count = scheme.firsts[n] = scheme.groups(n);
    return {{1.0 * count}, {}};
  }
};

/// Gives each vertex its count of edges, and yields it.
template <class Scheme>
struct CountSiteEdges {
  static constexpr bool is_scalar = true;
  Scheme scheme;
  View<int> counts;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    double total = 0;
    for (int group = 0, end = scheme.groups(n); group < end; ++group)
      total += counts.item(n, scheme.firsts[n] + group) =
          GatheredRow<Scheme>(scheme, n, group).count;
    return {{total}, {}};
  }
};

template <class Scheme>
struct WriteSiteRows {
  static constexpr bool is_scalar = true;
  Scheme scheme;
  View<const int> first_edges;
  GraphView graph;

  POISSON_HD void operator()(const Node& n) const {
    for (int group = 0, end = scheme.groups(n); group < end; ++group) {
      const int self = scheme.firsts[n] + group;
      const GatheredRow<Scheme> row(scheme, n, group);
      const int first = first_edges.item(n, self);
      for (int i = 0; i < row.count; ++i) graph.edges.item(n, first + i) = row.edges[i];
      graph.rows.item(n, self) = {first, row.count};
      graph.vertices.item(n, self) = row.vertex;
      graph.tags.item(n, self) = {morton_key(n.at()) << 2 | static_cast<std::uint32_t>(group)};
    }
  }
};

}  // namespace poisson3d
