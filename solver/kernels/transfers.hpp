#pragma once

// Between the grid's nodes, and the aggregates and floating electrodes of the first coarse level.

#include "solver/kernels/blocks.hpp"

namespace poisson3d {

/// Over the blocks: sums the children of each aggregate.
template <class Real>
struct SumChildren {
  static constexpr bool is_scalar = true;
  Blocks blocks;
  View<const Real> fine;
  View<double> coarse;

  POISSON_HD void operator()(const Node& n) const {
    std::array<double, Blocks::children> values{};
    int count = 0;
    POISSON_UNROLL
    for (int number = 0; number < Blocks::children; ++number) {
      if (blocks.label(n, number) > 0) values[number] = fine.at(n, blocks.child(n, number));
      count = larger(count, blocks.label(n, number));
    }
    const std::uint32_t labels = blocks.labels[n];
    for (int label = 1; label <= count; ++label) {
      double sum = 0;
      POISSON_UNROLL
      for (int number = 0; number < Blocks::children; ++number)
        sum += static_cast<int>(labels >> (4 * number) & 15) == label ? values[number] : 0;
      coarse.item(n, blocks.vertex(n, label)) = sum;
    }
  }
};

/// Over the blocks: adds each aggregate's value to its children.
template <class Real>
struct AddToChildren {
  static constexpr bool is_scalar = true;
  Blocks blocks;
  View<const double> coarse;
  View<Real> fine;

  POISSON_HD void operator()(const Node& n) const {
    POISSON_UNROLL
    for (int number = 0; number < Blocks::children; ++number) {
      if (const int label = blocks.label(n, number); label > 0)
        fine.at(n, blocks.child(n, number)) +=
            static_cast<Real>(coarse.item(n, blocks.vertex(n, label)));
    }
  }
};

/// Over the contacts: finds the vertices of their nodes. It also rounds their conductances as
/// `Pack` did, since the smoother and the electrode must see the same flow, or charge would be lost
/// between them.
template <class Real>
struct TieContacts {
  static constexpr bool is_scalar = true;
  Sites<NetworkOperator<Real>> sites;
  Box own;
  View<const int> parents;
  View<const std::uint32_t> z_ground;
  View<Contact> rounded;
  View<int> vertices;

  POISSON_HD void operator()(const Node& n) const {
    Contact contact = sites.op.contacts.entries[n];
    if (!contact.is_resistor()) contact.conductance = 0;
    vertices[n] = no_vertex;
    if (own.contains(contact.at)) {
      const Site site = sites.at(n, contact.at);
      const float packed = PackedPair::high(z_ground.at(n, contact.at));
      contact.conductance *=
          over_diagonal<double>(packed, site.grounded() + site.leak + site.to_floating);
      vertices[n] = parents.at(n, contact.at);
    }
    rounded[n] = contact;
  }
};

/// Over the contacts: adds to r what flows in from the floating electrodes, at their vertices'
/// values. A node's first contact acts for all of them.
template <class Real>
struct AddInflows {
  static constexpr bool is_scalar = true;
  NodeList<Contact> contacts;
  Box own;
  View<const int> electrodes;
  View<const double> coarse;
  View<Real> r;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = contacts.entries[n].at;
    if (!own.contains(at) || !contacts.is_first_at_its_node(n)) return;
    double total = r.at(n, at);
    contacts.for_each_at(n, at, [&](const Contact& contact) {
      total += contact.conductance * coarse.item(n, electrodes.item(n, contact.electrode));
    });
    r.at(n, at) = static_cast<Real>(total);
  }
};

/// Yields r z and |z|.
template <class Real, class Rough>
struct Dot {
  View<const Real> r;
  View<const Rough> z;

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    prefetch(n, r, z);
    return {{static_cast<double>(r[n]) * z[n]}, {magnitude(z[n])}};
  }
};

using TransferKernel =
    std::variant<NumberNodes, SumChildren<float>, SumChildren<double>, AddToChildren<float>,
                 AddToChildren<double>, TieContacts<float>, TieContacts<double>, AddInflows<float>,
                 AddInflows<double>, Dot<float, float>, Dot<double, float>, Dot<double, double>>;

}  // namespace poisson3d
