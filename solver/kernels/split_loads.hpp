#pragma once

// From the nodes to the right-hand side of a split scheme. These kernels run over the free nodes.

#include "solver/kernels/split_scheme.hpp"

namespace poisson3d {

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

}  // namespace poisson3d
