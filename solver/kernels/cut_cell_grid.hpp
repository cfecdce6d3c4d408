#pragma once

// What the kernel that weighs the cut cells is told of them, and of their grid.

#include <cstdint>

#include "solver/core/view.hpp"

namespace poisson3d {

/// The up to 4 x 4 x 4 nodes around a cell, which goes by its lowest node.
POISSON_HD Box patch_within(const Box& room, Int3 cell) {
  return Box{shifted(cell, {-1, -1, -1}), shifted(cell, {3, 3, 3})}.intersection(room);
}

/// A node of an axis, or the one just beyond a wall.
struct PatchNode {
  double coordinate = 0;
  int stored = 0;  ///< The index that holds its value.
  // These are of the link from it upwards. See `Axis`.
  double step = 0;
  double conductance = 0;
  std::array<double, 2> halves{};  ///< The widths that the two ends have in the link.
};

struct CutCellGrid {
  std::array<View<const PatchNode>, 3> axes;  ///< Each is a list from index -1 on.
  Box room;                                   ///< The nodes that patches may hold.
  Int3 cells{};
  std::array<bool, 3> is_flat{};
  bool is_axial = false;
  unsigned fixed_sides = 0;
  Vec3 gap_scale{};  ///< These two are those of `Scales`.
  double leak_scale = 0;
  Layout layout;  ///< The system's.
  /// Whether a periodic z runs on into ghost planes, so that its nodes are stored where they lie.
  bool runs_into_ghosts = false;

  POISSON_HD PatchNode node(const Node& n, int axis, int index) const {
    return axes[axis].item(n, index + 1);
  }
};

/// A cell that a laminate cuts, as this process stores it.
struct PlacedCell {
  Int3 at{};
  int shift = 0;   ///< From its planes to the stored ones, which differ in a periodic z's ghosts.
  int layers = 0;  ///< The place of its `LayerStack` in their list.
  int first_tap = 0;
  std::uint64_t hidden = 0;  ///< A bit for each node of its patch that takes no part.
  bool has_film = false;     ///< See `Laminate::film_strength`.
};

/// For each axis, the permittivities of a cell's four links along it. Bit i of a link's number says
/// that it lies at the upper end of the i-th of `axes_across`.
using CellLinks = std::array<std::array<double, 4>, 3>;

}  // namespace poisson3d
