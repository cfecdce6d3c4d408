#pragma once

// The groups of a network's free nodes as a scheme (see sites.hpp), and the passes that write its
// matrix. These kernels run over the free nodes, unless they say otherwise.

#include "solver/kernels/network.hpp"
#include "solver/kernels/split_nodes.hpp"

namespace poisson3d {

template <class Real>
struct SplitScheme {
  static constexpr int most_edges = 40;

  NetworkOperator<Real> op;
  SplitView split;
  View<int> firsts;
  View<const int> electrode_vertices;  ///< Ground, for one whose potential is given.
  View<const Real> u;                  ///< Optional. The fixed walls' potentials come from it.

  POISSON_HD int groups_at(const Node& n, Int3 at) const {
    const bool is_unknown = firsts.box().contains(at) && (op.flags_at(n, at) & flag::covered) == 0;
    return is_unknown ? split.groups.at(n, at).count : 0;
  }
  POISSON_HD int groups(const Node& n) const { return groups_at(n, n.at()); }

  POISSON_HD double leak(const Node& n, int group) const {
    const Int3 at = n.at();
    const double all = op.leak(n, at) + op.lattice.share(at) * op.faces.sum(n, at);
    return all == 0 ? 0 : all * split.share_of(n, at, group);
  }

  /// Calls `visit(side, next, conductance)` for the network's own links that no electrode cuts.
  template <class Visit>
  POISSON_HD void for_each_neighbour(const Node& n, Visit&& visit) const {
    const Int3 at = n.at();
    const unsigned cut = flag::cut_sides(op.flags_at(n, at));
    for (int side = 0; side < side_count; ++side) {
      if (op.lattice.on_wall(at, side) || has_side(cut, side) ||
          op.lattice.count[axis_of(side)] == 1)
        continue;
      const Int3 next = op.lattice.neighbour(at, side);
      if ((op.flags_at(n, next) & flag::covered) == 0)
        visit(side, next, op.conductance(n, is_upper(side) ? at : next, axis_of(side)));
    }
  }

  template <class Visit>
  POISSON_HD void for_each_node_link(const Node& n, int group, Visit&& visit) const {
    for_each_neighbour(n, [&](int side, Int3 next, double whole) {
      const bool is_up = is_upper(side);
      split.for_each_part(
          n, is_up ? n.at() : next, is_up ? next : n.at(), axis_of(side), whole,
          [&](int lower, int upper, double conductance) {
            if ((is_up ? lower : upper) != group || conductance == 0) return;
            const bool is_free = firsts.box().contains(next);
            visit(SiteLink{side, is_free ? firsts.at(n, next) + (is_up ? upper : lower) : no_vertex,
                           conductance, is_free || !u ? 0 : static_cast<double>(u.at(n, next))});
          });
    });
  }

  template <class Visit>
  POISSON_HD void for_each_link(const Node& n, int group, Visit&& visit) const {
    for_each_node_link(n, group, visit);
    op.for_each_contact(n, n.at(), [&](const Contact& contact) {
      const double conductance = contact.conductance * split.share_of(n, contact, group);
      const int to = electrode_vertices.item(n, contact.electrode);
      if (conductance != 0)
        visit(SiteLink{contact.side, to, conductance,
                       to == no_vertex ? op.electrodes.item(n, contact.electrode) : 0});
    });
  }
};

/// What a contact is to each group of its node.
struct GroupTies {
  int first_vertex = no_vertex;
  std::array<double, Octants::most_groups> conductances{};
};

/// Over the contacts. One from a fixed wall is a tie to ground.
template <class Real>
struct TieGroups {
  static constexpr bool is_scalar = true;
  SplitScheme<Real> scheme;
  View<GroupTies> ties;

  POISSON_HD void operator()(const Node& n) const {
    const Contact contact = scheme.op.contacts.entries[n];
    GroupTies own;
    if (scheme.firsts.box().contains(contact.at)) {
      own.first_vertex = scheme.firsts.at(n, contact.at);
      for (int group = 0; group < scheme.groups_at(n, contact.at); ++group)
        own.conductances[group] = contact.conductance * scheme.split.share_of(n, contact, group);
    } else {
      own.conductances[0] = contact.conductance;
    }
    ties[n] = own;
  }
};

/// Writes what a finished graph's floats lack, as a second matrix of the same shape.
template <class Real>
struct WriteRemainders {
  static constexpr bool is_scalar = true;
  SplitScheme<Real> scheme;
  SparseRows rounded;
  View<Row> rows;
  View<Edge> edges;

  POISSON_HD void operator()(const Node& n) const {
    for (int group = 0, end = scheme.groups(n); group < end; ++group) {
      const GatheredRow<SplitScheme<Real>> exact(scheme, n, group);
      Row row = rounded.rows.item(n, scheme.firsts[n] + group);
      for (int i = 0; i < row.count; ++i) {
        Edge edge = exact.edges[i];
        edge.conductance = static_cast<float>(exact.exact[i] - edge.conductance);
        edges.item(n, row.first + i) = edge;
      }
      // A pin is no part of the scheme, and stays.
      const bool is_pinned = exact.ground == 0 && row.ground > 0;
      row.ground = is_pinned ? 0 : static_cast<float>(exact.ground - row.ground);
      rows.item(n, scheme.firsts[n] + group) = row;
    }
  }
};

}  // namespace poisson3d
