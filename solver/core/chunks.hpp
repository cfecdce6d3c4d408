#pragma once

// Cutting a box into pieces, on the host.

#include <algorithm>
#include <vector>

#include "solver/core/box.hpp"

namespace poisson3d {

/// The pieces of a box that are at most `size`, in (z, y, x) order.
inline std::vector<Box> tiles_of(const Box& box, Int3 size) {
  std::vector<Box> tiles;
  Int3 count{};
  for (int axis = 0; axis < 3; ++axis) count[axis] = divide_up(box.extent(axis), size[axis]);
  for_each_node(Box::of(count), [&](Int3 place) {
    Box& tile = tiles.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      tile.lo[axis] = box.lo[axis] + place[axis] * size[axis];
      tile.hi[axis] = tile.lo[axis] + std::min(size[axis], box.hi[axis] - tile.lo[axis]);
    }
  });
  return tiles;
}

/// The most nodes that the host holds at once, of a field on its way to or from a back end.
inline constexpr Index chunk_nodes = 1 << 20;

/// Whole planes where they fit a chunk, else whole rows, else parts of a row.
inline std::vector<Box> chunks_of(const Box& box) {
  if (box.empty()) return {};
  const auto fit = [](Index each) {
    return static_cast<int>(std::max<Index>(chunk_nodes / each, 1));
  };
  return tiles_of(box, {fit(1), fit(box.extent(0)), fit(Index{box.extent(0)} * box.extent(1))});
}

}  // namespace poisson3d
