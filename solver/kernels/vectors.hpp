#pragma once

// Filling, converting and combining fields.

#include <variant>

#include "solver/core/tally.hpp"
#include "solver/kernels/terms.hpp"

namespace poisson3d {

template <class Real>
struct Fill {
  View<Real> field;
  Real value;

  POISSON_HD void operator()(const Node& n) const { field[n] = value; }
};

/// to = factor * from.
template <class From, class To>
struct Scale {
  View<const From> from;
  double factor;
  View<To> to;

  POISSON_HD void operator()(const Node& n) const { to[n] = static_cast<To>(factor * from[n]); }
};

/// u += x + shift, where x is optional; yields |u|.
template <class Real>
struct Add {
  View<const Real> x;
  Real shift;
  View<Real> u;

  POISSON_HD Tally<0, 1> operator()(const Node& n) const {
    const Real value = u[n] + (x ? x[n] + shift : shift);
    u[n] = value;
    return {{}, {magnitude(value)}};
  }
};

/// Yields u times the node's share of a cell; and |u|.
template <class Real>
struct Measure {
  Lattice lattice;
  View<const Real> u;

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    return {{lattice.share(n.at()) * u[n]}, {magnitude(u[n])}};
  }
};

/// A run of nodes along x inside one electrode.
struct Span {
  Int3 first{};
  int length = 0;
  int electrode = 0;
};

/// Over the list of spans: gives each covered node its electrode's potential.
template <class Real>
struct PaintElectrodes {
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

/// Over a list that names no node twice: adds each term to a field, and to its optional
/// remainder what rounding leaves out.
template <class Real>
struct AddTerms {
  View<const PointTerm> terms;
  View<Real> field;
  View<float> remainder;

  POISSON_HD void operator()(const Node& n) const {
    const PointTerm term = terms[n];
    double value = term.value + field.at(n, term.at);
    if (remainder) value += remainder.at(n, term.at);
    const auto rounded = static_cast<Real>(value);
    field.at(n, term.at) = rounded;
    if (remainder) remainder.at(n, term.at) = static_cast<float>(value - rounded);
  }
};

/// Adds a uniform density to a network's right-hand side, outside the electrodes.
template <class Real>
struct AddBackground {
  Lattice lattice;
  View<const Flags> flags;
  double density;
  View<Real> field;
  View<float> remainder;

  POISSON_HD void operator()(const Node& n) const {
    if ((flags[n] & flag::covered) != 0) return;
    double value = density * lattice.share(n.at()) + field[n];
    if (remainder) value += remainder[n];
    field[n] = static_cast<Real>(value);
    if (remainder) remainder[n] = static_cast<float>(value - static_cast<Real>(value));
  }
};

/// Over the list of contacts: marks their nodes. A node's first contact acts for all of them.
struct FlagContacts {
  NodeList<Contact> contacts;
  View<const int> floats;
  View<Flags> flags;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = contacts.entries[n].at;
    if (n.index() > 0 &&
        !NodeList<Contact>::precedes(contacts.entries.item(n, n.index() - 1).at, at)) {
      return;
    }
    unsigned marks = flags.at(n, at);
    contacts.for_each_at(n, at, [&](const Contact& contact) {
      marks |= side_bit(contact.side);
      if (floats.item(n, contact.electrode) != 0) marks |= flag::floating_contact;
    });
    flags.at(n, at) = static_cast<Flags>(marks);
  }
};

/// A run of one electrode's contacts, short enough for one thread to add up.
struct ContactRun {
  int first = 0;
  int count = 0;
  int electrode = 0;
};

/// Over some contacts, the sums of g d, of g |d| and of g d^2, where d is the drop from the
/// electrode to the node.
struct ContactSums {
  double flow = 0;
  double absolute_flow = 0;
  double twice_energy = 0;
};

/// Over the list of runs.
template <class Real>
struct SumContacts {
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
      total.absolute_flow += contact.conductance * std::fabs(drop);
      total.twice_energy += contact.conductance * drop * drop;
    }
    sums[n] = total;
  }
};

using VectorKernel =
    std::variant<Fill<float>, Fill<double>, Scale<float, float>, Scale<double, float>,
                 Scale<double, double>, Add<float>, Add<double>, Measure<float>, Measure<double>,
                 PaintElectrodes<float>, PaintElectrodes<double>, AddTerms<float>, AddTerms<double>,
                 AddBackground<float>, AddBackground<double>, FlagContacts, SumContacts<float>,
                 SumContacts<double>>;

}  // namespace poisson3d
