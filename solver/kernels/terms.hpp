#pragma once

// The terms that only a few nodes carry, kept in lists so that they cost no whole field.

#include <cstdint>

#include "solver/core/lattice.hpp"
#include "solver/core/view.hpp"

namespace poisson3d {

/// A value for each node of the derivative, Robin and open walls, one wall after another. Such a
/// wall sends `inflow - ground * u` into a node, for each unit of the node's share of a cell. The
/// matrix holds the ground terms in this form, and the right-hand side the inflows.
struct Faces {
  View<const double> terms;
  std::array<Index, side_count> first{};
  Int3 count{};
  unsigned sides = 0;  ///< The walls that have terms.

  POISSON_HD Index place(Int3 at, int side) const {
    const auto [a, b] = axes_across(axis_of(side));
    at[2] += at[2] < 0 ? count[2] : at[2] >= count[2] ? -count[2] : 0;  // A ghost.
    return first[side] + Index{at[b]} * count[a] + at[a];
  }

  /// The walls with terms that a node lies on.
  POISSON_HD unsigned touched(Int3 at) const {
    unsigned walls = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] == 0) walls |= side_bit(lower_side(axis));
      if (at[axis] == count[axis] - 1) walls |= side_bit(upper_side(axis));
    }
    return walls & sides;
  }

  /// The sum of a node's terms, over the walls in `among`.
  POISSON_HD double sum(const Node& n, Int3 at, unsigned among = ~0U) const {
    double total = 0;
    const unsigned walls = touched(at) & among;
    if (walls == 0) return total;
    for (int side = 0; side < side_count; ++side) {
      if (has_side(walls, side)) total += terms.item(n, place(at, side));
    }
    return total;
  }
};

/// Entries sorted by their node `at`, in (z, y, x) order.
template <class Entry>
struct NodeList {
  View<const Entry> entries;

  POISSON_HD int size() const { return entries.box().extent(0); }

  /// Calls `visit(entry)` for each entry of a node.
  template <class Visit>
  POISSON_HD void for_each_at(const Node& n, Int3 at, Visit&& visit) const {
    int first = 0;
    for (int last = size(); first < last;) {
      const int middle = first + (last - first) / 2;
      if (precedes(entries.item(n, middle).at, at)) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    for (; first < size(); ++first) {
      const Entry entry = entries.item(n, first);
      if (precedes(at, entry.at)) break;
      visit(entry);
    }
  }

  /// For a kernel that runs over the entries.
  POISSON_HD bool is_first_at_its_node(const Node& n) const {
    return n.index() == 0 || precedes(entries.item(n, n.index() - 1).at, entries[n].at);
  }

  static POISSON_HD bool precedes(Int3 a, Int3 b) {
    if (a[2] != b[2]) return a[2] < b[2];
    return a[1] != b[1] ? a[1] < b[1] : a[0] < b[0];
  }
};

/// The right-hand side at one node.
struct PointTerm {
  Int3 at{};
  double value = 0;
};

/// A run of nodes along x inside one electrode.
struct Span {
  Int3 first{};
  int length = 0;
  int electrode = 0;
};

/// A link from a node to the surface of an electrode. Or else a shunt, which has no length and may
/// conduct less than nothing: see assembly/shunts.hpp.
struct Contact {
  Int3 at{};
  int side = 0;
  int electrode = 0;
  /// The space from the face of the node's cell out to the surface, as a part of that cell. It is
  /// negative where the surface cuts the cell, and is known only where there is screening.
  float extra_volume = 0;
  double length = 1;  ///< In spacings, up to 1.
  double conductance = 0;

  POISSON_HD bool is_shunt() const { return length == 0; }
  /// Multigrid's cycle leaves out the others, and so stays a network of resistors.
  POISSON_HD bool is_resistor() const { return conductance > 0; }
};

/// What is special about a node of a network. The low six bits are the sides with a contact.
using Flags = std::uint16_t;
namespace flag {
inline constexpr Flags contacts = 0x3F;
inline constexpr Flags floating_contact = 1U << 6;
inline constexpr Flags covered = 1U << 7;  ///< Inside an electrode, or on its surface.
/// The link towards the upper side of `axis` crosses from one medium to another.
POISSON_HD Flags interface(int axis) { return static_cast<Flags>(1U << (8 + axis)); }
inline constexpr Flags shunt = 1U << 11;
inline constexpr Flags left_out = 1U << 12;  ///< No medium touches it.
inline constexpr Flags split = 1U << 13;     ///< It lies between media that a 0 keeps apart.
/// The sides on which an electrode takes the place of a node's link.
POISSON_HD unsigned cut_sides(unsigned flags) { return (flags & covered) != 0 ? contacts : flags; }
}  // namespace flag

/// Adds to a field, and to its optional remainder what rounding leaves out.
template <class Real>
POISSON_HD void add_with_remainder(const Node& n, Int3 at, double value, const View<Real>& field,
                                   const View<float>& remainder) {
  value += field.at(n, at);
  if (remainder) value += remainder.at(n, at);
  const auto rounded = static_cast<Real>(value);
  field.at(n, at) = rounded;
  if (remainder) remainder.at(n, at) = static_cast<float>(value - rounded);
}

/// The right-hand side b, in the operator's scaling. Each part is optional.
template <class Real>
struct Load {
  View<const Real> dense;
  View<const float> remainder;  ///< What rounding `dense` to float32 left out.
  NodeList<PointTerm> points;
  double background = 0;
  Faces inflow;

  POISSON_HD bool has_remainder() const {
    return std::is_same_v<Real, float> && dense && remainder;
  }

  POISSON_HD double operator[](const Node& n) const {
    double value = background;
    if (dense) value += dense[n];
    if (has_remainder()) value += remainder[n];
    if (n.is_irregular()) {
      points.for_each_at(n, n.at(), [&](const PointTerm& term) { value += term.value; });
      value += inflow.sum(n, n.at());
    }
    return value;
  }
};

}  // namespace poisson3d
