#pragma once

// A sparse network while it is built or coarsened.

#include <utility>

#include "solver/kernels/graph.hpp"

namespace poisson3d {

/// Two vertices may merge if g (1 / D + 1 / D') is at least this, where D is their diagonal. A
/// smoother then leaves them at about the same value. It is 1/3 in a uniform cube.
inline constexpr float least_strength = 0.16F;
/// A vertex with this much of its diagonal to ground is left to the smoother, and has no aggregate.
inline constexpr float most_grounded = 0.8F;

/// What is known of a vertex during set-up, besides its row.
struct Vertex {
  std::array<float, side_count> ground{};
  float leak = 0;  ///< Through screening.
  int size = 1;    ///< How many vertices of the level in hand it stands for.
};

/// The part of that which its neighbours read.
struct alignas(16) Tag {
  static constexpr int single = 0;
  static constexpr int dropped = -1;

  std::uint32_t key = 0;  ///< Its place along a Morton curve.
  float diagonal = 0;     ///< The sum of its members' diagonals, without their leaks.
  float strongest = 0;    ///< Among its edges.
  /// The vertex that it merges with. One that others hook onto names itself.
  int partner = single;
};

/// The low ten bits of each index, interleaved.
POISSON_HD std::uint32_t morton_key(Int3 at) {
  std::uint32_t key = 0;
  for (int axis = 0; axis < 3; ++axis) {
    auto bits = static_cast<std::uint32_t>(at[axis]) & 0x3FFU;
    bits = (bits | bits << 16) & 0x030000FFU;
    bits = (bits | bits << 8) & 0x0300F00FU;
    bits = (bits | bits << 4) & 0x030C30C3U;
    key |= ((bits | bits << 2) & 0x09249249U) << axis;
  }
  return key;
}

/// The sides of an aggregate on which its links have grown longer, each as a part of a link.
using Stretches = std::array<float, side_count>;

/// Calls `use(load(i))` for each i from `first` up to `end`. One thread walks all of a floating
/// electrode's row, and would wait for memory at each edge, so several are loaded together.
template <class Load, class Use>
POISSON_HD void in_batches(int first, int end, Load&& load, Use&& use) {
  constexpr int batch = 4, shortest_batched = 64;
  const int batched_end = end - first < shortest_batched ? first : end - (end - first) % batch;
  for (; first < batched_end; first += batch) {
    const std::array loaded{load(first), load(first + 1), load(first + 2), load(first + 3)};
    POISSON_UNROLL
    for (int i = 0; i < batch; ++i) use(loaded[i]);
  }
  for (; first < end; ++first) use(load(first));
}

/// A level while it is coarsened. A kernel writes only such members of its own tag as no other
/// reads.
struct GraphView {
  View<Row> rows;
  View<Edge> edges;
  View<Vertex> vertices;
  View<Tag> tags;

  template <class Visit>
  POISSON_HD void for_each_edge(const Node& n, int vertex, Visit&& visit) const {
    const Row row = rows.item(n, vertex);
    for (int e = row.first; e < row.end(); ++e) visit(Edge(edges.item(n, e)));
  }

  /// Calls `visit(edge, look_up(edge))`. No visit may change what a look-up reads.
  template <class LookUp, class Visit>
  POISSON_HD void for_each_edge(const Node& n, int vertex, LookUp&& look_up, Visit&& visit) const {
    const Row row = rows.item(n, vertex);
    const auto load = [&](int e) {
      const Edge edge = edges.item(n, e);
      return std::pair{edge, look_up(edge)};
    };
    in_batches(row.first, row.end(), load,
               [&](const auto& loaded) { visit(loaded.first, loaded.second); });
  }

  POISSON_HD float strength(const Node& n, const Edge& edge) const {
    return edge.conductance / tags[n].diagonal +
           edge.conductance / tags.item(n, edge.to()).diagonal;
  }

  /// The member that builds a vertex's aggregate.
  POISSON_HD int leader(const Node& n, int vertex) const {
    const int partner = tags.item(n, vertex).partner;
    if (partner == Tag::dropped) return no_vertex;
    if (partner == Tag::single) return vertex;
    return tags.item(n, partner).partner == vertex ? smaller(vertex, partner) : partner;
  }

  /// A leader itself, and the neighbours that merge with it.
  template <class Visit>
  POISSON_HD void for_each_member(const Node& n, int leader, Visit&& visit) const {
    visit(leader);
    if (tags.item(n, leader).partner == Tag::single) return;
    for_each_edge(n, leader, [&](const Edge& edge) {
      if (tags.item(n, edge.to()).partner == leader) visit(edge.to());
    });
  }

  /// The edges of all of a leader's members together.
  POISSON_HD int count_edges(const Node& n, int leader) const {
    int count = rows.item(n, leader).count;
    if (tags.item(n, leader).partner == Tag::single) return count;
    for_each_edge(
        n, leader, [&](const Edge& edge) { return tags.item(n, edge.to()).partner; },
        [&](const Edge& edge, int partner) {
          if (partner == leader) count += rows.item(n, edge.to()).count;
        });
    return count;
  }
};

/// Gathers an aggregate's edges in the room of its row, and joins those that are parallel. A long
/// row is a hash table until it is finished.
class RowBuilder {
 public:
  static POISSON_HD int room_for(int edges) { return edges > most_searched ? 2 * edges : edges; }

  /// `edges` is how many may be added, or 0 if they are surely few.
  POISSON_HD RowBuilder(const Node& n, const View<Edge>& list, int vertex, int first, int edges)
      : n_(&n),
        list_(&list),
        vertex_(vertex),
        first_(first),
        slots_(edges > most_searched ? room_for(edges) : 0) {
    for (int slot = 0; slot < slots_; ++slot) at(slot) = {};
  }

  POISSON_HD void add(const Edge& edge) {
    int slot = 0;
    if (slots_ == 0) {
      while (slot < count_ && at(slot).to() != edge.to()) ++slot;
      if (slot == count_) at(count_++) = {};
    } else {
      slot = static_cast<int>(static_cast<std::uint32_t>(edge.to()) * 2654435761U %
                              static_cast<std::uint32_t>(slots_));
      while (at(slot).to() != no_vertex && at(slot).to() != edge.to()) slot = (slot + 1) % slots_;
    }
    if (at(slot).to() == no_vertex) {
      at(slot) = edge;
    } else {
      at(slot).absorb(vertex_, edge);
    }
  }

  POISSON_HD Row finish() {
    in_batches(
        0, slots_, [&](int slot) { return at(slot); },
        [&](const Edge& edge) {
          if (edge.to() != no_vertex) at(count_++) = edge;
        });
    return {first_, count_};
  }

 private:
  static constexpr int most_searched = 64;

  POISSON_HD Edge& at(int slot) const { return list_->item(*n_, first_ + slot); }

  const Node* n_;
  const View<Edge>* list_;
  int vertex_, first_, slots_;
  int count_ = 0;
};

}  // namespace poisson3d
