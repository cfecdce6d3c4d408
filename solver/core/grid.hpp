#pragma once

#include <algorithm>
#include <functional>

#include "solver/core/axis.hpp"

namespace poisson3d {

/// The product of three axes.
struct Grid {
  std::array<Axis, 3> axes;

  const Axis& operator[](int axis) const { return axes[axis]; }
  /// One property of each axis, as in `each(&Axis::length)`.
  template <class Property>
  auto each(Property property) const {
    return std::array{std::invoke(property, axes[0]), std::invoke(property, axes[1]),
                      std::invoke(property, axes[2])};
  }

  Int3 nodes() const { return each(&Axis::nodes); }
  Box box() const { return Box::of(nodes()); }
  /// The nodes that are no padding.
  Box stated_box() const { return {each(&Axis::first_stated), each(&Axis::end_stated)}; }
  /// Whether x is the radius about the z axis.
  bool is_axial() const { return axes[0].is_radius(); }
  bool has_like_cells() const { return std::ranges::all_of(axes, &Axis::has_like_cells); }
  /// Whether an origin and three spacings say all that there is to say of it.
  bool is_regular() const {
    return std::ranges::all_of(axes, &Axis::is_even) && std::ranges::none_of(axes, &Axis::is_flat);
  }
  /// Of all axes that are not flat.
  double least_step() const {
    double least = infinity;
    for (const Axis& axis : axes)
      least = axis.is_flat() ? least : smaller(least, axis.least_step());
    return least;
  }
  double largest_step() const {
    double largest = 0;
    for (const Axis& axis : axes)
      largest = axis.is_flat() ? largest : larger(largest, axis.largest_step());
    return largest;
  }
  /// The longest step over the shortest, with the padding.
  double aspect() const {
    double longest = largest_step();
    for (const Axis& axis : axes)
      longest = std::max({longest, axis.step(0), axis.step(axis.cells() - 1)});
    return longest / least_step();
  }
  /// The count of cells along each axis, where a flat one has one.
  Int3 cell_counts() const {
    return each([](const Axis& axis) { return larger(axis.cells(), 1); });
  }
  /// With each step split into parts.
  Grid refined(int parts) const {
    return parts == 1 ? *this : Grid{each([&](const Axis& axis) { return axis.refined(parts); })};
  }
  bool operator==(const Grid&) const = default;

  Vec3 position(Int3 at) const {
    return {axes[0].coordinate(at[0]), axes[1].coordinate(at[1]), axes[2].coordinate(at[2])};
  }

  /// A point, moved onto the plane of each flat axis.
  Vec3 flattened(Vec3 point) const {
    for (int axis = 0; axis < 3; ++axis)
      point[axis] = axes[axis].is_flat() ? axes[axis].start() : point[axis];
    return point;
  }

  /// The volume of a node's cell, over that of a cell with each axis's largest step.
  double volume(Int3 at) const {
    return axes[0].width(at[0]) * axes[1].width(at[1]) * axes[2].width(at[2]);
  }
  /// The part of that which is no padding.
  double stated_volume(Int3 at) const {
    return axes[0].stated_width(at[0]) * axes[1].stated_width(at[1]) * axes[2].stated_width(at[2]);
  }
  /// The area of the face of that cell across `axis`, likewise.
  double area(Int3 at, int axis) const {
    const auto [a, b] = axes_across(axis);
    return axes[a].width(at[a]) * axes[b].width(at[b]);
  }

  /// The conductance of the link from a node up `axis`, likewise.
  double link(Int3 at, int axis) const { return area(at, axis) * axes[axis].conductance(at[axis]); }

  /// Calls `visit(node, weight)` for each node that has a trilinear share of `point`.
  template <class Visit>
  void for_each_corner(const Vec3& point, Visit&& visit) const {
    const std::array cell{axes[0].locate(point[0]), axes[1].locate(point[1]),
                          axes[2].locate(point[2])};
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

}  // namespace poisson3d
