#pragma once

// Building multigrid's levels. Each stays a 7-point network.

#include <variant>

#include "solver/kernels/cycle.hpp"

namespace poisson3d {

/// A node's conductances during set-up. Ground links are kept by axis, since coarsening an axis
/// lengthens those along it alone.
struct Cell {
  std::array<float, 3> link{};  ///< To the unknown on the upper side of each axis.
  std::array<float, 3> ground{};
  float leak = 0;
};

/// The cells of the system itself: links to fixed walls and to any electrode count as ground.
template <class Operator>
struct SystemCells {
  Operator op;
  Box unknowns;

  POISSON_HD Cell cell(const Node& n, Int3 at) const {
    Cell cell;
    cell.leak = static_cast<float>(op.leak(n, at));
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      cell.link[axis] = static_cast<float>(op.conductance(n, at, axis));
      if (at[axis] == unknowns.lo[axis] || at[axis] == unknowns.hi[axis] - 1) {
        add_walls(n, at, axis, cell.link[axis], cell.ground[axis]);
      }
    }
    op.for_each_contact(n, at, [&](const Contact& contact) {
      POISSON_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis == axis_of(contact.side) && contact.is_resistor()) {
          cell.ground[axis] += static_cast<float>(contact.conductance);
        }
      }
    });
    return cell;
  }

  POISSON_HD void add_walls(const Node& n, Int3 at, int axis, float& link, float& ground) const {
    if (op.lattice.periodic[axis]) return;
    if (at[axis] == unknowns.lo[axis] && at[axis] > 0) {
      const Int3 wall = op.lattice.neighbour(at, lower_side(axis));
      ground += static_cast<float>(op.conductance(n, wall, axis));
    }
    if (at[axis] == unknowns.hi[axis] - 1) {
      ground += link;
      link = 0;
    }
    const double face = op.faces.sum(n, at, axis_bits(axis));
    ground += static_cast<float>(face * op.lattice.share(at));
  }
};

struct StoredCells {
  View<const Cell> cells;

  POISSON_HD Cell cell(const Node& n, Int3 at) const { return cells.at(n, at); }
};

/// Where the nodes of a level lie along one axis, in the finest level's spacings.
struct Aggregates {
  int finest = 1;  ///< The number of unknowns on the finest level.
  int width = 1;   ///< How many of them a node stands for; the last may have fewer.

  POISSON_HD float breadth(int index) const {
    return static_cast<float>(smaller(width, finest - index * width));
  }
  /// From a node's centre to the next one's, which after the last is the first.
  POISSON_HD float distance(int index) const {
    const int next = finest - index * width > width ? index + 1 : 0;
    return 0.5F * (breadth(index) + breadth(next));
  }
};

/// Over the coarse nodes: sums the children's conductances, then weakens those along each
/// coarsened axis by as much as they have grown longer.
template <class Cells>
struct Coarsen {
  static constexpr bool is_scalar = true;

  Cells fine;
  Pairing pairing;
  std::array<Aggregates, 3> aggregates;  ///< Of the fine level.
  View<Cell> coarse;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = n.at();
    Int3 first{};
    Int3 last{};
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = pairing.first_child(axis, at[axis]);
      last[axis] = pairing.last_child(axis, at[axis]);
    }
    Cell sum;
    std::array<float, 3> inner{};  // The links between the children.
    if (std::is_same_v<Cells, SystemCells<UniformOperator>> && n.sides() == 0) {
      // Away from its walls, all children in a uniform medium are alike.
      sum = fine.cell(n, first);
      const auto children =
          static_cast<float>(1 << (pairing.shift[0] + pairing.shift[1] + pairing.shift[2]));
      sum.leak *= children;
      POISSON_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        sum.link[axis] *= pairing.shift[axis] == 1 ? children / 2 : children;
    } else {
      for (int k = first[2]; k <= last[2]; ++k) {
        for (int j = first[1]; j <= last[1]; ++j) {
          for (int i = first[0]; i <= last[0]; ++i) add_child(n, {i, j, k}, last, sum, inner);
        }
      }
    }
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      sum.link[axis] *= stretch(axis, at[axis], last[axis]);
      if (last[axis] == first[axis] || sum.ground[axis] == 0) continue;
      // A ground link gains half an inner link in series, but at most doubles in length.
      const float link = 2 * larger(inner[axis], sum.link[axis]);
      sum.ground[axis] *= larger(0.5F, link / (link + sum.ground[axis]));
    }
    coarse[n] = sum;
  }

  POISSON_HD void add_child(const Node& n, Int3 child, Int3 last, Cell& sum,
                            std::array<float, 3>& inner) const {
    const Cell cell = fine.cell(n, child);
    sum.leak += cell.leak;
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const bool outer = child[axis] == last[axis];
      sum.ground[axis] += cell.ground[axis];
      sum.link[axis] += outer ? cell.link[axis] : 0.0F;
      inner[axis] += outer ? 0.0F : cell.link[axis];
    }
  }

  /// The fine link's length over the coarse one's; 0 for a link from a node to itself.
  POISSON_HD float stretch(int axis, int parent, int last_child) const {
    const Aggregates& before = aggregates[axis];
    const Aggregates after{before.finest, before.width << pairing.shift[axis]};
    if (after.width >= after.finest) return 0;
    return before.distance(last_child - pairing.fine.lo[axis]) / after.distance(parent);
  }
};

/// Writes a level's `PackedOperator`.
template <class Cells>
struct Pack {
  Cells cells;
  Int3 count;
  View<std::uint32_t> xy;
  View<std::uint32_t> z_ground;

  POISSON_HD void operator()(const Node& n) const {
    Cell cell = cells.cell(n, n.at());
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      // The only node of a periodic axis is linked to itself, which carries nothing.
      if (count[axis] == 1) cell.link[axis] = 0;
    }
    const float ground = cell.leak + cell.ground[0] + cell.ground[1] + cell.ground[2];
    xy[n] = PackedPair::pack(cell.link[0], cell.link[1]);
    z_ground[n] = PackedPair::pack(cell.link[2], ground);
  }
};

/// Marks the rows in which any value differs from the one below it. Many nodes may set one mark.
template <class T>
struct MarkChangedRows {
  View<const T> values;
  View<int> changed;

  POISSON_HD void operator()(const Node& n) const {
    values.prefetch(n);
    if (values[n] != values.beside(n, lower_side(2))) changed.at(n, {0, n.at()[1], n.at()[2]}) = 1;
  }
};

/// Over the rows: finds `SharedRows::depth`. A row also reads the links of the two rows before it.
struct ShareRows {
  static constexpr int z_order = 1;

  int first_plane;
  View<const int> changed;
  View<int> depth;

  POISSON_HD void operator()(const Node& n) const {
    const bool repeats =
        n.at()[2] > first_plane + 1 &&
        changed[n] + changed.beside(n, lower_side(1)) + changed.beside(n, lower_side(2)) == 0;
    depth[n] = repeats ? depth.beside(n, lower_side(2)) + 1 : 0;
  }
};

/// Over the rows: gives each the entry of its plane, from a list that starts at the first of them.
struct SpreadOverPlanes {
  static constexpr bool is_scalar = true;

  View<const int> planes;
  View<int> rows;

  POISSON_HD void operator()(const Node& n) const {
    rows[n] = planes.item(n, n.at()[2] - rows.box().lo[2]);
  }
};

/// Over the rows of a domain: finds `LinkRows::under`.
struct FindRowsUnder {
  static constexpr bool is_scalar = true;

  int plane_under_first;
  View<const int> own;
  View<int> under;

  POISSON_HD void operator()(const Node& n) const {
    const int way = has_side(n.sides(), lower_side(2)) ? n.at()[2] - plane_under_first : 1;
    under[n] = way + own.beside(n, lower_side(2));
  }
};

using CoarseningKernel =
    std::variant<MarkChangedRows<float>, MarkChangedRows<double>, MarkChangedRows<std::uint32_t>,
                 MarkChangedRows<Flags>, ShareRows, SpreadOverPlanes, FindRowsUnder,
                 Coarsen<SystemCells<UniformOperator>>,
                 Coarsen<SystemCells<NetworkOperator<float>>>,
                 Coarsen<SystemCells<NetworkOperator<double>>>, Coarsen<StoredCells>,
                 Pack<SystemCells<NetworkOperator<float>>>,
                 Pack<SystemCells<NetworkOperator<double>>>, Pack<StoredCells>>;

}  // namespace poisson3d
