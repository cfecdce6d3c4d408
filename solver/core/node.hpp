#pragma once

#include "solver/core/box.hpp"

namespace poisson3d {

/// A set of nodes, known roughly: it holds all that were added, and a few others.
class MarkedNodes {
 public:
  void add(Int3 at) {
    hull_ = hull_.including(at);
    const unsigned bit = hash(at[1], at[2]);
    rows_[bit / 32] |= 1U << (bit % 32);
  }

  POISSON_HD const Box& hull() const { return hull_; }
  POISSON_HD bool touches_row(int j, int k) const {
    if (!hull_.spans(1, j) || !hull_.spans(2, k)) return false;
    const unsigned bit = hash(j, k);
    return (rows_[bit / 32] >> (bit % 32) & 1) != 0;
  }
  POISSON_HD bool contains(Int3 at) const {
    return hull_.spans(0, at[0]) && touches_row(at[1], at[2]);
  }

 private:
  static constexpr unsigned words = 32;
  static POISSON_HD unsigned hash(int j, int k) {
    return (static_cast<unsigned>(j) + 97 * static_cast<unsigned>(k)) % (32 * words);
  }

  Box hull_;
  std::array<unsigned, words> rows_{};
};

/// The nodes that a kernel runs on, and who their neighbours are.
struct Domain {
  Layout layout;  ///< Shared by every view that the kernel indexes with `[]` or `beside`.
  Box box;
  /// For each side, the index of the node that follows the last one of `box`: a fixed wall's
  /// node, a mirror image, or the far end of a periodic axis.
  std::array<int, side_count> beyond{};
  /// Nodes on these sides of `box`, or among `irregular`, may carry terms of their own: wall
  /// fluxes, point charges, links to floating electrodes. Other nodes skip the search for them.
  unsigned irregular_sides = 0;
  MarkedNodes irregular;

  /// Every axis wraps round.
  static Domain over(const Layout& layout, const Box& box) {
    return {layout,
            box,
            {box.hi[0] - 1, box.lo[0], box.hi[1] - 1, box.lo[1], box.hi[2] - 1, box.lo[2]},
            0,
            {}};
  }
  static Domain over(const Layout& layout) { return over(layout, layout.box); }
  static Domain list(Index count) { return over(Layout::list(count)); }

  /// A range along y or z, with the neighbours that it has here.
  Domain part(int axis, int from, int to) const {
    Domain some = *this;
    some.box = box.with(axis, from, to);
    if (from > box.lo[axis]) some.beyond[lower_side(axis)] = from - 1;
    if (to < box.hi[axis]) some.beyond[upper_side(axis)] = to;
    return some;
  }
  Domain planes(int from, int to) const { return part(2, from, to); }
  Domain without_marks() const { return {layout, box, beyond, irregular_sides, {}}; }

  /// The sides of `box` that an index touches on one axis.
  POISSON_HD unsigned sides(int axis, int index) const {
    return (index == box.lo[axis] ? side_bit(lower_side(axis)) : 0U) |
           (index == box.hi[axis] - 1 ? side_bit(upper_side(axis)) : 0U);
  }

  /// The change of index from a node to its neighbour towards `side`.
  POISSON_HD int step(int side, int index) const {
    const int axis = axis_of(side);
    if (is_upper(side)) return index == box.hi[axis] - 1 ? beyond[side] - index : 1;
    return index == box.lo[axis] ? beyond[side] - index : -1;
  }
};

/// One node of a running kernel. Only a back end can make one, and a view yields its elements
/// only to the holder of one, so host code cannot touch back-end memory.
class Node {
 public:
  POISSON_HD Int3 at() const { return at_; }
  /// The position in a kernel that runs over a list.
  POISSON_HD int index() const { return at_[0]; }
  /// The sides of the domain's box that this node touches.
  POISSON_HD unsigned sides() const { return sides_; }
  POISSON_HD bool is_irregular() const { return irregular_; }
  /// This node, but indexing the elements that lie some planes below, within the domain.
  POISSON_HD Node lowered(int planes) const {
    return {at_, offset_ + planes * steps_[lower_side(2)], steps_, sides_, irregular_};
  }

 private:
  friend struct BackendAccess;
  template <class T>
  friend class View;

  POISSON_HD Node(Int3 at, Index offset, std::array<Index, side_count> steps, unsigned sides,
                  bool irregular)
      : at_(at), offset_(offset), steps_(steps), sides_(sides), irregular_(irregular) {}

  Int3 at_;
  Index offset_;
  std::array<Index, side_count> steps_;
  unsigned sides_;
  bool irregular_;
};

}  // namespace poisson3d
