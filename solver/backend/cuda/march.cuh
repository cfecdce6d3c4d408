#pragma once

// The arguments of the marching kernel, and what each of its threads works out from them.

#include <climits>
#include <cub/block/block_reduce.cuh>

#include "solver/backend/access.hpp"
#include "solver/backend/cuda/mapping.hpp"
#include "solver/backend/cuda/sweep.cuh"

namespace poisson3d::gpu {

/// The tuning of one kernel: threads along x and y, a thread's rows, the planes on their way from
/// memory, and how many percent faster its blocks are when they march in step.
template <int Lanes, int Bands, int Rows, int Ahead, int StepBonus>
struct TileShape {
  static constexpr int lanes = Lanes, bands = Bands, rows = Rows, ahead = Ahead;
  static constexpr int threads = Lanes * Bands;
  static constexpr int vectors = threads * Rows;
  static constexpr double step_bonus = 1 + StepBonus / 100.0;

  /// The place of this thread's first row among a tile's vectors.
  static __device__ unsigned first_vector() {
    return threadIdx.x / Lanes * (Lanes * Rows) + threadIdx.x % Lanes;
  }
};

/// The least of a block's values. The shuffle shows the compiler that all threads get the same one.
template <int Threads>
__device__ int least_in_block(int mine) {
  using Reduce = cub::BlockReduce<int, Threads>;
  __shared__ typename Reduce::TempStorage storage;
  __shared__ int least;
  const int found = Reduce(storage).Reduce(mine, [](int a, int b) { return smaller(a, b); });
  if (threadIdx.x == 0) least = found;
  __syncthreads();
  return __shfl_sync(~0U, least, 0);
}

template <class Real>
struct March {
  Pass<Real> pass;
  Layout layout;
  HaloTiles x, y;
  Unfolded z;
  MarchOrder order;
  CheckSlot slot;
  Box measured;  ///< The nodes whose changes count.
  bool projects = false;
  Box unprojected_rows;
  Tally<1, 1>* projections = nullptr;  ///< For each block, if they are found.

  __device__ Index plane_offset(int k) const {
    return Index{k - layout.box.lo[2]} * static_cast<int>(layout.plane);
  }
};

/// Where a thread's patch lies, and which of its nodes are special. Bit `row * V + column` of a
/// mask stands for one node.
template <class Real, class Shape>
struct Footprint {
  static constexpr int Rows = Shape::rows;
  static constexpr int V = Vector<Real>::size;

  int i, j;        ///< Of its first node, in the unfolded grid.
  int row[Rows];   ///< The offsets of the stored rows within a plane.
  bool is_needed;  ///< False past the last node that matters.
  bool is_whole;   ///< Its columns are one aligned vector of each stored row.
  unsigned owned = 0, fixed = 0, charged = 0;
  unsigned counted = 0;  ///< Those that it owns and that are measured.
  int first_charge = INT_MAX,
      last_charge = INT_MIN;  ///< The planes between which it holds point charges.

  __device__ Footprint(const March<Real>& m, int tile) {
    const int tile_x = tile % m.x.count;
    const int tile_y = tile / m.x.count;
    i = m.x.start(tile_x) + static_cast<int>(threadIdx.x) % Shape::lanes * V;
    j = m.y.start(tile_y) + static_cast<int>(threadIdx.x) / Shape::lanes * Rows;
    is_needed = m.x.needs(i) && m.y.needs(j);
    is_whole = i >= 0 && (m.x.axis.fixed_above() || i + V <= m.x.axis.hi);
#pragma unroll
    for (int r = 0; r < Rows; ++r) row[r] = stored_row(m, r) * static_cast<int>(m.layout.pitch);
    if (!is_needed) return;
#pragma unroll 1
    for (int node = 0; node < Rows * V; ++node) {
      const Int3 at{stored_column(m, node % V), stored_row(m, node / V), -1};
      const unsigned bit = 1U << node;
      if (m.x.owns(tile_x, i + node % V) && m.y.owns(tile_y, j + node / V)) owned |= bit;
      if (!m.x.axis.is_free(at[0]) || !m.y.axis.is_free(at[1])) fixed |= bit;
      if (m.measured.spans(0, at[0]) && m.measured.spans(1, at[1])) counted |= owned & bit;
    }
    find_charges(m);
  }

  __device__ int stored_column(const March<Real>& m, int c) const { return m.x.axis.fold(i + c); }
  __device__ int stored_row(const March<Real>& m, int r) const { return m.y.axis.fold(j + r); }

  __device__ void find_charges(const March<Real>& m) {
    int column[V];
#pragma unroll
    for (int c = 0; c < V; ++c) column[c] = stored_column(m, c);
    for (int p = 0; p < m.pass.load.points.size(); ++p) {
      const Int3 at = m.pass.load.points.entries.item(BackendAccess::any_node(), p).at;
      unsigned columns = 0;
#pragma unroll
      for (int c = 0; c < V; ++c) columns |= column[c] == at[0] ? 1U << c : 0U;
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        if (columns == 0 || row[r] != at[1] * m.layout.pitch) continue;
        if (charged == 0) first_charge = at[2];  // The list is sorted by plane.
        last_charge = at[2];
        charged |= columns << (r * V);
      }
    }
  }
};

/// A tile stores whole 32-byte sectors, or the cache would read back what is stored. A halo of half
/// a sector needs fewer tiles, but splits the sectors that they load.
template <class Real, int Depth, class Shape>
March<Real> plan_march(const Context& context, const Domain& domain, const Pass<Real>& pass,
                       const MarchFigures& figures, bool splits_sectors = false) {
  constexpr int V = Vector<Real>::size;
  const auto x = HaloTiles::of(Unfolded::of(domain, 0), Shape::lanes * V,
                               round_up(Depth, splits_sectors ? V : 2 * V), 2 * V);
  const auto y = HaloTiles::of(Unfolded::of(domain, 1), Shape::bands * Shape::rows, Depth);
  const MarchOrder order =
      MarchOrder::of(x.count * y.count, pass.written(domain),
                     context.properties().multiProcessorCount, 2 * Depth + 2, Shape::step_bonus);
  return {pass,
          domain.layout,
          x,
          y,
          Unfolded::of(domain, 2),
          order,
          figures.slot,
          figures.measured,
          figures.projects_outside.has_value(),
          figures.projects_outside.value_or(Box{})};
}

}  // namespace poisson3d::gpu
