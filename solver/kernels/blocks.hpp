#pragma once

// The first coarsening of multigrid by aggregates, from the grid's nodes to a sparse network. Nodes
// merge only within blocks of eight, so a node needs a small label and no index.

#include "solver/kernels/cycle.hpp"
#include "solver/kernels/graph_view.hpp"

namespace poisson3d {

/// The conductances at one node of the system.
struct Site {
  std::array<float, side_count> link{};  ///< To other unknown nodes.
  std::array<float, side_count>
      ground{};  ///< Through walls, and to electrodes whose potential is given.
  float leak = 0;
  float to_floating = 0;
  int edges = 0;  ///< The count of its links, and of its contacts with floating electrodes.

  POISSON_HD float grounded() const {
    return (ground[0] + ground[1]) + (ground[2] + ground[3]) + (ground[4] + ground[5]);
  }
  POISSON_HD float linked() const {
    return (link[0] + link[1]) + (link[2] + link[3]) + (link[4] + link[5]) + to_floating;
  }
};

template <class Operator>
struct Sites {
  Operator op;
  Box unknowns;
  View<const int> electrodes;  ///< The vertex of each that floats, and `no_vertex` for the others.

  POISSON_HD Site at(const Node& n, Int3 node) const {
    Site site;
    site.leak = static_cast<float>(op.leak(n, node));
    POISSON_UNROLL
    for (int side = 0; side < side_count; ++side) {
      const int axis = axis_of(side);
      if (op.lattice.on_wall(node, side)) {
        site.ground[side] =
            static_cast<float>(op.faces.sum(n, node, side_bit(side)) * op.lattice.share(node));
        continue;
      }
      const Int3 next = op.lattice.neighbour(node, side);
      const auto conductance =
          static_cast<float>(op.conductance(n, is_upper(side) ? node : next, axis));
      if (op.lattice.periodic[axis] || unknowns.spans(axis, next[axis])) {
        site.link[side] = conductance;
        site.edges += conductance > 0 ? 1 : 0;
      } else {
        site.ground[side] = conductance;
      }
    }
    op.for_each_contact(n, node, [&](const Contact& contact) {
      if (!contact.is_resistor()) return;
      const bool floats = electrodes.item(n, contact.electrode) != no_vertex;
      (floats ? site.to_floating : site.ground[contact.side]) +=
          static_cast<float>(contact.conductance);
      site.edges += floats ? 1 : 0;
    });
    return site;
  }
};

/// The blocks of 2 x 2 x 2 nodes. Bit `axis` of a child's number says that it is the upper one.
struct Blocks {
  static constexpr int children = 8;

  Box unknowns;
  /// Four bits for each child: its aggregate within the block, from 1 up, or 0 if it has none.
  View<std::uint32_t> labels;
  View<int> first_vertices;  ///< Among this process's.
  int offset = 0;            ///< The first vertex of this process.

  POISSON_HD Int3 child(const Node& n, int number) const {
    const auto along = [&](int axis) {
      return unknowns.lo[axis] + 2 * n.at()[axis] + (number >> axis & 1);
    };
    return {along(0), along(1), along(2)};
  }
  POISSON_HD int label(const Node& n, int number) const {
    return static_cast<int>(labels[n] >> (4 * number) & 15);
  }
  POISSON_HD int vertex(const Node& n, int label) const {
    return offset + first_vertices[n] + label - 1;
  }
};

/// Merges the children of one block, always by the strongest edge that is left.
class BlockMerger {
 public:
  POISSON_HD void add(int child, const Site& site) {
    const float diagonal = site.linked() + site.grounded();
    if (site.grounded() + site.leak >= most_grounded * (diagonal + site.leak)) return;
    members_[child] = 1U << child;
    diagonal_[child] = diagonal;
    edges_ += site.edges;
    for (int axis = 0; axis < 3; ++axis) {
      const int below = child & ~(1 << axis);
      if (below == child || members_[below] == 0) continue;
      link_[below][child] = link_[child][below] = site.link[lower_side(axis)];
      count_[below][child] = count_[child][below] = site.link[lower_side(axis)] > 0 ? 1 : 0;
    }
  }

  POISSON_HD bool merge_once() {
    std::array<float, Blocks::children> inverse{};
    for (int a = 0; a < Blocks::children; ++a) inverse[a] = members_[a] != 0 ? 1 / diagonal_[a] : 0;
    float strongest = least_strength;
    int keeps = -1;
    int joins = -1;
    for (int a = 0; a < Blocks::children; ++a) {
      for (int b = a + 1; b < Blocks::children && members_[a] != 0; ++b) {
        const float strength = link_[a][b] * (inverse[a] + inverse[b]);
        if (members_[b] == 0 || strength <= strongest) continue;
        strongest = strength;
        keeps = a;
        joins = b;
      }
    }
    if (keeps < 0) return false;
    members_[keeps] |= members_[joins];
    members_[joins] = 0;
    diagonal_[keeps] += diagonal_[joins];
    edges_ -= 2 * count_[keeps][joins];
    for (int other = 0; other < Blocks::children; ++other) {
      link_[other][keeps] = link_[keeps][other] += link_[joins][other];
      count_[other][keeps] = count_[keeps][other] += count_[joins][other];
    }
    return true;
  }

  /// Returns the count of aggregates.
  POISSON_HD int write(std::uint32_t& labels) const {
    std::uint32_t count = 0;
    labels = 0;
    for (const unsigned members : members_) {
      if (members == 0) continue;
      ++count;
      for (int child = 0; child < Blocks::children; ++child)
        labels |= (members >> child & 1) * count << (4 * child);
    }
    return static_cast<int>(count);
  }
  /// Of all aggregates, before parallel ones are joined.
  POISSON_HD int edges() const { return edges_; }

 private:
  template <class T>
  using Each = std::array<T, Blocks::children>;

  Each<unsigned> members_{};
  Each<float> diagonal_{};
  Each<Each<float>> link_{};
  Each<Each<std::uint8_t>> count_{};  ///< Of the links that make up each of those.
  int edges_ = 0;
};

/// Over the blocks: labels the children. Stores and yields the counts of aggregates and of edges.
template <class Operator>
struct LabelBlocks {
  static constexpr bool is_scalar = true;
  Sites<Operator> sites;
  Blocks blocks;
  View<int> room;

  POISSON_HD Tally<2, 0> operator()(const Node& n) const {
    BlockMerger merger;
    for (int number = 0; number < Blocks::children; ++number) {
      const Int3 child = blocks.child(n, number);
      if (blocks.unknowns.contains(child)) merger.add(number, sites.at(n, child));
    }
    while (merger.merge_once()) {
    }
    blocks.first_vertices[n] = merger.write(blocks.labels[n]);
    room[n] = merger.edges();
    return {{1.0 * blocks.first_vertices[n], 1.0 * room[n]}, {}};
  }
};

/// Over the blocks: gives each node the vertex of its aggregate.
struct NumberNodes {
  static constexpr bool is_scalar = true;
  Blocks blocks;
  View<int> parents;

  POISSON_HD void operator()(const Node& n) const {
    for (int number = 0; number < Blocks::children; ++number) {
      if (const int label = blocks.label(n, number); label > 0)
        parents.at(n, blocks.child(n, number)) = blocks.vertex(n, label);
    }
  }
};

/// Over the blocks: builds the aggregates' rows, for this process's part of the graph.
template <class Operator>
struct LinkBlocks {
  static constexpr bool is_scalar = true;
  Sites<Operator> sites;
  Blocks blocks;
  View<const int> parents;
  View<const int> first_edges;
  GraphView graph;
  View<Stretches> stretches;

  /// An aggregate's conductances, as they are added up.
  struct Sums {
    Vertex vertex;
    std::array<float, side_count> outward{};
    std::array<float, 3> inner{};  ///< Each is counted from both of its ends.
  };

  POISSON_HD void operator()(const Node& n) const {
    int first_edge = first_edges[n];
    for (int label = 1; label <= Blocks::children; ++label) {
      const int self = blocks.vertex(n, label);
      RowBuilder row(n, graph.edges, self, first_edge, 0);
      Sums sums;
      int first_child = -1;
      for (int number = Blocks::children - 1; number >= 0; --number) {
        if (blocks.label(n, number) != label) continue;
        add_child(n, blocks.child(n, number), self, sums, row);
        first_child = number;
      }
      if (first_child < 0) return;

      // A link now starts at the aggregate's centre, half an inner link further back.
      const int own = self - blocks.offset;
      for (int side = 0; side < side_count; ++side) {
        const float inner = sums.inner[axis_of(side)];
        const float stretch = inner > 0 ? sums.outward[side] / inner : 0;
        sums.vertex.ground[side] /= 1 + smaller(stretch, 1.0F);
        stretches.item(n, own)[side] = smaller(stretch, 0.5F);
      }
      first_edge = (graph.rows.item(n, own) = row.finish()).end();
      graph.vertices.item(n, own) = sums.vertex;
      graph.tags.item(n, own) = {morton_key(n.at()) << 3 | static_cast<std::uint32_t>(first_child)};
    }
  }

  POISSON_HD void add_child(const Node& n, Int3 child, int self, Sums& sums,
                            RowBuilder& row) const {
    const auto connect = [&](int to, int side, float conductance) {
      (to == self ? sums.inner[axis_of(side)] : sums.outward[side]) += conductance;
      if (to == no_vertex) sums.vertex.ground[side] += conductance;
      if (to != no_vertex && to != self) row.add(Edge::of(to, side, conductance));
    };
    const Site site = sites.at(n, child);
    sums.vertex.leak += site.leak;
    POISSON_UNROLL
    for (int side = 0; side < side_count; ++side) {
      connect(no_vertex, side, site.ground[side]);
      if (site.link[side] > 0)
        connect(parents.at(n, sites.op.lattice.neighbour(child, side)), side, site.link[side]);
    }
    if (site.to_floating == 0) return;
    sites.op.for_each_contact(n, child, [&](const Contact& contact) {
      const int electrode = sites.electrodes.item(n, contact.electrode);
      if (electrode != no_vertex && contact.is_resistor())
        connect(electrode, contact.side, static_cast<float>(contact.conductance));
    });
  }
};

template <class Operator>
using BlockKernel = std::variant<LabelBlocks<Operator>, LinkBlocks<Operator>>;

}  // namespace poisson3d
