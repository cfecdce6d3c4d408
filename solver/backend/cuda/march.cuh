#pragma once

// The arguments of the marching kernel, and what each of its threads works out from them.

#include <climits>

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
  static constexpr double step_bonus = 1 + StepBonus / 100.0;
};

template <class Real>
struct March {
  Pass<Real> pass;
  Layout layout;
  HaloTiles x, y;
  Unfolded z;
  MarchOrder order;

  CheckSlot slot;
};

/// Where a thread's patch lies, and which of its nodes are special. Bit `row * V + column` of a
/// mask stands for one node.
template <class Real, int Rows>
struct Footprint {
  static constexpr int V = Vector<Real>::size;

  int i, j;        ///< Of its first node, in the unfolded grid.
  int row[Rows];   ///< The offsets of the stored rows within a plane.
  bool is_needed;  ///< False past the last node that matters.
  bool is_whole;   ///< Its columns are one aligned vector of each stored row.
  unsigned owned = 0, fixed = 0, charged = 0;
  int first_charge = INT_MAX,
      last_charge = INT_MIN;  ///< The planes between which it holds point charges.

  __device__ Footprint(const March<Real>& m, int tile_x, int tile_y, int lane, int band)
      : i(m.x.start(tile_x) + lane * V), j(m.y.start(tile_y) + band * Rows) {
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

template <class Real, int Depth, class Shape>
March<Real> plan_march(const Context& context, const Domain& domain, const Pass<Real>& pass,
                       const CheckSlot& slot) {
  constexpr int V = Vector<Real>::size;
  // Two blocks that each wrote half of a 32-byte sector would make the cache read it back.
  const auto x =
      HaloTiles::of(Unfolded::of(domain, 0), Shape::lanes * V, round_up(Depth, V), 2 * V);
  const auto y = HaloTiles::of(Unfolded::of(domain, 1), Shape::bands * Shape::rows, Depth, 1);
  const MarchOrder order =
      MarchOrder::of(x.count * y.count, pass.written(domain),
                     context.properties().multiProcessorCount, 2 * Depth + 2, Shape::step_bonus);
  return {pass, domain.layout, x, y, Unfolded::of(domain, 2), order, slot};
}

}  // namespace poisson3d::gpu
