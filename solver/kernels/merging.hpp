#pragma once

// Merging the partners that matching.hpp has found, and making a level of what three such steps
// leave.

#include "solver/kernels/matching.hpp"

namespace poisson3d {

/// Marks each leader with 1, and gives it the room for its edges. Yields both, and the largest
/// room.
struct CountAggregates {
  static constexpr bool is_scalar = true;
  GraphView graph;
  View<int> leads;
  View<int> room;

  POISSON_HD Tally<2, 1> operator()(const Node& n) const {
    const bool is_leader = graph.leader(n, n.index()) == n.index();
    leads[n] = is_leader ? 1 : 0;
    room[n] = is_leader ? RowBuilder::room_for(graph.count_edges(n, n.index())) : 0;
    return {{1.0 * leads[n], 1.0 * room[n]}, {1.0 * room[n]}};
  }
};

/// Where a vertex goes. Its aggregate's centre lies towards its partner, so the links on its other
/// side grow longer: by the part `stretch` of their resistance.
struct alignas(16) Move {
  Membership membership;
  int side = -1;
  float stretch = 0;

  POISSON_HD float stretch_on(int link_side) const { return link_side == side ? stretch : 0; }
};

struct PlanMoves {
  static constexpr bool is_scalar = true;
  GraphView graph;
  View<const int> numbers;  ///< Of the leaders' aggregates.
  View<Move> moves;

  POISSON_HD void operator()(const Node& n) const {
    Move move{{numbers.item(n, graph.leader(n, n.index())), 0}};
    const int partner = graph.tags[n].partner;
    if (partner > 0 && partner != n.index()) {
      Edge inner;
      graph.for_each_edge(n, n.index(), [&](const Edge& edge) {
        if (edge.to() == partner) inner = edge;
      });
      move.side = opposite(inner.side());
      float outer = graph.vertices[n].ground[move.side];
      graph.for_each_edge(n, n.index(), [&](const Edge& edge) {
        if (edge.side() == move.side) outer += edge.conductance;
      });
      const float other = graph.tags.item(n, partner).diagonal;
      move.stretch = outer / inner.conductance * (other / (graph.tags[n].diagonal + other));
    }
    moves[n] = move;
  }
};

/// Each leader builds its aggregate, and gives the members their places in it.
///
/// The large aggregates, such as floating electrodes, have a run of their own. They are numbered
/// side by side, and on neighbouring threads they would wait for each other at every edge and crowd
/// one cache. So that run deals the vertices out, `spacing` threads apart.
struct Contract {
  static constexpr bool is_scalar = true;
  static constexpr int least_large_room = 1024;
  static constexpr int spacing = 256;

  bool takes_large;
  GraphView fine;
  View<const int> first_edges;
  View<Move> moves;
  GraphView coarse;

  /// How many nodes the run for the large aggregates must have.
  static POISSON_HD int dealt_size(int vertices) { return round_up(vertices, spacing); }

  POISSON_HD void operator()(const Node& n) const {
    const int vertices = first_edges.box().extent(0);
    const int vertex =
        takes_large ? n.index() % spacing * (dealt_size(vertices) / spacing) + n.index() / spacing
                    : n.index();
    if (vertex >= vertices) return;
    const int end =
        vertex + 1 < vertices ? first_edges.item(n, vertex + 1) : coarse.edges.box().extent(0);
    const bool is_large = end - first_edges.item(n, vertex) >= least_large_room;
    if (is_large == takes_large && fine.leader(n, vertex) == vertex) build(n, vertex);
  }

  POISSON_HD void build(const Node& n, int leader) const {
    const int self = moves.item(n, leader).membership.parent;
    RowBuilder row(n, coarse.edges, self, first_edges.item(n, leader), fine.count_edges(n, leader));
    Vertex vertex{{}, 0, 0};
    Tag tag{fine.tags.item(n, leader).key, 0, 0, self == no_vertex ? Tag::dropped : Tag::single};
    fine.for_each_member(n, leader, [&](int member) {
      add_member(n, member, vertex, row);
      tag.key = smaller(tag.key, fine.tags.item(n, member).key);
      tag.diagonal += fine.tags.item(n, member).diagonal;
    });
    coarse.rows.item(n, self) = row.finish();
    coarse.vertices.item(n, self) = vertex;
    coarse.tags.item(n, self) = tag;
  }

  POISSON_HD void add_member(const Node& n, int member, Vertex& vertex, RowBuilder& row) const {
    const auto weakened = [](float conductance, float stretch) {
      return conductance / (1 + smaller(stretch, 1.0F));
    };
    Move& move = moves.item(n, member);
    const Vertex own = fine.vertices.item(n, member);
    move.membership.place = vertex.size;
    vertex.size += own.size;
    vertex.leak += own.leak;
    for (int side = 0; side < side_count; ++side)
      vertex.ground[side] += weakened(own.ground[side], move.stretch_on(side));
    const auto far_end = [&](const Edge& edge) {
      const Move& other = moves.item(n, edge.to());
      return std::pair{other.membership.parent, other.stretch_on(opposite(edge.side()))};
    };
    const Move near_end = move;
    fine.for_each_edge(n, member, far_end, [&](const Edge& edge, std::pair<int, float> other) {
      const int to = other.first;
      if (to == near_end.membership.parent) return;
      const float conductance =
          weakened(edge.conductance, near_end.stretch_on(edge.side()) + other.second);
      if (to == no_vertex) {
        vertex.ground[edge.side()] += conductance;
      } else {
        row.add(Edge::of(to, edge.side(), conductance));
      }
    });
  }
};

/// Over a level's vertices: follows each into the aggregate that its aggregate has gone into.
struct FollowMoves {
  static constexpr bool is_scalar = true;
  bool is_first;
  View<const Move> moves;
  View<Membership> memberships;

  POISSON_HD void operator()(const Node& n) const {
    const Membership before = is_first ? Membership{n.index(), 0} : memberships[n];
    const Membership now = moves.item(n, before.parent).membership;
    memberships[n] = {now.parent, now.place + before.place};
  }
};

/// Copies out each vertex's count of edges, or of members. Yields it, as a sum and as a maximum.
struct CountEntries {
  static constexpr bool is_scalar = true;
  GraphView graph;
  bool of_members;
  View<int> counts;

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    const int count = n.index() == no_vertex ? 0
                      : of_members           ? graph.vertices[n].size
                                             : graph.rows[n].count;
    counts[n] = count;
    return {{1.0 * count}, {1.0 * count}};
  }
};

/// Over a level's vertices: enters each in the row of its aggregate.
struct ListMembers {
  static constexpr bool is_scalar = true;
  View<const Membership> memberships;
  View<const Vertex> aggregates;
  View<const int> firsts;
  View<Row> rows;
  View<Edge> members;

  POISSON_HD void operator()(const Node& n) const {
    const Membership own = memberships[n];
    if (own.parent == no_vertex) return;
    const int first = firsts.item(n, own.parent);
    members.item(n, first + own.place) = Edge::of(n.index(), 0, 1);
    if (own.place == 0) rows.item(n, own.parent) = {first, aggregates.item(n, own.parent).size};
  }
};

/// Makes a level of a graph: closes the gaps between its rows, weakens its edges by the optional
/// stretches of their two ends, and works out its diagonals.
struct FinishRows {
  static constexpr bool is_scalar = true;
  GraphView graph;
  View<const Stretches> stretches;
  View<const int> firsts;
  View<Edge> edges;

  POISSON_HD void operator()(const Node& n) const {
    Row row{firsts[n]};
    float links = 0;
    const auto stretch_of = [&](const Edge& edge) {
      if (!stretches) return 0.0F;
      return stretches[n][edge.side()] + stretches.item(n, edge.to())[opposite(edge.side())];
    };
    graph.for_each_edge(n, n.index(), stretch_of, [&](Edge edge, float stretch) {
      edge.conductance /= 1 + stretch;
      links += edge.conductance;
      edges.item(n, row.first + row.count++) = edge;
    });
    Vertex& vertex = graph.vertices[n];
    float ground = 0;
    for (const float part : vertex.ground) ground += part;
    vertex.size = 1;
    row.ground = ground + vertex.leak;
    row.diagonal = links + row.ground;
    graph.rows[n] = row;
    graph.tags[n] = {graph.tags[n].key, links + ground, 0,
                     row.ground >= most_grounded * row.diagonal ? Tag::dropped : Tag::single};
  }
};

using MergingKernel = std::variant<RateEdges, Hook, Propose, Accept, CountAggregates, PlanMoves,
                                   Contract, FollowMoves, CountEntries, ListMembers, FinishRows>;

}  // namespace poisson3d
