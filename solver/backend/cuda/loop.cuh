#pragma once

// The generic loop. Tallies are reduced in two fixed stages, so sums are the same on every run.

#include <cub/block/block_reduce.cuh>
#include <optional>

#include "solver/backend/access.hpp"
#include "solver/backend/cuda/context.cuh"
#include "solver/backend/cuda/mapping.hpp"
#include "solver/kernels/cut_cells.hpp"
#include "solver/kernels/cycle.hpp"
#include "solver/kernels/krylov.hpp"
#include "solver/kernels/traits.hpp"

namespace poisson3d::gpu {

template <int Threads, class Result>
__device__ Result merge_block(const Result& mine) {
  using Reduce = cub::BlockReduce<Result, Threads>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(mine, [](Result a, const Result& b) {
    a.merge(b);
    return a;
  });
}

template <class K, class Visit>
__device__ __forceinline__ void for_each_own_node(const Domain& domain, const ColumnMapping& map,
                                                  Visit&& visit) {
  const Box column = map.column(blockIdx.x, static_cast<int>(threadIdx.x));
  constexpr int direction = z_order_of<K> < 0 ? -1 : 1;
  const int i = column.lo[0];
  const int j = column.lo[1];
  const Box& hull = domain.irregular.hull();
  const bool is_plain = ((domain.sides(0, i) | domain.sides(1, j)) & domain.irregular_sides) == 0 &&
                        !(hull.spans(0, i) && hull.spans(1, j) && hull.lo[2] < column.hi[2] &&
                          column.lo[2] < hull.hi[2]) &&
                        domain.layout.plane <= std::numeric_limits<int>::max();
  const int from = larger(column.lo[2], domain.box.lo[2] + 1);
  const int to = is_plain ? smaller(column.hi[2], domain.box.hi[2] - 1) : from;
  for (int k = direction > 0 ? column.lo[2] : column.hi[2] - 1; column.spans(2, k);) {
    const Node first = BackendAccess::node(domain, {i, j, k});
    if (k < from || k >= to) {
      visit(first);
      k += direction;
      continue;
    }
#pragma unroll 1
    for (int step = 0; step < to - from; ++step) {
      visit(BackendAccess::column_node(first, direction * step,
                                       static_cast<int>(domain.layout.plane)));
    }
    k += direction * (to - from);
  }
}

template <class K>
__global__ void __launch_bounds__(ColumnMapping::threads, 4)
    run_columns(const __grid_constant__ Domain domain, const __grid_constant__ ColumnMapping map,
                const __grid_constant__ K kernel, TallyOf<K>* parts) {
  if constexpr (tallies<K>) {
    TallyOf<K> mine;
    for_each_own_node<K>(domain, map, [&](const Node& n) { mine.merge(kernel(n)); });
    const TallyOf<K> block = merge_block<ColumnMapping::threads>(mine);
    if (threadIdx.x == 0) parts[blockIdx.x] = block;
  } else {
    for_each_own_node<K>(domain, map, kernel);
  }
}

inline constexpr int merge_threads = 1024;

template <class Result>
__global__ void __launch_bounds__(merge_threads)
    merge_parts(const Result* __restrict__ parts, unsigned count, Result* total) {
  Result mine;
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < count; i += merge_threads) mine.merge(parts[i]);
  const Result all = merge_block<merge_threads>(mine);
  if (threadIdx.x == 0) *total = all;
}

/// Waits for the blocks' tallies, and merges them.
template <class Result>
Totals merged(Context& context, const Result* parts, unsigned count) {
  merge_parts<<<1, merge_threads, 0, context.stream()>>>(parts, count, context.mailbox<Result>());
  check(cudaGetLastError(), "launching a reduction");
  context.synchronize();
  Totals totals;
  totals.merge(*context.mailbox<Result>());
  return totals;
}

/// The kernels that have a tuned loop; nothing, where that does not suit the domain.
template <class K>
std::optional<Totals> run_tuned(Context& /*context*/, const Domain& /*domain*/,
                                const K& /*kernel*/) {
  return std::nullopt;
}
std::optional<Totals> run_tuned(Context&, const Domain&, const Smooth<float>&);
std::optional<Totals> run_tuned(Context&, const Domain&, const Untallied<Smooth<float>>&);
std::optional<Totals> run_tuned(Context&, const Domain&, const SmoothZero<float>&);
std::optional<Totals> run_tuned(Context&, const Domain&, const Defect<PackedOperator, float>&);
std::optional<Totals> run_tuned(Context&, const Domain&, const FindTapFlows<float>&);
std::optional<Totals> run_tuned(Context&, const Domain&, const FindTapFlows<double>&);
std::optional<Totals> run_tuned(Context&, const Domain&,
                                const Curvature<UniformOperator, double, float>&);
std::optional<Totals> run_tuned(Context&, const Domain&,
                                const Advance<UniformOperator, double, float>&);

template <class K>
Totals run_kernel(Context& context, const Domain& domain, const K& kernel) {
  if (const std::optional<Totals> totals = run_tuned(context, domain, kernel)) return *totals;
  using Result = TallyOf<K>;
  const ColumnMapping map = ColumnMapping::of(domain, z_order_of<K> != 0);
  const auto blocks = static_cast<unsigned>(map.blocks());
  Result* parts = nullptr;
  if constexpr (tallies<K>) parts = static_cast<Result*>(context.scratch(blocks * sizeof(Result)));
  run_columns<<<blocks, ColumnMapping::threads, 0, context.stream()>>>(domain, map, kernel, parts);
  check(cudaGetLastError(), "launching a kernel");
  if constexpr (tallies<K>) {
    return merged(context, parts, blocks);
  } else {
    return {};
  }
}

template <class Family>
Totals run_family(Context& context, const Domain& domain, const Family& family) {
  return std::visit([&](const auto& kernel) { return run_kernel(context, domain, kernel); },
                    family);
}

}  // namespace poisson3d::gpu
