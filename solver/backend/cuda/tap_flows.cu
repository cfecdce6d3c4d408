// `FindTapFlows`, with a cell's taps shared among several threads. Each keeps its own in registers,
// whereas the generic loop reads all of them from memory twice.

#include "solver/backend/cuda/loop.cuh"

namespace poisson3d::gpu {
namespace {

/// A warp takes the same taps of neighbouring cells, since those lie side by side.
constexpr int cells_in_a_block = 32;
/// The threads of one cell. Each also takes one of its corners.
constexpr int parts = 8;
constexpr int taps_in_a_part = CutCell::most_taps / parts;

template <std::size_t Terms>
using PartialSums = double[Terms][parts][cells_in_a_block];

template <std::size_t Terms>
__device__ void share(const std::array<double, Terms>& mine, PartialSums<Terms>& all) {
#pragma unroll
  for (std::size_t k = 0; k < Terms; ++k) all[k][threadIdx.y][threadIdx.x] = mine[k];
}

template <std::size_t Terms>
__device__ std::array<double, Terms> added_up(const PartialSums<Terms>& all) {
  std::array<double, Terms> sums{};
#pragma unroll
  for (std::size_t k = 0; k < Terms; ++k) {
#pragma unroll
    for (int part = 0; part < parts; ++part) sums[k] += all[k][part][threadIdx.x];
  }
  return sums;
}

template <class Value>
__global__ void __launch_bounds__(cells_in_a_block* parts, 2)
    find_tap_flows(const __grid_constant__ FindTapFlows<Value> kernel, int first, int end) {
  __shared__ PartialSums<Tap::terms> y_parts;
  __shared__ PartialSums<CutCell::terms> q_parts;
  __shared__ PartialSums<1> total_parts;
  __shared__ double flows[CutCell::most_taps][cells_in_a_block];

  const Node n = BackendAccess::any_node();
  const auto lane = static_cast<int>(threadIdx.x);
  const auto part = static_cast<int>(threadIdx.y);
  // Threads past the end work the last cell out again, and store nothing.
  const int number = first + static_cast<int>(blockIdx.x) * cells_in_a_block + lane;
  const CutCell& stored = BackendAccess::data(kernel.cells)[smaller(number, end - 1)];
  const CutCell cell{stored.first_tap, stored.taps, stored.stride, stored.reference};
  const CutCell::Corner corner = stored.corners[part];
  const auto tap_at = [&](int tap) { return kernel.taps.item(n, cell.place_of(tap)); };
  const auto own_tap = [&](int i) { return part + i * parts; };

  // The reference has no weights, so it stands in for the taps that a small patch lacks.
  std::array<Tap, taps_in_a_part> taps;
#pragma unroll
  for (int i = 0; i < taps_in_a_part; ++i)
    taps[i] = tap_at(own_tap(i) < cell.taps ? own_tap(i) : cell.reference);
  const double level = kernel.u.item(n, tap_at(cell.reference).offset);
  std::array<double, CutCell::terms> q{};
  kernel.add_weighted(q, corner.weight, kernel.u.item(n, tap_at(corner.tap).offset) - level);
  std::array<double, Tap::terms> y{};
#pragma unroll
  for (const Tap& tap : taps)
    kernel.add_weighted(y, tap.weight, kernel.u.item(n, tap.offset) - level);
  share(y, y_parts);
  share(q, q_parts);
  __syncthreads();

  y = added_up(y_parts);
  const double corner_flow = kernel.weighted_sum(corner.weight, added_up(q_parts));
  double total = -corner_flow;
#pragma unroll
  for (int i = 0; i < taps_in_a_part; ++i)
    total += flows[own_tap(i)][lane] = kernel.weighted_sum(taps[i].weight, y);
  share(std::array{total}, total_parts);
  __syncthreads();

  // A flat cell has corners to spare, which have no weights and all name the same tap.
  if (corner_flow != 0) flows[corner.tap][lane] -= corner_flow;
  total = added_up(total_parts)[0];
  __syncthreads();

  for (int tap = part; tap < cell.taps && number < end; tap += parts)
    kernel.flows.item(n, cell.place_of(tap)) = tap == cell.reference ? -total : flows[tap][lane];
}

template <class Value>
Totals run_on_cells(Context& context, const Domain& cells, const FindTapFlows<Value>& kernel) {
  const auto blocks = static_cast<unsigned>(divide_up(cells.box.extent(0), cells_in_a_block));
  find_tap_flows<<<blocks, dim3(cells_in_a_block, parts), 0, context.stream()>>>(
      kernel, cells.box.lo[0], cells.box.hi[0]);
  check(cudaGetLastError(), "launching a kernel");
  return {};
}

}  // namespace

std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const FindTapFlows<float>& kernel) {
  return run_on_cells(context, domain, kernel);
}

std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const FindTapFlows<double>& kernel) {
  return run_on_cells(context, domain, kernel);
}

}  // namespace poisson3d::gpu
