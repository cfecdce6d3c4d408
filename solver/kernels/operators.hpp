#pragma once

// The matrix A as a resistor network: (A u)_i = sum of g (u_i - u_j), plus ground_i u_i. This
// form rounds far better at high contrast than a stored diagonal. Each operator offers
//
//   apply<T>(u, n)   (A u) at a node, computed in T
//   diagonal<T>(n)   0 at a node that is no unknown
//   weight<T>(n)     the factor that makes the row symmetric; inner products carry it
//
// The system's own three also describe any node by position, in the symmetric scaling, for set-up
// and analysis: `conductance`, `leak`, `flags_at` and `for_each_contact`.

#include <cstring>

#include "solver/kernels/terms.hpp"

namespace poisson3d {

/// A node's value, and those beside it.
template <class T>
struct Star {
  T centre;
  std::array<T, side_count> beside;

  template <class Real>
  static POISSON_HD Star of(const View<const Real>& u, const Node& n) {
    const auto at = [&](int side) -> T { return u.beside(n, side); };
    return {u[n], {at(0), at(1), at(2), at(3), at(4), at(5)}};
  }
};

/// One medium and no electrodes: no conductance is stored. A node on a wall that is not fixed
/// sees its mirror image, so that every row has the same stencil, with a diagonal of 1.
struct UniformOperator {
  Lattice lattice;
  Vec3 link{};
  double screening = 0;
  unsigned mirrored = 0;  ///< The sides that are neither fixed nor periodic.
  Faces faces;

  template <class T>
  POISSON_HD T wall_ground(const Node& n) const {
    return n.is_irregular() ? static_cast<T>(faces.sum(n, n.at())) : T{0};
  }

  template <class T, class Real>
  POISSON_HD T apply(const View<const Real>& u, const Node& n) const {
    return apply_to<T>(Star<Real>::of(u, n), wall_ground<T>(n));
  }
  template <class T, class Real>
  POISSON_HD T apply_to(const Star<Real>& u, T ground_at_wall = 0) const {
    const T centre = u.centre;
    const auto along = [&](int axis) {
      const T below = u.beside[lower_side(axis)];
      const T above = u.beside[upper_side(axis)];
      return static_cast<T>(link[axis]) * ((centre - below) + (centre - above));
    };
    const T ground = static_cast<T>(screening) + ground_at_wall;
    return along(0) + along(1) + along(2) + ground * centre;
  }

  template <class T>
  POISSON_HD T diagonal(const Node& n) const {
    return 1 + wall_ground<T>(n);
  }

  template <class T>
  POISSON_HD T weight(const Node& n) const {
    const unsigned walls = n.sides() & mirrored;
    const auto share = [&](int axis) { return halved_if<T>((walls & axis_bits(axis)) != 0); };
    // A domain may end along z where the grid does not.
    return share(0) * (share(1) * static_cast<T>(lattice.share(2, n.at()[2])));
  }

  /// Of the link from `at` towards the upper side of `axis`.
  POISSON_HD double conductance(const Node& /*n*/, Int3 at, int axis) const {
    const double value = link[axis] * lattice.share_across(at, axis);
    return static_cast<double>(!lattice.on_wall(at, upper_side(axis))) * value;
  }
  /// The conductance to ground through screening.
  POISSON_HD double leak(const Node& /*n*/, Int3 at) const { return screening * lattice.share(at); }
  static POISSON_HD Flags flags_at(const Node& /*n*/, Int3 /*at*/) { return 0; }
  template <class Visit>
  POISSON_HD void for_each_contact(const Node& /*n*/, Int3 /*at*/, Visit&& /*visit*/) const {}
};

/// Most rows of most networks repeat the row below them. Reading a run of such rows from its first
/// one keeps their conductances in the cache, and halves a solve's traffic.
struct SharedRows {
  View<const int> depth;  ///< For each row, how many planes below it the first of its run lies.

  POISSON_HD Node original(const Node& n) const {
    return n.lowered(depth.at(n, {0, n.at()[1], n.at()[2]}));
  }
  POISSON_HD Int3 original(const Node& n, Int3 at) const {
    return {at[0], at[1], at[2] - depth.at(n, {0, at[1], at[2]})};
  }
};

/// Where a network's links lie. They are those of the medium alone, so their rows repeat wherever
/// the electrodes are, and one medium needs only a few planes of them.
struct LinkRows {
  /// For each row, how many planes lower its own links are stored, and those of the row under it.
  View<const int> own, under;
};

/// Any medium and any electrodes. A link that meets an electrode is 0 here, and a contact instead.
template <class Real>
struct NetworkOperator {
  Lattice lattice;
  std::array<View<const Real>, 3> link;  ///< Up each axis, whether or not an electrode cuts it.
  View<const Real> ground;               ///< Screening, walls and driven electrodes together.
  View<const Real> screening;            ///< Its part of `ground`; optional.
  View<const Flags> flags;
  NodeList<Contact> contacts;
  View<const int> floats;         ///< For each electrode, whether it floats.
  View<const double> electrodes;  ///< The electrodes' entries of the vector u.
  Faces faces;
  SharedRows rows;  ///< Of `ground` and `flags`.
  LinkRows link_rows;

  /// Of the kernel's node.
  template <class T>
  POISSON_HD std::array<T, side_count> links_in(const Node& n) const {
    const Int3 row{0, n.at()[1], n.at()[2]};
    const int own = link_rows.own.at(n, row);
    const unsigned cut = flag::cut_sides(flags[rows.original(n)]);
    const auto uncut = [&](int side, Real value) {
      return has_side(cut, side) ? T{0} : static_cast<T>(value);
    };
    return {uncut(0, link[0].lowered_beside(n, own, 0)),
            uncut(1, link[0].lowered(n, own)),
            uncut(2, link[1].lowered_beside(n, own, 2)),
            uncut(3, link[1].lowered(n, own)),
            uncut(4, link[2].lowered(n, link_rows.under.at(n, row))),
            uncut(5, link[2].lowered(n, own))};
  }

  template <class T, class Value>
  POISSON_HD T apply(const View<const Value>& u, const Node& n) const {
    const std::array<T, side_count> links = links_in<T>(n);
    const T centre = u[n];
    const auto along = [&](int axis) {
      const T below = u.beside(n, lower_side(axis));
      const T above = u.beside(n, upper_side(axis));
      return links[lower_side(axis)] * (centre - below) +
             links[upper_side(axis)] * (centre - above);
    };
    T flow = along(0) + along(1) + along(2) + static_cast<T>(ground[rows.original(n)]) * centre;
    for_each_floating_contact(n, [&](const Contact& contact) {
      const double drop = centre - electrodes.item(n, contact.electrode);
      flow += static_cast<T>(contact.conductance * drop);
    });
    return flow;
  }

  template <class T>
  POISSON_HD T diagonal(const Node& n) const {
    const std::array<T, side_count> links = links_in<T>(n);
    const auto along = [&](int axis) { return links[lower_side(axis)] + links[upper_side(axis)]; };
    T total = along(0) + along(1) + along(2) + static_cast<T>(ground[rows.original(n)]);
    for_each_floating_contact(
        n, [&](const Contact& contact) { total += static_cast<T>(contact.conductance); });
    return total;
  }

  template <class T>
  static POISSON_HD T weight(const Node& /*n*/) {
    return 1;
  }

  POISSON_HD double conductance(const Node& n, Int3 at, int axis) const {
    const Real value =
        link[axis].at(n, {at[0], at[1], at[2] - link_rows.own.at(n, {0, at[1], at[2]})});
    return has_side(flag::cut_sides(flags_at(n, at)), upper_side(axis)) ? 0 : value;
  }
  POISSON_HD double leak(const Node& n, Int3 at) const {
    return screening ? screening.at(n, at) : Real{0};
  }
  POISSON_HD Flags flags_at(const Node& n, Int3 at) const {
    return flags.at(n, rows.original(n, at));
  }
  template <class Visit>
  POISSON_HD void for_each_contact(const Node& n, Int3 at, Visit&& visit) const {
    if ((flags_at(n, at) & (flag::contacts | flag::shunt)) != 0) contacts.for_each_at(n, at, visit);
  }
  /// As `diagonal`, for a kernel that runs over a list.
  POISSON_HD double diagonal_at(const Node& n, Int3 at) const {
    double total = ground.at(n, at);
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      total += conductance(n, at, axis);
      if (!lattice.on_wall(at, lower_side(axis)))
        total += conductance(n, lattice.neighbour(at, lower_side(axis)), axis);
    }
    for_each_contact(n, at, [&](const Contact& contact) {
      if (floats.item(n, contact.electrode) != 0) total += contact.conductance;
    });
    return total;
  }

  template <class Visit>
  POISSON_HD void for_each_floating_contact(const Node& n, Visit&& visit) const {
    if (!n.is_irregular() || (flags[n] & flag::floating_contact) == 0) return;
    contacts.for_each_at(n, n.at(), [&](const Contact& contact) {
      if (floats.item(n, contact.electrode) != 0) visit(contact);
    });
  }
};

/// Two conductances as bfloat16 in one word. Their error of 0.4% leaves the network symmetric
/// and positive, and costs a preconditioner nothing.
struct PackedPair {
  static POISSON_HD std::uint32_t pack(float low, float high) {
    return (rounded(high) & 0xFFFF0000U) | (rounded(low) >> 16);
  }
  static POISSON_HD float low(std::uint32_t pair) { return from_bits(pair << 16); }
  static POISSON_HD float high(std::uint32_t pair) { return from_bits(pair & 0xFFFF0000U); }

 private:
  static POISSON_HD std::uint32_t rounded(float value) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits + 0x8000U;
  }
  static POISSON_HD float from_bits(std::uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }
};

/// The conductances that meet at a node.
template <class Real>
struct LinksOf {
  std::array<Real, side_count> link;
  Real ground;

  /// From a packed node's two words, and those of the nodes before it that hold its lower links.
  static POISSON_HD LinksOf unpacked(std::uint32_t xy, std::uint32_t z_ground,
                                     std::uint32_t west_xy, std::uint32_t south_xy,
                                     std::uint32_t below_z_ground) {
    return {{PackedPair::low(west_xy), PackedPair::low(xy), PackedPair::high(south_xy),
             PackedPair::high(xy), PackedPair::low(below_z_ground), PackedPair::low(z_ground)},
            PackedPair::high(z_ground)};
  }

  template <class T>
  POISSON_HD T apply(const Star<T>& u) const {
    const auto flow = [&](int side) { return link[side] * (u.centre - u.beside[side]); };
    return (flow(0) + flow(1)) + (flow(2) + flow(3)) + (flow(4) + flow(5)) + ground * u.centre;
  }

  template <class T>
  POISSON_HD T diagonal() const {
    const auto along = [&](int axis) {
      return static_cast<T>(link[lower_side(axis)]) + link[upper_side(axis)];
    };
    return along(0) + along(1) + along(2) + ground;
  }
};

using Links = LinksOf<float>;

/// A multigrid level's network, in 8 bytes a node. Its domain wraps round on every axis, and the
/// last link of an axis that is not periodic is 0.
struct PackedOperator {
  View<const std::uint32_t> xy;        ///< The upper links along x and y.
  View<const std::uint32_t> z_ground;  ///< The upper link along z, and the ground link.
  SharedRows rows;

  POISSON_HD Links links(const Node& n) const {
    const Node o = rows.original(n);
    return Links::unpacked(xy[o], z_ground[o], xy.beside(o, lower_side(0)),
                           xy.beside(o, lower_side(1)), z_ground.beside(o, lower_side(2)));
  }

  template <class T>
  POISSON_HD T apply(const View<const T>& u, const Node& n) const {
    return links(n).apply(Star<T>::of(u, n));
  }

  template <class T>
  static POISSON_HD T weight(const Node& /*n*/) {
    return 1;
  }
};

/// value / diagonal, or 0 at a node that is no unknown.
template <class T>
POISSON_HD T over_diagonal(T value, T diagonal) {
  return diagonal > 0 ? value / diagonal : T{0};
}

}  // namespace poisson3d
