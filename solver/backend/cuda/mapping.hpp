#pragma once

// Which thread takes which nodes. Plain functions, so that tests replay them without a GPU.

#include <algorithm>

#include "solver/backend/passes.hpp"

namespace poisson3d::gpu {

/// The generic loop: a block takes a tile of columns, and each thread a few planes of one column.
struct ColumnMapping {
  static constexpr int threads = 256;

  Box box;
  int first_i = 0;     ///< Of the first tile, which is aligned in memory.
  int width_bits = 0;  ///< A tile is 2^width_bits columns wide.
  int planes = 1;
  Int3 tiles{};

  static ColumnMapping of(const Domain& domain, bool whole_columns) {
    ColumnMapping map{domain.box};
    const Box& box = domain.box;
    const int widest_bits = box.extent(1) == 1 ? 8 : box.extent(0) > 192 ? 6 : 5;
    while (map.width_bits < widest_bits && (1 << map.width_bits) < box.extent(0)) ++map.width_bits;
    const int misalignment = (box.lo[0] - domain.layout.box.lo[0]) & 31;
    map.first_i = box.lo[0] - (box.extent(0) > 32 ? misalignment : 0);
    map.tiles[0] = divide_up(box.hi[0] - map.first_i, 1 << map.width_bits);
    map.tiles[1] = divide_up(box.extent(1), threads >> map.width_bits);
    const auto deepest = static_cast<int>(std::max(std::clamp<Index>(box.size() >> 19, 1, 16),
                                                   std::min<Index>(box.size() >> 21, 48)));
    map.planes = whole_columns ? box.extent(2) : deepest;
    map.tiles[2] = divide_up(box.extent(2), map.planes);
    return map;
  }

  Index blocks() const { return Box::of(tiles).size(); }

  /// A thread's nodes: a piece of one column, or nothing.
  POISSON_HD Box column(unsigned block, int thread) const {
    const unsigned row = block / static_cast<unsigned>(tiles[0]);
    const unsigned chunk = row / static_cast<unsigned>(tiles[1]);
    const auto tile_x = static_cast<int>(block - row * static_cast<unsigned>(tiles[0]));
    const auto tile_y = static_cast<int>(row - chunk * static_cast<unsigned>(tiles[1]));
    const int i = first_i + (tile_x << width_bits) + (thread & ((1 << width_bits) - 1));
    const int j = box.lo[1] + tile_y * (threads >> width_bits) + (thread >> width_bits);
    const int k = box.lo[2] + static_cast<int>(chunk) * planes;
    const bool inside = box.spans(0, i) && box.spans(1, j);
    return {{i, j, k}, {i + 1, j + 1, inside ? smaller(k + planes, box.hi[2]) : k}};
  }
};

/// The tuned sweep's overlapping tiles along x or y. A tile needs no halo at a fixed wall.
struct HaloTiles {
  Unfolded axis;
  int width = 0;
  int halo = 0;
  int first = 0;
  int count = 0;

  /// Each tile's own part starts at a multiple of `alignment`, if the step between tiles is one.
  static HaloTiles of(const Unfolded& axis, int width, int halo, int alignment = 1) {
    const int first = axis.fixed_below() ? axis.before - halo % alignment : axis.lo - halo;
    const int end = axis.fixed_above() ? axis.hi + 1 : axis.hi + halo;
    const int count = 1 + divide_up(std::max(end - first - width, 0), width - 2 * halo);
    return {axis, width, halo, first, count};
  }

  POISSON_HD int start(int tile) const { return first + tile * (width - 2 * halo); }

  /// Whether a tile writes an index. Fixed wall nodes are written too, with their own values.
  POISSON_HD bool owns(int tile, int index) const {
    const int from = tile == 0 ? (axis.fixed_below() ? axis.before : axis.lo) : start(tile) + halo;
    const int end = axis.fixed_above() ? axis.hi + 1 : axis.hi;
    return from <= index && index < (tile == count - 1 ? end : start(tile + 1) + halo);
  }

  /// Whether any owned node depends on an index.
  POISSON_HD bool needs(int index) const {
    return (index >= axis.before || !axis.fixed_below()) &&
           index < (axis.fixed_above() ? axis.hi + 1 : axis.hi + halo);
  }
};

/// Which planes of which tiles each block of the tuned sweep takes.
struct MarchOrder {
  int tiles = 0;
  int first = 0;
  int planes = 0;
  int chunk = 0;  ///< Above 0, the planes of the one stretch that each block takes.
  unsigned blocks = 0;
  double time = 0;  ///< In planes.

  /// `slots` blocks run at once, and each stretch costs `overhead` more planes. Blocks that march
  /// in step share their halos in the cache, and are taken to be faster by `step_bonus`. Else the
  /// tiles' columns are laid end to end and cut evenly, which leaves no slot idle.
  static MarchOrder of(int tiles, const Box& box, int slots, int overhead, double step_bonus) {
    const int planes = box.extent(2);
    const Index total = Index{tiles} * planes;
    MarchOrder best{tiles, box.lo[2], planes, 0,
                    static_cast<unsigned>(std::min<Index>(slots, total))};
    best.time = step_bonus * static_cast<double>(divide_up<Index>(total, slots) +
                                                 (divide_up(tiles, slots) + 1) * overhead);
    for (int chunks = 1; chunks <= std::min(planes, 64); ++chunks) {
      const int chunk = divide_up(planes, chunks);
      const Index blocks = Index{tiles} * divide_up(planes, chunk);
      const auto time = static_cast<double>(divide_up<Index>(blocks, slots) * (chunk + overhead));
      if (time >= best.time) continue;
      best.time = time;
      best.chunk = chunk;
      best.blocks = static_cast<unsigned>(blocks);
    }
    return best;
  }

  /// Calls `visit(tile, from, to)`.
  template <class Visit>
  POISSON_HD void for_each_stretch(unsigned block, Visit&& visit) const {
    const Index total = Index{tiles} * planes;
    const Index skipped = Index{block} / tiles * chunk;
    Index at = chunk > 0 ? Index{block} % tiles * planes + skipped : total * block / blocks;
    const Index end =
        chunk > 0 ? at + smaller<Index>(chunk, planes - skipped) : total * (block + 1) / blocks;
    while (at < end) {
      const auto from = static_cast<int>(at % planes);
      const auto count = static_cast<int>(smaller<Index>(planes - from, end - at));
      visit(static_cast<int>(at / planes), first + from, first + from + count);
      at += count;
    }
  }
};

}  // namespace poisson3d::gpu
