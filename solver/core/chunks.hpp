#pragma once

// Cutting a box into pieces, on the host.

#include <algorithm>
#include <vector>

#include "solver/core/box.hpp"

namespace poisson3d {

/// One of the pieces into which `tiles_of` cuts a box, by its place among them.
inline Box tile_at(const Box& box, Int3 size, Int3 place) {
  Box tile;
  for (int axis = 0; axis < 3; ++axis) {
    tile.lo[axis] = box.lo[axis] + place[axis] * size[axis];
    tile.hi[axis] = tile.lo[axis] + std::min(size[axis], box.hi[axis] - tile.lo[axis]);
  }
  return tile;
}

/// The pieces of a box that are at most `size`, in (z, y, x) order.
inline std::vector<Box> tiles_of(const Box& box, Int3 size) {
  std::vector<Box> tiles;
  Int3 count{};
  for (int axis = 0; axis < 3; ++axis) count[axis] = divide_up(box.extent(axis), size[axis]);
  for_each_node(Box::of(count), [&](Int3 place) { tiles.push_back(tile_at(box, size, place)); });
  return tiles;
}

/// Across its longest axis.
inline std::array<Box, 2> halves_of(const Box& box) {
  const Int3 extents = box.extents();
  const auto axis = static_cast<int>(std::ranges::max_element(extents) - extents.begin());
  const int middle = box.lo[axis] + extents[axis] / 2;
  return {box.with(axis, box.lo[axis], middle), box.with(axis, middle, box.hi[axis])};
}

/// The most nodes that the host holds at once, of a field on its way to or from a back end.
inline constexpr Index chunk_nodes = 1 << 20;

/// Whole planes where they fit a chunk, else whole rows, else parts of a row.
inline std::vector<Box> chunks_of(const Box& box, Index most_nodes = chunk_nodes) {
  if (box.empty()) return {};
  const auto fit = [&](Index each) {
    return static_cast<int>(std::clamp<Index>(most_nodes / each, 1, 1 << 30));
  };
  return tiles_of(box, {fit(1), fit(box.extent(0)), fit(Index{box.extent(0)} * box.extent(1))});
}

}  // namespace poisson3d
