// The tuned Jacobi loop. A thread takes a band of whole rows and marches along z, keeping two
// planes of each sweep in flight in its cache, so a pass reads and writes memory once.

#include <algorithm>
#include <memory>
#include <vector>

#include "solver/backend/access.hpp"
#include "solver/backend/cpu/fused_rows.hpp"
#include "solver/backend/cpu/operations.hpp"
#include "solver/backend/cpu/row_projections.hpp"
#include "solver/backend/cpu/tiling.hpp"
#include "solver/backend/passes.hpp"
#include "solver/core/interruption.hpp"

namespace poisson3d::cpu {
namespace {

constexpr int rows_ahead = 2;
constexpr int guard = 16;

/// One pass over one tile.
template <class Real>
class TileSweep {
 public:
  TileSweep(const Domain& domain, const Pass<Real>& pass, const Tiling& tiling, const Box& tile,
            Real* scratch, RowProjections* projections)
      : domain_(domain),
        pass_(pass),
        tiling_{tiling.depth, tile.extent(1), tile.extent(2), tiling.pitch},
        tile_(tile),
        axes_{Unfolded::of(domain, 0), Unfolded::of(domain, 1), Unfolded::of(domain, 2)},
        scratch_(scratch),
        projections_(projections) {}

  Real run(bool measure) {
    const int halo = pass_.depth - 1;
    for (int stage = 0; stage <= halo; ++stage) sweeps_[stage].step = pass_.steps[stage];
    for (int front = tile_.lo[2] - halo; front < tile_.hi[2] + halo; ++front) {
      for (int lag = -1; lag <= pass_.depth; ++lag) planes_[lag + 1] = plane_at(front - lag);
      const int ready = std::min((front - tile_.lo[2] + halo) / 2, halo) + 1;
      for (int j = tile_.lo[1] - halo; j < tile_.hi[1] + halo;) {
        const int outside = std::max({tile_.lo[1] - j, j + 1 - tile_.hi[1], 0});
        const int count = ready == pass_.depth ? count_alike(j) : 1;
        if (axes_[1].is_free(axes_[1].fold(j)))
          sweep_band(j, count, std::min(ready, pass_.depth - outside), measure);
        slot_ = wrapped(slot_ + count);
        j += count;
      }
    }
    return change_.value();
  }

 private:
  /// A plane of the unfolded grid.
  struct Plane {
    int stored = 0;
    bool is_free = false;
    Index offset = 0;
  };

  Plane plane_at(int k) const {
    const int stored = axes_[2].fold(k);
    return {stored, axes_[2].is_free(stored), domain_.layout.offset({0, 0, stored})};
  }

  int wrapped(int slot) const {
    const int count = tiling_.ring_rows();
    return slot < 0 ? slot + count : slot >= count ? slot - count : slot;
  }

  /// How many rows from j on need only the stencil, and lie one after another in fields and rings.
  int count_alike(int j) const {
    if (j < tile_.lo[1] || j <= axes_[1].lo || !planes_[0].is_free ||
        !planes_[pass_.depth + 1].is_free)
      return 1;
    int end = std::min(tile_.hi[1], axes_[1].hi - 1);
    const int height = tiling_.plane_rows();
    for (const int back : {0, height - 1, height, height + 1, 2 * height})
      end = std::min(end, j + tiling_.ring_rows() - wrapped(slot_ - back));
    int next = j;
    const auto is_plain_row = [&] {
      for (int stage = 0; stage < pass_.depth; ++stage) {
        if (!is_plain(stage, next)) return false;
      }
      return true;
    };
    while (next < end && is_plain_row()) ++next;
    return std::max(next - j, 1);
  }

  bool is_plain(int stage, int stored_j) const {
    const Plane& plane = planes_[stage + 1];
    return plane.is_free && !is_irregular(stored_j, plane.stored);
  }

  /// Whether a sweep can join the one before it: both are plain, and it reads no fixed wall.
  bool can_fuse(int stage, const std::array<int, 3>& rows) const {
    return is_plain(stage - 1, rows[1]) && is_plain(stage, rows[1]) && planes_[stage + 2].is_free &&
           axes_[1].is_free(rows[0]) && axes_[1].is_free(rows[2]);
  }

  /// Takes rows through their first `stages` sweeps, each a plane behind the last. Sweeps that need
  /// only the stencil go in one loop.
  void sweep_band(int j, int count, int stages, bool measure) {
    const std::array<int, 3> rows{axes_[1].fold(j - 1), axes_[1].fold(j), axes_[1].fold(j + 1)};
    for (int first = 0, end = 1; first < stages; first = end++) {
      if (!planes_[first + 1].is_free) continue;
      while (end < stages && can_fuse(end, rows)) ++end;
      for (int stage = first; stage < end; ++stage) aim(stage, rows);
      const bool has_terms =
          !is_plain(first, rows[1]) || (domain_.irregular_sides & axis_bits(0)) != 0;
      for (int row = rows[1]; row < rows[1] + count; ++row) {
        sweep_rows<best_depth>(&sweeps_[first], end - first, axes_[0].hi,
                               rows_ahead * domain_.layout.pitch);
        for (int stage = first; stage < end; ++stage) {
          RowSweep<Real>& sweep = sweeps_[stage];
          mend_ends(sweep);
          if (has_terms) add_irregular(sweep, {0, row, planes_[stage + 1].stored});
          if (measure && stage + 1 == pass_.depth)
            change_.add(sweep.centre, sweep.out, axes_[0].hi);
          if (projections_ != nullptr && stage + 1 == pass_.depth)
            projections_->add(row, planes_[stage + 1].stored, sweep.source, sweep.out);
          const Index pitch = domain_.layout.pitch;
          sweep.next_row(stage > 0 ? tiling_.pitch
                         : pass_.u ? pitch
                                   : 0,
                         pitch, stage + 1 < pass_.depth ? tiling_.pitch : pitch);
        }
      }
    }
  }

  /// Points a sweep at its rows. Fixed walls are read from u, whatever the sweep.
  void aim(int stage, const std::array<int, 3>& rows) {
    const auto ring = [&](int of, int back) {
      return scratch_ + of * ring_stride<Real> + (1 + wrapped(slot_ - back)) * tiling_.pitch;
    };
    const auto input = [&](int dj, int dk) -> const Real* {
      const Plane& plane = planes_[stage + 1 - dk];
      if (stage > 0 && (dk == 0 || plane.is_free) && (dj == 0 || axes_[1].is_free(rows[1 + dj])))
        return ring(stage - 1, (1 - dk) * tiling_.plane_rows() - dj);
      if (!pass_.u) return scratch_;
      return BackendAccess::data(pass_.u) + plane.offset + rows[1 + dj] * domain_.layout.pitch;
    };
    const Index offset = planes_[stage + 1].offset + rows[1] * domain_.layout.pitch;
    RowSweep<Real>& sweep = sweeps_[stage];
    sweep.centre = input(0, 0);
    sweep.south = input(-1, 0);
    sweep.north = input(1, 0);
    sweep.below = input(0, -1);
    sweep.above = input(0, 1);
    sweep.source = pass_.load.dense ? BackendAccess::data(pass_.load.dense) + offset : nullptr;
    sweep.out =
        stage + 1 == pass_.depth ? BackendAccess::data(pass_.next) + offset : ring(stage, 0);
  }

  /// The loop runs from the start of the stored row, which is aligned, and knows no walls.
  void mend_ends(const RowSweep<Real>& sweep) const {
    const Unfolded& x = axes_[0];
    if (x.fixed_below()) {
      sweep.out[x.before] = sweep.centre[x.before];
    } else {
      sweep.redo(x.lo, x.before, x.fold(x.lo + 1));
    }
    if (x.hi < domain_.layout.box.hi[0]) sweep.out[x.hi] = sweep.centre[x.hi];
    if (!x.fixed_above()) sweep.redo(x.hi - 1, x.fold(x.hi - 2), x.after);
  }

  bool is_on_wall(int j, int k) const {
    return ((domain_.sides(1, j) | domain_.sides(2, k)) & domain_.irregular_sides) != 0;
  }
  /// Whether any but the ends of a row may have terms of their own.
  bool is_irregular(int j, int k) const {
    return (domain_.irregular_sides != 0 && is_on_wall(j, k)) ||
           domain_.irregular.touches_row(j, k);
  }

  void add_irregular(const RowSweep<Real>& sweep, Int3 at) const {
    const bool whole = is_irregular(at[1], at[2]);

    const bool on_wall = is_on_wall(at[1], at[2]);
    const Unfolded& x = axes_[0];
    for (int i = x.lo; i < x.hi; i += whole ? 1 : std::max(x.hi - 1 - x.lo, 1)) {
      if (!on_wall && !domain_.irregular.hull().spans(0, i) && domain_.sides(0, i) == 0) continue;
      sweep.out[i] = sweep.step.add_irregular(pass_.load, pass_.walls, BackendAccess::any_node(),
                                              {i, at[1], at[2]}, sweep.out[i], sweep.centre[i]);
    }
  }

  const Domain& domain_;
  const Pass<Real>& pass_;
  Tiling tiling_;  ///< Of this tile, which may be smaller than the others.
  Box tile_;
  std::array<Unfolded, 3> axes_;
  Real* scratch_;
  RowProjections* projections_;                 ///< Optional.
  int slot_ = 0;                                ///< Of the rings, that the present row goes to.
  std::array<Plane, best_depth + 2> planes_{};  ///< From the one above the front, down.
  std::array<RowSweep<Real>, best_depth> sweeps_{};
  LargestChange<Real> change_;
};

template <class Real>
POISSON_VECTORISED Real sweep_tile(const Domain& domain, const Pass<Real>& pass,
                                   const Tiling& tiling, const Box& tile, Real* scratch,
                                   bool measure, RowProjections* projections) {
  return TileSweep<Real>(domain, pass, tiling, tile, scratch, projections).run(measure);
}

/// This thread's planes in flight, aligned to a cache line.
template <class Real>
Real* thread_scratch(const Tiling& tiling) {
  thread_local std::vector<Real> storage;
  // A row of zeros, then a ring for each sweep but the last.
  const Index size = (1 + tiling.ring_rows()) * tiling.pitch +
                     std::max(tiling.depth - 2, 0) * ring_stride<Real> + 3 * guard;
  storage.resize(std::max(storage.size(), static_cast<std::size_t>(size)));
  void* start = storage.data() + guard;
  std::size_t room = 2 * guard * sizeof(Real);
  auto* scratch = static_cast<Real*>(std::align(64, sizeof(Real), start, room));
  std::fill_n(scratch, tiling.pitch, Real{0});
  return scratch;
}

template <class Real>
double sweep_tiles(const Domain& domain, const Pass<Real>& pass, bool measure,
                   RowProjections* projections = nullptr) {
  const Box box = pass.written(domain);
  if (box.empty()) return 0;
  const Tiling tiling = Tiling::of(domain.layout, box, sizeof(Real), pass.depth);
  Real change = 0;
#pragma omp parallel reduction(max : change) if (box.size() >= 8192)
  {
    const FlushSubnormals flush;
    Real* scratch = thread_scratch<Real>(tiling);
#pragma omp for collapse(2) schedule(static) nowait
    for (int k = box.lo[2]; k < box.hi[2]; k += tiling.planes) {
      for (int j = box.lo[1]; j < box.hi[1]; j += tiling.rows) {
        const Box tile = box.with(1, j, j + tiling.rows).with(2, k, k + tiling.planes);
        change = larger(change, sweep_tile(domain, pass, tiling, tile.intersection(box), scratch,
                                           measure, projections));
      }
    }
  }
  return change;
}

template <class Real>
SweepReport sweep_batch(const Domain& domain, const Sweeps<Real>& batch) {
  std::optional<RowProjections> projections;
  if (batch.projects_outside && batch.checks == 0 && RowProjections::pays_for(domain.box))
    projections.emplace(domain.box, *batch.projects_outside);
  int sweeps_left = batch.count;
  SweepReport report = run_passes(
      batch, Tiling::depth_for(domain, sizeof(Real)), [&](const Pass<Real>& pass, bool measure) {
        Interruption::poll();
        sweeps_left -= pass.depth;
        return sweep_tiles(domain, pass, measure,
                           projections && sweeps_left == 0 ? &*projections : nullptr);
      });
  if (projections) report.projection = projections->total();
  return report;
}

}  // namespace

int pass_depth(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) {
  const std::size_t bytes =
      std::holds_alternative<Sweeps<float>>(sweeps) ? sizeof(float) : sizeof(double);
  return Tiling::depth_for(domain, bytes);
}

SweepReport sweep(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) {
  return std::visit([&](const auto& batch) { return sweep_batch(domain, batch); }, sweeps);
}

double run_pass(const Domain& domain, const AnyPrecision<Pass>& pass, bool measure) {
  return std::visit([&](const auto& typed) { return sweep_tiles(domain, typed, measure); }, pass);
}

}  // namespace poisson3d::cpu
