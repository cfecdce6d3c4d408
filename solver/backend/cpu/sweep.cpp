// The tuned Jacobi loop. A thread takes a band of whole rows and marches along z, keeping three
// planes of each sweep in flight in its cache, so a pass reads and writes memory once.

#include <omp.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "solver/backend/access.hpp"
#include "solver/backend/cpu/operations.hpp"
#include "solver/backend/cpu/simd.hpp"
#include "solver/backend/passes.hpp"

namespace poisson3d::cpu {
namespace {

/// A thread's planes in flight should fit a core's second-level cache.
constexpr Index cache_bytes = 640 << 10;
constexpr int narrowest_band = 12;
constexpr int best_depth = 4;
constexpr int guard = 16;

struct Tiling {
  int depth = 1;
  int rows = 1;
  int planes = 1;
  Index pitch = 0;  ///< Of the rows in flight.

  Index ring_rows() const { return rows + 2 * (depth - 1); }
  /// A row of zeros, then three planes for each sweep but the last.
  Index scratch() const { return (1 + 3 * (depth - 1) * ring_rows()) * pitch + 3 * guard; }
};

/// The rows of a band whose planes in flight fit the cache.
Index band_rows(const Layout& layout, std::size_t element_bytes, int depth) {
  const Index row_bytes = round_up<Index>(layout.pitch, guard) * static_cast<Index>(element_bytes);
  return cache_bytes / row_bytes / (Index{3} * depth) - Index{2} * (depth - 1);
}

Tiling choose_tiling(const Layout& layout, const Box& box, std::size_t element_bytes, int depth) {
  Tiling tiling{depth, 1, 1, round_up<Index>(layout.pitch, guard)};
  const int threads = omp_get_max_threads();
  const auto widest =
      static_cast<int>(std::max<Index>(band_rows(layout, element_bytes, depth), narrowest_band));
  int bands = divide_up(box.extent(1), widest);
  int chunks = threads / std::gcd(threads, bands);
  if (box.extent(2) < 4 * tiling.depth * chunks) {
    chunks = std::clamp(box.extent(2) / (2 * tiling.depth), 1, threads);
    bands = round_up(bands, divide_up(threads, chunks));
  }
  tiling.rows = divide_up(box.extent(1), bands);
  tiling.planes = divide_up(box.extent(2), chunks);
  return tiling;
}

/// A row and its four neighbours in y and z.
template <class Real>
using Rows = std::array<const Real*, 5>;

/// One pass over one tile.
template <class Real>
class TileSweep {
 public:
  TileSweep(const Domain& domain, const Pass<Real>& pass, const Tiling& tiling, const Box& tile,
            Real* scratch)
      : domain_(domain),
        pass_(pass),
        tiling_(tiling),
        tile_(tile),
        axes_{Unfolded::of(domain, 0), Unfolded::of(domain, 1), Unfolded::of(domain, 2)},
        scratch_(scratch) {}

  Real run(bool measure) {
    const int depth = pass_.depth;
    for (int front = tile_.lo[2] - depth + 1; front < tile_.hi[2] + depth - 1; ++front) {
      for (int stage = 1; stage <= depth; ++stage) find_planes(stage, front - (stage - 1));
      // A row passes through all sweeps at once, so memory is read and written at an even pace.
      for (int j = tile_.lo[1] - depth + 1; j < tile_.hi[1] + depth - 1; ++j) {
        const int stored_j = axes_[1].fold(j);
        if (!axes_[1].is_free(stored_j)) continue;
        for (int stage = 1; stage <= depth; ++stage) {
          const int k = front - (stage - 1);
          const int halo = depth - stage;
          if (k < tile_.lo[2] - halo || j < tile_.lo[1] - halo || j >= tile_.hi[1] + halo) break;
          if (axes_[2].is_free(planes_[stage - 1].stored_k))
            sweep_row(stage, j, k, stored_j, measure && halo == 0);
        }
      }
    }
    return change_;
  }

 private:
  /// Row (j, k) of the unfolded grid after `stage` sweeps.
  const Real* row(int stage, int j, int k) const {
    const Int3 at{0, axes_[1].fold(j), axes_[2].fold(k)};
    if (stage > 0 && axes_[1].is_free(at[1]) && axes_[2].is_free(at[2])) return ring(stage, j, k);
    return pass_.u ? BackendAccess::data(pass_.u) + domain_.layout.offset(at) : scratch_;
  }

  Real* ring(int stage, int j, int k) const {
    const Index plane = 3 * (stage - 1) + (k + 3 * deepest_pass) % 3;
    const Index row = j - (tile_.lo[1] - (tiling_.depth - 1));
    return scratch_ + (1 + plane * tiling_.ring_rows() + row) * tiling_.pitch;
  }

  struct Strided {
    const Real* first = nullptr;
    Index pitch = 0;

    const Real* operator[](int index) const { return first + index * pitch; }
  };

  /// What a sweep reads and writes in plane k, for all rows that lie beside no wall.
  struct Planes {
    int stored_k = 0;
    std::array<Strided, 3> in{};  ///< The plane, and those below and above it.
    Real* out = nullptr;          ///< Its first row, in a ring.
  };

  void find_planes(int stage, int k) {
    const auto strided = [&](int plane) -> Strided {
      const int stored = axes_[2].fold(plane);
      if (stage > 1 && axes_[2].is_free(stored))
        return {ring(stage - 1, tile_.lo[1], plane), tiling_.pitch};
      if (!pass_.u) return {scratch_, 0};
      return {BackendAccess::data(pass_.u) + domain_.layout.offset({0, tile_.lo[1], stored}),
              domain_.layout.pitch};
    };
    if (k < tile_.lo[2] - (pass_.depth - stage)) return;
    planes_[stage - 1] = {axes_[2].fold(k),
                          {strided(k), strided(k - 1), strided(k + 1)},
                          stage < pass_.depth ? ring(stage, tile_.lo[1], k) : nullptr};
  }

  Rows<Real> rows_around(int stage, int j, int k) const {
    if (j <= axes_[1].lo || j >= axes_[1].hi - 1) {
      return {row(stage - 1, j, k), row(stage - 1, j - 1, k), row(stage - 1, j + 1, k),
              row(stage - 1, j, k - 1), row(stage - 1, j, k + 1)};
    }
    const auto& [centre, below, above] = planes_[stage - 1].in;
    const int index = j - tile_.lo[1];
    return {centre[index], centre[index - 1], centre[index + 1], below[index], above[index]};
  }

  void sweep_row(int stage, int j, int k, int stored_j, bool measure) {
    const Planes& planes = planes_[stage - 1];
    const Int3 at{0, stored_j, planes.stored_k};
    const Index offset = domain_.layout.offset(at);
    const Rows<Real> in = rows_around(stage, j, k);

    const Real* source =
        pass_.load.dense ? BackendAccess::data(pass_.load.dense) + offset : nullptr;
    Real* out = stage == pass_.depth ? BackendAccess::data(pass_.next) + offset
                                     : planes.out + (j - tile_.lo[1]) * tiling_.pitch;
    const Relaxation<Real> step = pass_.steps[stage - 1];
    const auto blend = [&](int i, int west, int east) {
      return step.blend(in[0][i], in[0][west] + in[0][east], in[1][i] + in[2][i],
                        in[3][i] + in[4][i]);
    };
    const auto update = [&](int i, int west, int east) {
      return source != nullptr ? step.add_source(blend(i, west, east), source[i])
                               : blend(i, west, east);
    };
    // The loop runs over the whole stored row, which is aligned; its two ends are mended after.
    const int width = domain_.layout.box.extent(0);
    if (source == nullptr) {
      POISSON_INDEPENDENT
      for (int i = 0; i < width; ++i) out[i] = blend(i, i - 1, i + 1);
    } else {
      POISSON_INDEPENDENT
      for (int i = 0; i < width; ++i) out[i] = step.add_source(blend(i, i - 1, i + 1), source[i]);
    }
    const Unfolded& x = axes_[0];
    if (x.fixed_below()) {
      out[x.before] = in[0][x.before];
    } else {
      out[x.lo] = update(x.lo, x.before, x.fold(x.lo + 1));
    }
    if (x.hi < width) out[x.hi] = in[0][x.hi];
    if (!x.fixed_above()) out[x.hi - 1] = update(x.hi - 1, x.fold(x.hi - 2), x.after);
    add_irregular(step, at, in[0], out);
    if (measure) measure_row(in[0], out);
  }

  void add_irregular(const Relaxation<Real>& step, Int3 at, const Real* centre, Real* out) const {
    const Box& special = domain_.irregular.hull();
    const bool on_wall =
        ((domain_.sides(1, at[1]) | domain_.sides(2, at[2])) & domain_.irregular_sides) != 0;
    const bool whole = on_wall || domain_.irregular.touches_row(at[1], at[2]);
    if (!whole && (domain_.irregular_sides & axis_bits(0)) == 0) return;
    const Unfolded& x = axes_[0];
    for (int i = x.lo; i < x.hi; i += whole ? 1 : std::max(x.hi - 1 - x.lo, 1)) {
      if (!on_wall && !special.spans(0, i) && domain_.sides(0, i) == 0) continue;
      out[i] = step.add_irregular(pass_.load, pass_.walls, BackendAccess::any_node(),
                                  {i, at[1], at[2]}, out[i], centre[i]);
    }
  }

  void measure_row(const Real* before, const Real* after) {
    Real change = change_;
#pragma omp simd reduction(max : change)
    for (int i = axes_[0].lo; i < axes_[0].hi; ++i) {
      change = larger(change, magnitude(after[i] - before[i]));
    }
    change_ = change;
  }

  const Domain& domain_;
  const Pass<Real>& pass_;
  const Tiling& tiling_;
  Box tile_;
  std::array<Unfolded, 3> axes_;
  Real* scratch_;
  std::array<Planes, deepest_pass> planes_{};
  Real change_ = 0;
};

template <class Real>
POISSON_VECTORISED Real sweep_tile(const Domain& domain, const Pass<Real>& pass,
                                   const Tiling& tiling, const Box& tile, Real* scratch,
                                   bool measure) {
  return TileSweep<Real>(domain, pass, tiling, tile, scratch).run(measure);
}

/// This thread's planes in flight, aligned to a cache line.
template <class Real>
Real* thread_scratch(const Tiling& tiling) {
  thread_local std::vector<Real> storage;
  storage.resize(std::max(storage.size(), static_cast<std::size_t>(tiling.scratch())));
  void* start = storage.data() + guard;
  std::size_t room = 2 * guard * sizeof(Real);
  auto* scratch = static_cast<Real*>(std::align(64, sizeof(Real), start, room));
  std::fill_n(scratch, tiling.pitch, Real{0});
  return scratch;
}

template <class Real>
double sweep_tiles(const Domain& domain, const Pass<Real>& pass, bool measure) {
  const Box box = pass.written(domain);
  if (box.empty()) return 0;
  const Tiling tiling = choose_tiling(domain.layout, box, sizeof(Real), pass.depth);
  Real change = 0;
#pragma omp parallel reduction(max : change) if (box.size() >= 8192)
  {
    const FlushSubnormals flush;
    Real* scratch = thread_scratch<Real>(tiling);
#pragma omp for collapse(2) schedule(static) nowait
    for (int k = box.lo[2]; k < box.hi[2]; k += tiling.planes) {
      for (int j = box.lo[1]; j < box.hi[1]; j += tiling.rows) {
        const Box tile = box.with(1, j, j + tiling.rows).with(2, k, k + tiling.planes);
        change = larger(change,
                        sweep_tile(domain, pass, tiling, tile.intersection(box), scratch, measure));
      }
    }
  }
  return change;
}

}  // namespace

int pass_depth(const Domain& domain, const AnyPrecision<Sweeps>& sweeps) {
  const std::size_t bytes =
      std::holds_alternative<Sweeps<float>>(sweeps) ? sizeof(float) : sizeof(double);
  // Two fields that fit the threads' caches gain nothing from depth, and lose its halos.
  if (2 * domain.box.size() * static_cast<Index>(bytes) <= cache_bytes * omp_get_max_threads())
    return 1;
  int depth = best_depth;
  while (depth > 1 && band_rows(domain.layout, bytes, depth) < narrowest_band + 2 * (depth - 1))
    --depth;
  return depth;
}

double run_pass(const Domain& domain, const AnyPrecision<Pass>& pass, bool measure) {
  return std::visit([&](const auto& typed) { return sweep_tiles(domain, typed, measure); }, pass);
}

}  // namespace poisson3d::cpu
