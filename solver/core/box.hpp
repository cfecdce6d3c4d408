#pragma once

#include <array>

#include "solver/core/portability.hpp"

namespace poisson3d {

using Int3 = std::array<int, 3>;
using Vec3 = std::array<double, 3>;

/// Sides are numbered x_min, x_max, y_min, y_max, z_min, z_max; a set of them is a bit mask.
inline constexpr int side_count = 6;
POISSON_HD int axis_of(int side) { return side / 2; }
POISSON_HD bool is_upper(int side) { return side % 2 == 1; }
POISSON_HD int lower_side(int axis) { return 2 * axis; }
POISSON_HD int upper_side(int axis) { return 2 * axis + 1; }
POISSON_HD int opposite(int side) { return side ^ 1; }
POISSON_HD unsigned side_bit(int side) { return 1U << side; }
POISSON_HD unsigned axis_bits(int axis) { return 3U << (2 * axis); }
POISSON_HD bool has_side(unsigned sides, int side) { return (sides & side_bit(side)) != 0; }

/// The two axes across `axis`, the faster one in memory first.
POISSON_HD std::array<int, 2> axes_across(int axis) {
  return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2};
}

POISSON_HD Int3 shifted(Int3 at, Int3 by) { return {at[0] + by[0], at[1] + by[1], at[2] + by[2]}; }

/// The nodes from `lo` up to, and not including, `hi`, in the whole grid's indices.
struct Box {
  Int3 lo{};
  Int3 hi{};

  static Box of(Int3 count) { return {{0, 0, 0}, count}; }
  static Box at(Int3 node) { return {node, {node[0] + 1, node[1] + 1, node[2] + 1}}; }

  POISSON_HD int extent(int axis) const { return larger(hi[axis] - lo[axis], 0); }
  POISSON_HD Int3 extents() const { return {extent(0), extent(1), extent(2)}; }
  POISSON_HD Index size() const { return Index{extent(0)} * extent(1) * extent(2); }
  POISSON_HD bool empty() const { return size() == 0; }
  POISSON_HD bool spans(int axis, int index) const { return lo[axis] <= index && index < hi[axis]; }
  POISSON_HD bool contains(Int3 at) const {
    return spans(0, at[0]) && spans(1, at[1]) && spans(2, at[2]);
  }
  POISSON_HD Int3 last() const { return shifted(hi, {-1, -1, -1}); }

  /// A node's place when the box is listed in (z, y, x) order, and the reverse.
  POISSON_HD Index linear_index(Int3 at) const {
    return (Index{at[2] - lo[2]} * extent(1) + (at[1] - lo[1])) * extent(0) + (at[0] - lo[0]);
  }
  POISSON_HD Int3 node(Index index) const {
    const Index row = index / extent(0);
    const Index plane = row / extent(1);
    return {lo[0] + static_cast<int>(index - row * extent(0)),
            lo[1] + static_cast<int>(row - plane * extent(1)), lo[2] + static_cast<int>(plane)};
  }

  /// This box with another range on one axis.
  POISSON_HD Box with(int axis, int from, int to) const {
    Box part = *this;
    part.lo[axis] = from;
    part.hi[axis] = to;
    return part;
  }

  Box moved(Int3 by) const { return {shifted(lo, by), shifted(hi, by)}; }
  /// With so many more nodes on each side.
  Box grown(int by) const { return {shifted(lo, {-by, -by, -by}), shifted(hi, {by, by, by})}; }

  /// The outermost layer of nodes on one side.
  POISSON_HD Box face(int side) const {
    const int axis = axis_of(side);
    const int index = is_upper(side) ? hi[axis] - 1 : lo[axis];
    return with(axis, index, index + 1);
  }

  POISSON_HD Box intersection(const Box& other) const {
    Box common;
    for (int axis = 0; axis < 3; ++axis) {
      common.lo[axis] = larger(lo[axis], other.lo[axis]);
      common.hi[axis] = smaller(hi[axis], other.hi[axis]);
    }
    return common;
  }

  /// The smallest box that holds this one and `node`.
  Box including(Int3 node) const {
    Box hull = at(node);
    for (int axis = 0; axis < 3 && !empty(); ++axis) {
      hull.lo[axis] = smaller(lo[axis], hull.lo[axis]);
      hull.hi[axis] = larger(hi[axis], hull.hi[axis]);
    }
    return hull;
  }

  Box hull(const Box& other) const {
    return other.empty() ? *this : including(other.lo).including(other.last());
  }

  bool operator==(const Box&) const = default;
};

/// Calls `visit(node)` for each node of `box`, in (z, y, x) order.
template <class Visit>
POISSON_SHARED void for_each_node(const Box& box, Visit&& visit) {
  for (int k = box.lo[2]; k < box.hi[2]; ++k) {
    for (int j = box.lo[1]; j < box.hi[1]; ++j) {
      for (int i = box.lo[0]; i < box.hi[0]; ++i) visit(Int3{i, j, k});
    }
  }
}

/// Where the nodes of a box lie in memory. x is the fastest axis.
struct Layout {
  Box box;
  Index pitch = 0;  ///< Elements from one row to the next.
  Index plane = 0;  ///< Elements from one plane to the next.

  static Layout dense(const Box& box) { return with_pitch(box, box.extent(0)); }

  /// Pads rows for 16-byte loads, and to whole 32-byte sectors where that costs under 5%.
  static Layout padded(const Box& box) {
    const Index width = box.extent(0);
    if (width < 16) return dense(box);
    return with_pitch(box, round_up<Index>(width, width < 160 ? 4 : 8));
  }

  static Layout list(Index count) { return dense(Box::of({static_cast<int>(count), 1, 1})); }

  POISSON_HD Index offset(Int3 at) const {
    return (at[2] - box.lo[2]) * plane + (at[1] - box.lo[1]) * pitch + (at[0] - box.lo[0]);
  }
  Index size() const { return plane * box.extent(2); }

 private:
  static Layout with_pitch(const Box& box, Index pitch) {
    return {box, pitch, pitch * box.extent(1)};
  }
};

}  // namespace poisson3d
