#pragma once

// For an image whose sparse network would not fit: the passes of a finest level that is not stored,
// and the aggregates within its blocks of 2 x 2 x 2 sites, which make the first one that is.

#include "solver/kernels/pieces.hpp"
#include "solver/kernels/voxels.hpp"

namespace poisson3d {

/// The aggregates as a scheme of their own, whose sites are the blocks.
template <class Fine>
struct BlockScheme {
  /// Eight sites have six sides each, and two groups at most lie behind each side.
  static constexpr int most_edges = 96;

  Fine fine;
  View<int> parents;  ///< The aggregate of each fine vertex.
  View<int> firsts;
  View<std::uint8_t> counts;

  /// Calls `visit(at, group, vertex)` for the block's fine vertices, in their order.
  template <class Visit>
  POISSON_HD void for_each_member(const Node& n, Visit&& visit) const {
    const Box& sites = fine.firsts.box();
    const Int3 first = shifted(sites.lo, {2 * n.at()[0], 2 * n.at()[1], 2 * n.at()[2]});
    for_each_node(Box{first, shifted(first, {2, 2, 2})}.intersection(sites), [&](Int3 at) {
      for (int group = 0, end = fine.groups_at(n, at); group < end; ++group)
        visit(at, group, fine.firsts.at(n, at) + group);
    });
  }

  POISSON_HD int groups(const Node& n) const { return counts[n]; }
  static POISSON_HD double leak(const Node& /*n*/, int /*group*/) { return 0; }

  template <class Visit>
  POISSON_HD void for_each_link(const Node& n, int aggregate, Visit&& visit) const {
    for_each_member(n, [&](Int3 at, int group, int vertex) {
      if (parents.item(n, vertex) != firsts[n] + aggregate) return;
      fine.for_each_link_at(n, at, group, [&](SiteLink link) {
        link.to = parents.item(n, link.to);
        visit(link);
      });
    });
  }
};

/// Over the blocks: points each fine vertex to the lowest one that strong links within its block
/// join it to, and counts those.
template <class Fine>
struct JoinInBlocks {
  static constexpr bool is_scalar = true;
  /// Of the larger diagonal at its ends. A link in a single medium has at least 1 / 18.
  static constexpr double least_share = 0.04;
  BlockScheme<Fine> blocks;
  View<double> diagonals;  ///< Room for those of the fine vertices.

  POISSON_HD void operator()(const Node& n) const {
    const Forest forest{blocks.parents};
    blocks.for_each_member(n, [&](Int3 at, int group, int vertex) {
      double diagonal = 0;
      blocks.fine.for_each_link_at(n, at, group,
                                   [&](const SiteLink& link) { diagonal += link.conductance; });
      diagonals.item(n, vertex) = diagonal;
      blocks.parents.item(n, vertex) = vertex;
    });
    const Box& sites = blocks.fine.firsts.box();
    blocks.for_each_member(n, [&](Int3 at, int group, int vertex) {
      blocks.fine.for_each_link_at(n, at, group, [&](const SiteLink& link) {
        const int axis = axis_of(link.side);
        if (is_upper(link.side) || (at[axis] - sites.lo[axis]) % 2 == 0) return;
        if (link.conductance >=
            least_share * larger(diagonals.item(n, vertex), diagonals.item(n, link.to)))
          forest.join(n, vertex, link.to);
      });
    });
    int count = 0;
    blocks.for_each_member(n, [&](Int3, int, int vertex) {
      const int root = blocks.parents.item(n, vertex) = forest.root_of(n, vertex);
      count += root == vertex ? 1 : 0;
    });
    blocks.counts[n] = static_cast<std::uint8_t>(count);
  }
};

/// Over the blocks, once their aggregates are numbered: points each fine vertex to its own.
template <class Fine>
struct NameParents {
  static constexpr bool is_scalar = true;
  BlockScheme<Fine> blocks;

  POISSON_HD void operator()(const Node& n) const {
    int next = blocks.firsts[n];
    blocks.for_each_member(n, [&](Int3, int, int vertex) {
      int& parent = blocks.parents.item(n, vertex);
      parent = parent == vertex ? next++ : blocks.parents.item(n, parent);
    });
  }
};

/// A vertex's entry of A x, and of the diagonal. An empty x is 0.
struct AppliedRow {
  template <class Fine>
  POISSON_HD AppliedRow(const Fine& fine, const Node& n, Int3 at, int group,
                        const View<const double>& x) {
    const double own = x ? x.item(n, fine.firsts.at(n, at) + group) : 0;
    fine.for_each_link_at(n, at, group, [&](const SiteLink& link) {
      if (x) product += link.conductance * (own - x.item(n, link.to));
      diagonal += link.conductance;
    });
  }

  double product = 0, diagonal = 0;
};

/// Over the sites, as `SparseSweep`.
template <class Fine>
struct SiteSweep {
  static constexpr bool is_scalar = true;
  Fine fine;
  double weight;
  View<const double> r, z;
  View<double> next;

  POISSON_HD void operator()(const Node& n) const {
    for (int group = 0, end = fine.groups(n); group < end; ++group) {
      const int self = fine.firsts[n] + group;
      const AppliedRow row(fine, n, n.at(), group, z);
      next.item(n, self) =
          row.diagonal > 0
              ? (z ? z.item(n, self) : 0) + weight * (r.item(n, self) - row.product) / row.diagonal
              : 0;
    }
  }
};

/// Over the sites, as `SparseProducts`.
template <class Fine>
struct SiteProducts {
  static constexpr bool is_scalar = true;
  Fine fine;
  View<const double> r, z;
  View<double> image;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    StepProducts sums{};
    for (int group = 0, end = fine.groups(n); group < end; ++group) {
      const int self = fine.firsts[n] + group;
      sums.coupling += z.item(n, self) * image.item(n, self);
      image.item(n, self) = AppliedRow(fine, n, n.at(), group, z).product;
      sums.curvature += z.item(n, self) * image.item(n, self);
      sums.slope += z.item(n, self) * r.item(n, self);
    }
    return sums.tally();
  }
};

/// Over the blocks: sums r - A z over each aggregate.
template <class Fine>
struct SumDefects {
  static constexpr bool is_scalar = true;
  BlockScheme<Fine> blocks;
  View<const double> r, z;
  View<double> coarse;

  POISSON_HD void operator()(const Node& n) const {
    for (int aggregate = 0; aggregate < blocks.groups(n); ++aggregate)
      coarse.item(n, blocks.firsts[n] + aggregate) = 0;
    blocks.for_each_member(n, [&](Int3 at, int group, int vertex) {
      coarse.item(n, blocks.parents.item(n, vertex)) +=
          r.item(n, vertex) - AppliedRow(blocks.fine, n, at, group, z).product;
    });
  }
};

template <class Fine>
using VoxelBlockKernel =
    std::variant<JoinInBlocks<Fine>, NameParents<Fine>, CountGroups<BlockScheme<Fine>>,
                 CountSiteEdges<BlockScheme<Fine>>, WriteSiteRows<BlockScheme<Fine>>,
                 SiteSweep<Fine>, SiteProducts<Fine>, SumDefects<Fine>>;

}  // namespace poisson3d
