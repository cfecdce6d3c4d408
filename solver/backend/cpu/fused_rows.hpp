#pragma once

// The innermost loops of the tuned Jacobi sweep.

#include <algorithm>

#include "solver/backend/cpu/simd.hpp"
#include "solver/backend/cpu/tiling.hpp"
#include "solver/kernels/jacobi.hpp"

namespace poisson3d::cpu {

/// The elements of a cache line.
template <class Real>
inline constexpr int line = 64 / sizeof(Real);

/// From the rows that one sweep keeps to the next one's. As a constant it lets all sweeps share
/// their pointers, which would not fit the registers otherwise. The odd lines keep the rings in
/// different sets of the first cache.
template <class Real>
inline constexpr Index ring_stride = (largest_cache_bytes / 3 / 4096 * 64 + 21) * line<Real>;

/// One sweep of one row. It reads one element past each end of `centre`.
template <class Real>
struct RowSweep {
  Relaxation<Real> step;
  const Real *centre, *south, *north, *below, *above;
  const Real* source;  ///< Optional.
  Real* out;

  template <bool Dense>
  POISSON_HD Real updated(Index i, Index west, Index east, Real over) const {
    const Real value =
        step.blend(centre[i], centre[west] + centre[east], south[i] + north[i], below[i] + over);
    return Dense ? step.add_source(value, source[i]) : value;
  }

  POISSON_HD void next_row(Index in_pitch, Index source_pitch, Index out_pitch) {
    centre += in_pitch, south += in_pitch, north += in_pitch, below += in_pitch, above += in_pitch;
    if (source != nullptr) source += source_pitch;
    out += out_pitch;
  }

  POISSON_HD void redo(Index i, Index west, Index east) const {
    out[i] = source != nullptr ? updated<true>(i, west, east, above[i])
                               : updated<false>(i, west, east, above[i]);
  }
};

/// Calls `visit(first)` for lines that cover a row of at least one. The last two may overlap.
template <class Real, class Visit>
POISSON_HD void for_each_line(Index width, Visit&& visit) {
  for (Index i = 0; i < width; i += line<Real>) visit(std::min(i, width - line<Real>));
}

/// Runs sweeps of which each writes the next one's `above`, which so stays in a register. All but
/// the first read only rings. The hardware loses track of this many streams, so those in memory
/// are fetched `ahead` elements on.
template <int Count, bool Dense, class Real>
POISSON_HD void sweep_fused(const RowSweep<Real>* sweeps, Index width, Index ahead) {
  std::array<RowSweep<Real>, Count> rows;
  std::copy_n(sweeps, Count, rows.begin());
  POISSON_UNROLL
  for (int s = 2; s < Count; ++s) {
    const Index shift = (s - 1) * ring_stride<Real>;
    rows[s - 1].out = rows[0].out + shift;
    rows[s].centre = rows[1].centre + shift;
    rows[s].south = rows[1].south + shift;
    rows[s].north = rows[1].north + shift;
    rows[s].below = rows[1].below + shift;
  }
  for_each_line<Real>(width, [&](Index first) {
    __builtin_prefetch(rows[0].above + first + ahead, 0, 2);
    __builtin_prefetch(rows[Count - 1].out + first + ahead, 1, 2);
    if (Dense) __builtin_prefetch(rows[0].source + first + ahead, 0, 2);
    POISSON_INDEPENDENT
#pragma GCC unroll 1
    for (Index lane = 0; lane < line<Real>; ++lane) {
      const Index i = first + lane;
      Real value = rows[0].above[i];
      POISSON_UNROLL
      for (int s = 0; s < Count; ++s) {
        value = rows[s].template updated<Dense>(i, i - 1, i + 1, value);
        rows[s].out[i] = value;
      }
    }
  });
}

/// `sweep_fused` for a count of up to `Most`, and for rows of any width.
template <int Most, class Real>
POISSON_HD void sweep_rows(const RowSweep<Real>* sweeps, int count, Index width, Index ahead) {
  if (count == Most && width >= line<Real>) {
    sweeps->source != nullptr ? sweep_fused<Most, true>(sweeps, width, ahead)
                              : sweep_fused<Most, false>(sweeps, width, ahead);
  } else if constexpr (Most > 1) {
    sweep_rows<Most - 1>(sweeps, count, width, ahead);
  } else {
    for (int s = 0; s < count; ++s) {
      for (Index i = 0; i < width; ++i) sweeps[s].redo(i, i - 1, i + 1);
    }
  }
}

/// The largest change of any row so far, kept by lane so that a row needs no reduction.
template <class Real>
class LargestChange {
 public:
  POISSON_HD void add(const Real* before, const Real* after, Index width) {
    std::array<Real, line<Real>> lanes = lanes_;
    const auto take = [&](Index first, Index count) {
#pragma GCC unroll 1
      for (Index lane = 0; lane < count; ++lane)
        lanes[lane] = larger(lanes[lane], magnitude(after[first + lane] - before[first + lane]));
    };
    if (width < line<Real>) {
      take(0, width);
    } else {
      for_each_line<Real>(width, [&](Index first) { take(first, line<Real>); });
    }
    lanes_ = lanes;
  }

  Real value() const { return *std::max_element(lanes_.begin(), lanes_.end()); }

 private:
  std::array<Real, line<Real>> lanes_{};
};

}  // namespace poisson3d::cpu
