#pragma once

// Gathering the space charge on the nodes of a chunk.

#include "solver/kernels/sampling.hpp"
#include "solver/kernels/terms.hpp"

namespace poisson3d {

/// Some of the tiles into which a box is cut. Without marks, it holds all of them.
struct TileMask {
  static constexpr int side = 16;

  Int3 corner{};
  View<const std::uint8_t> marks;

  POISSON_HD bool holds(const Node& n, Int3 at) const {
    const auto tile = [&](int axis) { return (at[axis] - corner[axis]) / side; };
    return !marks || marks.at(n, {tile(0), tile(1), tile(2)}) != 0;
  }
};

/// Turns each density in `values` into the charge of its node's cell, and adds that to the distinct
/// node, which is `shift` away. Yields the charge, and its magnitude.
struct AddDensity {
  AxisTables grid;
  double scale;
  /// Outside this box, a density that is not finite counts as 0.
  Box checked;
  TileMask mask;
  Int3 shift;
  View<double> values;
  View<double> charges;

  POISSON_HD std::array<bool, 1> options() const { return {bool(mask.marks)}; }

  POISSON_HD Tally<2, 0> operator()(const Node& n) const {
    const Int3 at = shifted(n.at(), shift);
    const double value = values[n];
    const bool counts =
        both(mask.holds(n, at), !both(magnitude(value) == infinity, !checked.contains(at)));
    const double volume = grid.volume(n, AxisTables::stated_width, n.at());
    const double charge = counts ? scale * (volume * value) : 0;
    values[n] = charge;
    charges.at(n, at) = zero_if_cancelled(charges.at(n, at) + charge, charge);
    return {{charge, std::fabs(charge)}, {}};
  }
};

/// Yields q x, |q| x and |q| x^2, where x is the offset along one axis.
template <int Axis>
struct WeighAlong {
  AxisTables grid;
  View<const double> charges;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    const double place = grid.at(n, AxisTables::offset, Axis, n.at()[Axis]);
    const double first = std::fabs(charges[n]) * place;
    return {{charges[n] * place, first, first * place}, {}};
  }
};

/// Yields the charge, and its magnitude.
struct SumCharges {
  View<const double> charges;

  POISSON_HD Tally<2, 0> operator()(const Node& n) const {
    return {{charges[n], std::fabs(charges[n])}, {}};
  }
};

/// Over a list of spans within the field: takes the values off their nodes, and adds them up.
struct TakeSpans {
  static constexpr bool is_scalar = true;

  View<const Span> spans;
  View<double> field;
  View<double> sums;

  POISSON_HD void operator()(const Node& n) const {
    const Span span = spans[n];
    double sum = 0;
    for (Int3 at = span.first; at[0] < span.first[0] + span.length; ++at[0]) {
      sum += field.at(n, at);
      field.at(n, at) = 0;
    }
    sums[n] = sum;
  }
};

/// Over a list of nodes.
struct GatherNodes {
  static constexpr bool is_scalar = true;

  View<const Int3> nodes;
  View<const double> field;
  View<double> values;

  POISSON_HD void operator()(const Node& n) const { values[n] = field.at(n, nodes[n]); }
};

/// Adds a chunk's charges to a right-hand side.
template <class Real>
struct StoreCharges {
  Lattice lattice;
  bool over_shares;  ///< A constant stencil has each row divided by its node's share of a cell.
  View<const double> charges;
  View<Real> field;
  View<float> remainder;

  POISSON_HD std::array<bool, 1> options() const { return {bool(remainder)}; }

  POISSON_HD void operator()(const Node& n) const {
    const double share = lattice.share(n.at());
    add_with_remainder(n, n.at(), charges[n] / (over_shares ? share : 1), field, remainder);
  }
};

/// A point charge, by the distinct node at or below it.
struct PlacedCharge {
  Int3 node{};
  Vec3 fraction{};  ///< Of the way to the next node along each axis.
  double charge = 0;

  /// Bit `axis` of a corner's number says that it lies at the upper end of that axis.
  POISSON_HD Int3 corner(const Lattice& lattice, int number) const {
    return lattice.wrapped(shifted(node, {number & 1, number >> 1 & 1, number >> 2}));
  }
  POISSON_HD double share(int corner) const {
    const auto along = [&](int axis) {
      return (corner >> axis & 1) != 0 ? fraction[axis] : 1 - fraction[axis];
    };
    return along(0) * along(1) * along(2) * charge;
  }
};

using ChargeKernel =
    std::variant<AddDensity, WeighAlong<0>, WeighAlong<1>, WeighAlong<2>, SumCharges, TakeSpans,
                 GatherNodes, StoreCharges<float>, StoreCharges<double>>;

}  // namespace poisson3d
