#pragma once

// Laying out a network, and the passes over its electrodes.

#include <variant>

#include "solver/kernels/graded_operator.hpp"
#include "solver/kernels/operators.hpp"

namespace poisson3d {

template <class Real>
struct NetworkViews {
  std::array<View<Real>, 3> link;
  View<Real> screening;  ///< Optional.
  View<Flags> flags;
};

/// Writes out the links of a uniform medium, so that the host assembles only where it differs.
template <class Operator, class Real>
struct LayLinks {
  Operator medium;
  std::array<View<Real>, 3> link;  ///< Both of these are optional.
  View<Real> screening;

  POISSON_HD std::array<bool, 2> options() const { return {bool(link[0]), bool(screening)}; }

  POISSON_HD void operator()(const Node& n) const {
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (link[0]) link[axis][n] = static_cast<Real>(medium.conductance(n, n.at(), axis));
    }
    if (screening) screening[n] = static_cast<Real>(medium.leak(n, n.at()));
  }
};

/// Over the list of spans: takes the covered nodes out of the network.
template <class Real>
struct CoverSpans {
  static constexpr bool is_scalar = true;

  View<const Span> spans;
  NetworkViews<Real> network;

  POISSON_HD void operator()(const Node& n) const {
    const Span span = spans[n];
    for (Int3 at = span.first; at[0] < span.first[0] + span.length; ++at[0]) {
      if (network.screening) network.screening.at(n, at) = 0;
      network.flags.at(n, at) = flag::covered;
    }
  }
};

/// Over the list of contacts: marks their nodes and the links that they replace, and lets the
/// screening end on the surface. A node's first contact acts for all of them.
template <class Real>
struct CutLinks {
  static constexpr bool is_scalar = true;

  NodeList<Contact> contacts;
  View<const int> floats;
  NetworkViews<Real> network;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = contacts.entries[n].at;
    if (!contacts.is_first_at_its_node(n)) return;
    unsigned marks = network.flags.at(n, at);
    Real volume = 1;
    contacts.for_each_at(n, at, [&](const Contact& contact) {
      marks |= contact.is_shunt() ? flag::shunt : side_bit(contact.side);
      if (floats.item(n, contact.electrode) != 0) marks |= flag::floating_contact;
      volume += contact.extra_volume;
    });
    if (network.screening) network.screening.at(n, at) *= larger(volume, Real{0.125});
    network.flags.at(n, at) = static_cast<Flags>(marks);
  }
};

/// Over the list of spans: gives each covered node its electrode's potential.
template <class Real>
struct FillElectrodeNodes {
  static constexpr bool is_scalar = true;

  View<const Span> spans;
  View<const double> potentials;
  View<Real> u;

  POISSON_HD void operator()(const Node& n) const {
    const Span span = spans[n];
    const auto potential = static_cast<Real>(potentials.item(n, span.electrode));
    for (int i = 0; i < span.length; ++i) {
      u.at(n, {span.first[0] + i, span.first[1], span.first[2]}) = potential;
    }
  }
};

/// Adds a uniform density to a right-hand side in the symmetric scaling, outside the electrodes.
template <class Real>
struct AddBackground {
  Volumes volumes;
  View<const Flags> flags;  ///< Optional.
  double density;
  View<Real> field;
  View<float> remainder;

  POISSON_HD std::array<bool, 3> options() const {
    return {bool(remainder), bool(flags), bool(volumes.spacings)};
  }

  POISSON_HD void operator()(const Node& n) const {
    if (flags && (flags[n] & flag::covered) != 0) return;
    const double added = density * volumes[n];
    double value = added + field[n];
    if (remainder) value += remainder[n];
    value = zero_if_cancelled(value, added);
    field[n] = static_cast<Real>(value);
    if (remainder) remainder[n] = static_cast<float>(value - static_cast<Real>(value));
  }
};

/// A run of one electrode's contacts, short enough for one thread to add up.
struct ContactRun {
  int first = 0;
  int count = 0;
  int electrode = 0;
};

/// Over some contacts, the sums of g d, of |g d| and of g d^2, where d is the drop from the
/// electrode to the node.
struct ContactSums {
  double flow = 0;
  double absolute_flow = 0;
  double twice_energy = 0;
};

/// Over the list of runs.
template <class Real>
struct SumContacts {
  static constexpr bool is_scalar = true;

  View<const ContactRun> runs;
  View<const int> order;  ///< The contacts' indices, sorted by electrode.
  View<const Contact> contacts;
  View<const double> potentials;
  View<const Real> u;
  View<ContactSums> sums;

  POISSON_HD void operator()(const Node& n) const {
    const ContactRun run = runs[n];
    const double potential = potentials.item(n, run.electrode);
    ContactSums total;
    for (int i = run.first; i < run.first + run.count; ++i) {
      const Contact contact = contacts.item(n, order.item(n, i));
      const double drop = potential - u.at(n, contact.at);
      total.flow += contact.conductance * drop;
      total.absolute_flow += std::fabs(contact.conductance * drop);
      total.twice_energy += contact.conductance * drop * drop;
    }
    sums[n] = total;
  }
};

template <class Real>
using NetworkKernel =
    std::variant<LayLinks<UniformOperator, Real>, LayLinks<GradedOperator, Real>, CoverSpans<Real>,
                 CutLinks<Real>, FillElectrodeNodes<Real>, AddBackground<Real>, SumContacts<Real>>;

}  // namespace poisson3d
