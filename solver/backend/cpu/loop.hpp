#pragma once

// The generic loop: OpenMP over tiles, and vector instructions along each row.

#include <algorithm>
#include <vector>

#include "solver/backend/access.hpp"
#include "solver/backend/cpu/operations.hpp"
#include "solver/backend/cpu/simd.hpp"
#include "solver/core/chunks.hpp"
#include "solver/kernels/traits.hpp"

namespace poisson3d::cpu {

/// Smaller domains are not worth waking the threads.
inline constexpr Index fewest_parallel_nodes = 4096;

/// Running tallies for each position in a stretch of a row, so that no iteration needs another's.
template <class Result>
struct Lanes {
  static constexpr int width = 128;
  alignas(64) std::array<std::array<double, width>, Result::sums> sum{};
  alignas(64) std::array<std::array<double, width>, Result::maxima> max{};

  template <class K>
  POISSON_HD void run(const K& kernel, const Node& n, int lane) {
    const Result tally = kernel(n);
    for (int t = 0; t < Result::sums; ++t) sum[t][lane] += tally.sum[t];
    for (int t = 0; t < Result::maxima; ++t) max[t][lane] = larger(max[t][lane], tally.max[t]);
  }

  Totals totals() const {
    Totals all;
    for (int lane = 0; lane < width; ++lane) {
      for (int t = 0; t < Result::sums; ++t) all.sum[t] += sum[t][lane];
      for (int t = 0; t < Result::maxima; ++t) all.max[t] = larger(all.max[t], max[t][lane]);
    }
    return all;
  }
};

template <>
struct Lanes<void> {
  static constexpr int width = 1 << 20;

  template <class K>
  POISSON_HD void run(const K& kernel, const Node& n, int /*lane*/) {
    kernel(n);
  }
  static Totals totals() { return {}; }
};

/// The nodes of a row that are regular and have both x neighbours next to them.
inline std::array<int, 2> inner_range(const Domain& domain, const Box& tile, int j, int k) {
  const unsigned sides = domain.sides(1, j) | domain.sides(2, k);
  if ((sides & domain.irregular_sides) != 0 || domain.irregular.touches_row(j, k)) {
    return {tile.hi[0], tile.hi[0]};
  }
  return {std::max(tile.lo[0], domain.box.lo[0] + 1), std::min(tile.hi[0], domain.box.hi[0] - 1)};
}

/// Runs `count` inner nodes from `first` on. Each side of a test of an option gets its own loop, in
/// which the compiler knows the answer.
template <std::size_t Option = 0, class K, class Tallies>
POISSON_HD void run_stretch(const K& kernel, const Node& first, int count, Tallies& lanes) {
  if constexpr (!vectorises || Option == std::tuple_size_v<decltype(options_of(kernel))>) {
    POISSON_INDEPENDENT
    for (int lane = 0; lane < count; ++lane) {
      lanes.run(kernel, BackendAccess::inner_node(first, lane), lane);
    }
  } else if (options_of(kernel)[Option]) {  // NOLINT(bugprone-branch-clone)
    run_stretch<Option + 1>(kernel, first, count, lanes);
  } else {
    run_stretch<Option + 1>(kernel, first, count, lanes);
  }
}

/// The arguments are copies, so that the compiler knows that no store changes them.
template <class K>
POISSON_VECTORISED Totals run_tile(const Domain domain, const K kernel, const Box tile) {
  using Tallies = Lanes<TallyOf<K>>;
  Tallies lanes;
  for (int plane = 0; plane < tile.extent(2); ++plane) {
    const int k = z_order_of<K> < 0 ? tile.hi[2] - 1 - plane : tile.lo[2] + plane;
    for (int j = tile.lo[1]; j < tile.hi[1]; ++j) {
      const auto [from, to] = inner_range(domain, tile, j, k);
      for (int i = tile.lo[0]; i < tile.hi[0];) {
        const Node first = BackendAccess::node(domain, {i, j, k});
        if (i < from || i >= to) {
          lanes.run(kernel, first, 0);
          ++i;
          continue;
        }
        const int count = std::min(to - i, Tallies::width);
        run_stretch(kernel, first, count, lanes);
        i += count;
      }
    }
  }
  return lanes.totals();
}

template <class K>
requires is_scalar<K>
__attribute__((flatten)) Totals run_tile(const Domain domain, const K kernel, const Box tile) {
  Lanes<TallyOf<K>> lanes;
  for_each_node(tile, [&](Int3 at) { lanes.run(kernel, BackendAccess::node(domain, at), 0); });
  return lanes.totals();
}

/// The tiles depend on the box alone, so sums do not depend on the number of threads.
template <class K>
Totals run_kernel(const Domain& domain, const K& kernel) {
  const Box& box = domain.box;
  const int planes = std::clamp(box.extent(2) / 16, 1, 8);
  const Int3 size = z_order_of<K> == 0 ? Int3{2048, 32, planes} : Int3{2048, 8, box.extent(2)};
  const Box tiles = Box::of({divide_up(box.extent(0), size[0]), divide_up(box.extent(1), size[1]),
                             divide_up(box.extent(2), size[2])});
  std::vector<Totals> parts(static_cast<std::size_t>(tiles.size()));
#pragma omp parallel if (box.size() >= fewest_parallel_nodes)
  {
    const FlushSubnormals flush;
#pragma omp for schedule(static) nowait
    for (Index t = 0; t < tiles.size(); ++t) {
      parts[static_cast<std::size_t>(t)] =
          run_tile(domain, kernel, tile_at(box, size, tiles.node(t)));
    }
  }
  Totals totals;
  for (const Totals& part : parts) totals.merge(part);
  return totals;
}

template <class Family>
Totals run_family(const Domain& domain, const Family& family) {
  return std::visit([&](const auto& kernel) { return run_kernel(domain, kernel); }, family);
}

}  // namespace poisson3d::cpu
