#pragma once

#include <cmath>

#include "solver/core/box.hpp"

namespace poisson3d {

/// A surface or point within this many spacings of a node plane lies on it.
inline constexpr double snap_distance = 1e-6;

/// Evenly spaced nodes, both walls included.
struct Grid {
  Int3 nodes{2, 2, 2};
  Vec3 spacing{1, 1, 1};
  Vec3 origin{};

  Box box() const { return Box::of(nodes); }
  double size(int axis) const { return spacing[axis] * (nodes[axis] - 1); }
  double coordinate(int axis, double index) const { return origin[axis] + index * spacing[axis]; }
  Vec3 position(Int3 at) const {
    return {coordinate(0, at[0]), coordinate(1, at[1]), coordinate(2, at[2])};
  }

  /// A coordinate in spacings from the origin, moved onto a node plane that it all but touches.
  double index(int axis, double coordinate) const {
    const double exact = (coordinate - origin[axis]) / spacing[axis];
    const double nearest = std::round(exact);
    return std::fabs(exact - nearest) <= snap_distance ? nearest : exact;
  }

  bool spans(int axis, double coordinate) const {
    const double at = index(axis, coordinate);
    return at >= 0 && at <= nodes[axis] - 1;
  }

  /// A coordinate moved by whole periods into the grid; one that is inside already stays.
  double wrapped(int axis, double coordinate) const {
    if (spans(axis, coordinate)) return coordinate;
    return coordinate - size(axis) * std::floor((coordinate - origin[axis]) / size(axis));
  }

  /// The node plane at or below a coordinate inside the grid, and the way on to the next one.
  struct Between {
    int below = 0;
    double fraction = 0;
  };
  Between locate(int axis, double coordinate) const {
    const double at = index(axis, coordinate);
    const double below = std::floor(at);
    return {static_cast<int>(below), at - below};
  }

  /// Calls `visit(node, weight)` for each node that has a trilinear share of `point`.
  template <class Visit>
  void for_each_corner(const Vec3& point, Visit&& visit) const {
    const std::array<Between, 3> cell{locate(0, point[0]), locate(1, point[1]),
                                      locate(2, point[2])};
    for_each_node(Box::of({2, 2, 2}), [&](Int3 corner) {
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) {
        weight *= corner[axis] == 1 ? cell[axis].fraction : 1 - cell[axis].fraction;
        corner[axis] += cell[axis].below;
      }
      if (weight > 0) visit(corner, weight);
    });
  }
};

/// The distinct nodes of a grid and how they join: a periodic axis leaves out its repeated node.
struct Lattice {
  Int3 count{};
  std::array<bool, 3> periodic{};
  /// The planes past the ends of z are stored as ghosts, so z never wraps.
  bool ghosted = false;

  Box box() const { return Box::of(count); }

  /// The distinct node that a grid node stands for.
  POISSON_HD Int3 wrapped(Int3 at) const {
    return {at[0] == count[0] ? 0 : at[0], at[1] == count[1] ? 0 : at[1],
            at[2] == count[2] && !ghosted ? 0 : at[2]};
  }

  /// Whether a node lies on the wall at `side`, with no neighbour beyond.
  POISSON_HD bool on_wall(Int3 at, int side) const {
    const int axis = axis_of(side);
    return both(!periodic[axis], at[axis] == (is_upper(side) ? count[axis] - 1 : 0));
  }

  /// The neighbour towards `side` of a node that is not on that wall.
  POISSON_HD Int3 neighbour(Int3 at, int side) const {
    const int axis = axis_of(side);
    const int last = count[axis] - 1;
    if (axis == 2 && ghosted) {
      at[2] += is_upper(side) ? 1 : -1;
    } else if (is_upper(side)) {
      at[axis] = at[axis] == last ? 0 : at[axis] + 1;
    } else {
      at[axis] = at[axis] == 0 ? last : at[axis] - 1;
    }
    return at;
  }

  /// The part of a spacing that a node owns along an axis: half on a wall.
  POISSON_HD double share(int axis, int index) const {
    return halved_if(both(!periodic[axis], !both(index != 0, index != count[axis] - 1)));
  }
  /// The part of a whole cell that a node owns.
  POISSON_HD double share(Int3 at) const {
    return share(0, at[0]) * share(1, at[1]) * share(2, at[2]);
  }
  /// The part of a whole cell face that the links along `axis` through a node cross.
  POISSON_HD double share_across(Int3 at, int axis) const {
    const auto [a, b] = axes_across(axis);
    return share(a, at[a]) * share(b, at[b]);
  }
  /// The sum of all nodes' shares: the number of cells.
  double cells() const {
    double total = 1;
    for (int axis = 0; axis < 3; ++axis) total *= count[axis] - (periodic[axis] ? 0 : 1);
    return total;
  }
};

}  // namespace poisson3d
