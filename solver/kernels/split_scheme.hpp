#pragma once

// The groups of a network's free nodes as a scheme (see sites.hpp), and the passes between its
// vertices and the nodes. These kernels run over the free nodes, unless they say otherwise.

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

/// The charge on each node: the load, less what the electrodes' potentials have put into it.
template <class Real>
struct FindNodeCharges {
  static constexpr bool is_scalar = true;
  SplitScheme<Real> scheme;
  Load<Real> load;
  View<double> charges;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = n.at();
    double charge = load.dense.at(n, at);
    if (load.has_remainder()) charge += load.remainder.at(n, at);
    double size = 0;
    scheme.op.for_each_contact(n, at, [&](const Contact& contact) {
      if (scheme.op.floats.item(n, contact.electrode) != 0) return;
      const double term = contact.conductance * scheme.op.electrodes.item(n, contact.electrode);
      charge -= term;
      size += std::fabs(term);
    });
    const bool is_covered = (scheme.op.flags_at(n, at) & flag::covered) != 0;
    charges[n] = is_covered || std::fabs(charge) <= 1e-13 * size ? 0 : charge;
  }
};

/// A source in a medium has shares on nodes beyond its surface. Each of those gives its charge in
/// equal parts to the nodes around it that have a medium.
template <class Real>
struct Neighbours {
  SplitScheme<Real> scheme;

  template <class Visit>
  POISSON_HD void for_each(Int3 at, Visit&& visit) const {
    const Lattice& lattice = scheme.op.lattice;
    for_each_node(Box{{-1, -1, -1}, {2, 2, 2}}, [&](Int3 step) {
      Int3 next = shifted(at, step);
      for (int axis = 0; axis < 3; ++axis) {
        if (lattice.periodic[axis])
          next[axis] = (next[axis] + lattice.count[axis]) % lattice.count[axis];
      }
      if (scheme.firsts.box().contains(next)) visit(next);
    });
  }
};

/// Divides the charge of each node that is left out by the count of its takers. Yields the count of
/// such nodes, and the last that has no taker, as 1 more than its linear index.
template <class Real>
struct OfferCharges {
  static constexpr bool is_scalar = true;
  Neighbours<Real> around;
  View<double> charges;

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    if (charges[n] == 0 || around.scheme.groups(n) > 0) return {};
    int takers = 0;
    around.for_each(n.at(),
                    [&](Int3 next) { takers += around.scheme.groups_at(n, next) > 0 ? 1 : 0; });
    if (takers == 0) return {{1}, {1.0 + static_cast<double>(charges.box().linear_index(n.at()))}};
    charges[n] /= takers;
    return {{1}, {}};
  }
};

/// Writes each vertex's charge, and its volume.
template <class Real>
struct ShareCharges {
  static constexpr bool is_scalar = true;
  Neighbours<Real> around;
  bool has_offers;
  Volumes node_volumes;
  View<const double> charges;
  View<double> b, volumes;

  POISSON_HD void operator()(const Node& n) const {
    const SplitScheme<Real>& scheme = around.scheme;
    const int count = scheme.groups(n);
    double charge = charges[n];
    if (has_offers && count > 0)
      around.for_each(n.at(), [&](Int3 next) {
        charge += scheme.groups_at(n, next) == 0 ? charges.at(n, next) : 0;
      });
    for (int group = 0; group < count; ++group) {
      b.item(n, scheme.firsts[n] + group) =
          charge == 0 ? 0 : charge * scheme.split.share_of(n, n.at(), group);
      if (volumes)
        volumes.item(n, scheme.firsts[n] + group) =
            node_volumes[n] * scheme.split.volume_of(n, n.at(), group);
    }
  }
};

/// Adds to b what the given potentials drive, and starts x from the nodes.
template <class Real>
struct AddDrives {
  static constexpr bool is_scalar = true;
  SplitScheme<Real> scheme;
  View<double> b, x;

  POISSON_HD void operator()(const Node& n) const {
    for (int group = 0, end = scheme.groups(n); group < end; ++group) {
      const int self = scheme.firsts[n] + group;
      scheme.for_each_link(n, group, [&](const SiteLink& link) {
        b.item(n, self) += link.conductance * link.drive;
      });
      x.item(n, self) = scheme.u.at(n, n.at());
    }
  }
};

/// Gives each node the mean of its groups. One that is left out gets a value that is no extreme.
template <class Real>
struct StoreMeans {
  static constexpr bool is_scalar = true;
  SplitScheme<Real> scheme;
  View<const double> x;
  double filling;
  View<Real> u;

  POISSON_HD void operator()(const Node& n) const {
    const int count = scheme.groups(n);
    double sum = 0;
    for (int group = 0; group < count; ++group) sum += x.item(n, scheme.firsts[n] + group);
    if ((scheme.op.flags_at(n, n.at()) & flag::covered) == 0)
      u.at(n, n.at()) = static_cast<Real>(count > 0 ? sum / count : filling);
  }
};

/// The analysis reads the network and the nodes' means. This yields, as a `Drain`, what the groups
/// and their links have beyond that, apart from the contacts. With a `wall`, the flow is that out
/// of this fixed wall instead.
template <class Real>
struct SplitExcess {
  static constexpr bool is_scalar = true;
  SplitScheme<Real> scheme;
  Faces inflows;
  int wall;  ///< -1 for none.
  View<const double> x;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    const Int3 at = n.at();
    if ((scheme.op.flags_at(n, at) & flag::covered) != 0) return {};
    Drain excess;
    const auto add_link = [&](double sign, int side, bool is_free, double conductance,
                              double drop) {
      excess.twice_energy += sign * halved_if(is_free) * conductance * drop * drop;
      if (side == wall) excess.flow -= sign * conductance * drop;
    };
    const auto add_ground = [&](double weight, double potential) {
      const Drain drain = Drain::at_node(scheme.op, inflows, n, at, potential);
      excess.twice_energy += weight * drain.twice_energy;
      if (wall < 0) excess.flow += weight * drain.flow;
    };
    const double mean = scheme.u.at(n, at);
    add_ground(-1, mean);
    scheme.for_each_neighbour(n, [&](int side, Int3 next, double conductance) {
      add_link(-1, side, scheme.firsts.box().contains(next), conductance,
               mean - scheme.u.at(n, next));
    });
    for (int group = 0, end = scheme.groups(n); group < end; ++group) {
      const double own = x.item(n, scheme.firsts.at(n, at) + group);
      add_ground(scheme.split.share_of(n, at, group), own);
      scheme.for_each_node_link(n, group, [&](const SiteLink& link) {
        add_link(1, link.side, link.to != no_vertex, link.conductance,
                 own - x.item(n, link.to) - link.drive);
      });
    }
    return excess.tally();
  }
};

/// Over the contacts: likewise, for each of them.
template <class Real>
struct ContactExcess {
  static constexpr bool is_scalar = true;
  NetworkOperator<Real> op;
  Box free;
  View<const GroupTies> ties;
  View<const Real> u;
  View<const double> x;
  View<ContactSums> excesses;

  POISSON_HD void operator()(const Node& n) const {
    const Contact contact = op.contacts.entries[n];
    ContactSums excess;
    const auto add = [&](double conductance, double potential) {
      const double drop = op.electrodes.item(n, contact.electrode) - potential;
      excess.flow += conductance * drop;
      excess.twice_energy += conductance * drop * drop;
    };
    const GroupTies own = ties[n];
    for (int group = 0; group < Octants::most_groups && free.contains(contact.at); ++group) {
      if (group == 0) add(-contact.conductance, u.at(n, contact.at));
      if (own.conductances[group] != 0)
        add(own.conductances[group], x.item(n, own.first_vertex + group));
    }
    excesses[n] = excess;
  }
};

template <class Real>
using SplitKernel =
    std::variant<CountGroups<SplitScheme<Real>>, CountSiteEdges<SplitScheme<Real>>,
                 WriteSiteRows<SplitScheme<Real>>, TieGroups<Real>, WriteRemainders<Real>,
                 FindNodeCharges<Real>, OfferCharges<Real>, ShareCharges<Real>, AddDrives<Real>,
                 StoreMeans<Real>, SplitExcess<Real>, ContactExcess<Real>>;

}  // namespace poisson3d
