#pragma once

// Many points that lie anywhere in the grid. A table has a point in each row: x, y, z, and for a
// charge its size. These kernels run over the rows, unless they say otherwise.

#include "solver/kernels/charges.hpp"

namespace poisson3d {

/// An axis of the stated grid, for finding coordinates on it as `Axis::locate` does.
struct Ruler {
  double start = 0, length = 0, tolerance = 0;
  int cells = 0;  ///< 0 for a flat axis.
  bool is_periodic = false;
  int padding = 0;            ///< The nodes of the solved grid that come before it.
  View<const double> uneven;  ///< The coordinates of its nodes, unless they are even.

  /// Moves a coordinate onto the first period. Returns whether it then lies on the axis.
  POISSON_HD bool bring_inside(double& coordinate) const {
    const auto is_inside = [&] {
      return coordinate >= start - tolerance && coordinate <= start + length + tolerance;
    };
    if (magnitude(coordinate) == infinity) return false;
    if (cells == 0) coordinate = start;
    if (is_periodic && !is_inside())
      coordinate -= length * std::floor((coordinate - start) / length);
    return is_inside();
  }

  POISSON_HD void locate(const Node& n, double coordinate, int& below, double& fraction) const {
    const double index = cells == 0 ? 0
                         : uneven   ? uneven_index(n, coordinate)
                                    : even_index(coordinate);
    const double within = smaller(larger(index, 0.0), 1.0 * cells);
    below = padding + static_cast<int>(within);
    fraction = within - std::floor(within);
  }

 private:
  POISSON_HD double even_index(double coordinate) const {
    const double exact = (coordinate - start) / (length / cells);
    return std::fabs(exact - std::rint(exact)) <= snap_distance ? std::rint(exact) : exact;
  }

  POISSON_HD double uneven_index(const Node& n, double coordinate) const {
    int below = 0;
    for (int end = cells + 1; end - below > 1;) {
      const int middle = (below + end) / 2;
      (uneven.item(n, middle) <= coordinate + tolerance ? below : end) = middle;
    }
    const double way = coordinate - uneven.item(n, below);
    if (way <= tolerance || below == cells) return below;
    return below + way / (uneven.item(n, below + 1) - uneven.item(n, below));
  }
};

struct Rulers {
  std::array<Ruler, 3> axes;

  /// Finds the point of the kernel's row among the solved grid's nodes. Returns false for one that
  /// is outside the grid, or no number.
  POISSON_HD bool place(const Node& n, const View<const double>& table, Vec3& point,
                        PlacedCharge& placed) const {
    bool is_inside = true;
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      point[axis] = table.at(n, {axis, n.index(), 0});
      is_inside = is_inside && axes[axis].bring_inside(point[axis]);
      if (is_inside) axes[axis].locate(n, point[axis], placed.node[axis], placed.fraction[axis]);
    }
    return is_inside;
  }
};

/// Yields the charge, its magnitude, and the count of the rows that are at fault.
struct PlaceCharges {
  static constexpr bool is_scalar = true;
  Rulers rulers;
  Lattice lattice;
  double unit;
  View<const double> table;
  View<PlacedCharge> charges;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    Vec3 point;
    PlacedCharge placed{{}, {}, table.at(n, {3, n.index(), 0}) / unit};
    if (!rulers.place(n, table, point, placed) || magnitude(placed.charge) == infinity)
      return {{0, 0, 1}, {}};
    placed.node = lattice.wrapped(placed.node);
    charges[n] = placed;
    return {{placed.charge, std::fabs(placed.charge), 0}, {}};
  }
};

/// As `WeighAlong`, for a table of charges that has no fault.
struct WeighCharges {
  static constexpr bool is_scalar = true;
  Ruler ruler;
  int axis;
  double origin, unit;
  View<const double> table;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    double coordinate = table.at(n, {axis, n.index(), 0});
    ruler.bring_inside(coordinate);
    const double place = coordinate - origin;
    const double charge = table.at(n, {3, n.index(), 0}) / unit;
    return {{charge * place, std::fabs(charge) * place, std::fabs(charge) * place * place}, {}};
  }
};

/// The trilinear value at each point whose cell starts in `cells`, unless a surface is near.
/// Yields the count of the points that are left for that reason, and of those at fault.
template <class Real>
struct InterpolateAtPoints {
  static constexpr bool is_scalar = true;
  Rulers rulers;
  Lattice lattice;
  Box cells;
  int width;                ///< The values for each node, which follow each other along x.
  View<const Real> values;  ///< On those cells' corners.
  View<const std::uint8_t> near_surface;  ///< Optional, for each distinct node.
  View<const double> table;
  View<double> found;  ///< A row for each point.
  View<int> is_left;

  POISSON_HD Tally<2, 0> operator()(const Node& n) const {
    Vec3 point;
    PlacedCharge placed{{}, {}, 1};
    if (!rulers.place(n, table, point, placed)) return {{0, 1}, {}};
    if (!cells.contains(placed.node)) return {};
    if (near_surface && near_surface.at(n, lattice.wrapped(placed.node)) != 0) {
      is_left[n] = 1;
      return {{1, 0}, {}};
    }
    Vec3 sum{};
    POISSON_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const double weight = placed.share(corner);
      const Int3 at = shifted(placed.node, {corner & 1, corner >> 1 & 1, corner >> 2});
      POISSON_UNROLL
      for (int part = 0; part < 3; ++part) {
        if (part < width && weight > 0)
          sum[part] += weight * values.at(n, {width * at[0] + part, at[1], at[2]});
      }
    }
    POISSON_UNROLL
    for (int part = 0; part < 3; ++part) {
      if (part < width) found.at(n, {part, n.index(), 0}) = sum[part];
    }
    return {};
  }
};

/// Copies the marked rows of a table into a short one, or back. `places` holds the prefix sums of
/// the marks, with one more at the end.
struct CopyMarkedRows {
  static constexpr bool is_scalar = true;
  bool gathers;
  View<const int> places;
  View<double> all;
  View<double> marked;

  POISSON_HD void operator()(const Node& n) const {
    const int place = places[n];
    if (places.item(n, n.index() + 1) == place) return;
    for (int column = 0; column < all.box().extent(0); ++column) {
      double& long_one = all.at(n, {column, n.index(), 0});
      double& short_one = marked.at(n, {column, place, 0});
      (gathers ? short_one : long_one) = gathers ? long_one : short_one;
    }
  }
};

/// Over a list of nodes.
struct MarkListedNodes {
  static constexpr bool is_scalar = true;
  View<const Int3> nodes;
  View<std::uint8_t> marks;

  POISSON_HD void operator()(const Node& n) const { marks.at(n, nodes[n]) = 1; }
};

/// Over the distinct nodes: marks those whose links end on an electrode or cross an interface.
struct MarkSurfaceNodes {
  static constexpr bool is_scalar = true;
  View<const Flags> flags;
  View<std::uint8_t> marks;

  POISSON_HD void operator()(const Node& n) const {
    marks[n] = (flags.at(n, n.at()) & ~flag::covered) != 0 ? 1 : 0;
  }
};

/// Over the distinct nodes: marks each whose cell lies within two steps of a marked node.
struct WidenMarks {
  static constexpr bool is_scalar = true;
  Lattice lattice;
  int axis;
  View<const std::uint8_t> narrow;
  View<std::uint8_t> wide;

  POISSON_HD void operator()(const Node& n) const {
    const int count = lattice.count[axis];
    int marks = 0;
    for (int step = -2; step <= 3; ++step) {
      Int3 at = n.at();
      at[axis] += step;
      if (lattice.periodic[axis]) at[axis] = (at[axis] + 2 * count) % count;
      if (at[axis] >= 0 && at[axis] < count) marks |= narrow.at(n, at);
    }
    wide[n] = static_cast<std::uint8_t>(marks);
  }
};

using PointKernel = std::variant<PlaceCharges, WeighCharges, InterpolateAtPoints<float>,
                                 InterpolateAtPoints<double>, CopyMarkedRows, MarkListedNodes,
                                 MarkSurfaceNodes, WidenMarks>;

}  // namespace poisson3d
