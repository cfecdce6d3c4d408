#pragma once

// From a split scheme's solution back to the nodes, and to the sums of Gauss's law. These kernels
// run over the free nodes, unless they say otherwise.

#include "solver/kernels/split_scheme.hpp"

namespace poisson3d {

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

/// Yields the sum of the differences in potential across all of the groups' links.
template <class Real>
struct SumDrops {
  static constexpr bool is_scalar = true;
  SplitScheme<Real> scheme;
  View<const double> x;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    double sum = 0;
    for (int group = 0, end = scheme.groups(n); group < end; ++group) {
      const double own = x.item(n, scheme.firsts[n] + group);
      scheme.for_each_link(n, group, [&](const SiteLink& link) {
        sum += std::fabs(own - x.item(n, link.to) - link.drive);
      });
    }
    return {{sum}, {}};
  }
};

}  // namespace poisson3d
