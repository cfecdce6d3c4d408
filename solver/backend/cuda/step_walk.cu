// The two passes of a step of CG, for a constant stencil and a float32 direction. The generic loop
// has too few bytes on their way from memory to keep it busy.

#include "solver/backend/cuda/loop.cuh"
#include "solver/backend/cuda/walk.cuh"

namespace poisson3d::gpu {
namespace {

using UniformCurvature = Curvature<UniformOperator, double, float>;
using UniformAdvance = Advance<UniformOperator, double, float>;

constexpr int V = Vector<float>::size;
constexpr int threads = Walk<float>::threads;
using Stars = std::array<Star<float>, V>;

// Each `visit` does for the `columns` of a vector what its kernel does for a node. `p` holds the
// direction around each of them, and all have a weight of 1.

__device__ void visit(const UniformCurvature& kernel, Index at, unsigned columns, const Stars& p,
                      Tally<1, 0>& tally) {
  const Vector<float> q = load_vector(kernel.q, at);
#pragma unroll
  for (int c = 0; c < V; ++c) {
    if ((columns >> c & 1) != 0) tally.sum[0] += double{q.at[c]} * kernel.op.apply_to<double>(p[c]);
  }
}

__device__ void visit(const UniformAdvance& kernel, Index at, unsigned columns, const Stars& p,
                      Tally<2, 2>& tally) {
  constexpr int half = Vector<double>::size;
  Vector<double> x[V / half], r[V / half];
#pragma unroll
  for (int i = 0; i < V / half; ++i) {
    x[i] = reinterpret_cast<const Vector<double>*>(BackendAccess::data(kernel.x) + at)[i];
    r[i] = reinterpret_cast<const Vector<double>*>(BackendAccess::data(kernel.r) + at)[i];
  }
  Vector<float> rounded;
#pragma unroll
  for (int c = 0; c < V; ++c) {
    double& own_r = r[c / half].at[c % half];
    const Tally<2, 2> own = kernel.update(x[c / half].at[c % half], own_r, p[c].centre,
                                          kernel.op.apply_to<double>(p[c]), 1);
    if ((columns >> c & 1) != 0) tally.merge(own);
    rounded.at[c] = static_cast<float>(own_r);
  }
#pragma unroll
  for (int i = 0; i < V / half; ++i) {
    store_vector(kernel.x, at + i * half, columns >> (i * half), x[i]);
    store_vector(kernel.r, at + i * half, columns >> (i * half), r[i]);
  }
  store_vector(kernel.rounded_r, at, columns, rounded);
}

template <class K, int Blocks>
__global__ void __launch_bounds__(threads, Blocks)
    walk_step(const __grid_constant__ Walk<float> walk, const __grid_constant__ K kernel,
              TallyOf<K>* parts) {
  const Domain& domain = walk.domain;
  const Path<float, false> path(walk);
  const Index plane = domain.layout.plane;
  Index at = domain.layout.offset({path.i, path.j, path.first});
  Vector<float> below = load_vector(kernel.p, at + domain.step(lower_side(2), path.first) * plane);
  Vector<float> centre = load_vector(kernel.p, at);
  TallyOf<K> mine;
  for (int k = path.first; k < path.end; ++k, at += plane) {
    if (k + 2 < path.end) prefetch_vector(kernel.p, at + 3 * plane);
    if constexpr (std::is_same_v<K, UniformAdvance>) {
      if (k + 1 < path.end) {
        prefetch_vector<double>(kernel.x, at + plane);
        prefetch_vector<double>(kernel.r, at + plane);
      }
    }
    const Vector<float> above = load_vector(kernel.p, at + domain.step(upper_side(2), k) * plane);
    const Vector<float> south = load_vector(kernel.p, at + path.south);
    const Vector<float> north = load_vector(kernel.p, at + path.north);
    const Vector<float> west = path.to_west(kernel.p, at, centre);
    const Vector<float> east = path.to_east(kernel.p, at, centre);
    Stars stars;
#pragma unroll
    for (int c = 0; c < V; ++c)
      stars[c] = {centre.at[c],
                  {west.at[c], east.at[c], south.at[c], north.at[c], below.at[c], above.at[c]}};
    if (path.free != 0) visit(kernel, at, path.free, stars, mine);
    below = centre;
    centre = above;
  }
  const TallyOf<K> block = merge_block<threads>(mine);
  if (threadIdx.x == 0) parts[blockIdx.y * gridDim.x + blockIdx.x] = block;
}

/// `Blocks` of them share a multiprocessor.
template <int Blocks, class K>
std::optional<Totals> run_step(Context& context, const Domain& domain, const K& kernel,
                               int most_planes) {
  const bool has_like_rows = kernel.op.mirrored == 0 && kernel.op.faces.sides == 0;
  if (!has_like_rows || domain.box.extent(0) < Walk<float>::narrowest ||
      domain.box.extent(1) < Walk<float>::rows || !suits_tuned_kernels<float>(domain))
    return std::nullopt;
  const auto walk = Walk<float>::over(domain, most_planes);
  const dim3 blocks = walk.blocks();
  const unsigned count = blocks.x * blocks.y;
  auto* parts = static_cast<TallyOf<K>*>(context.scratch(count * sizeof(TallyOf<K>)));
  walk_step<K, Blocks><<<blocks, threads, 0, context.stream()>>>(walk, kernel, parts);
  check(cudaGetLastError(), "launching a kernel");
  return merged(context, parts, count);
}

}  // namespace

std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const UniformCurvature& kernel) {
  return run_step<4>(context, domain, kernel, 16);
}

// Its five streams do best when neighbouring blocks stay close to each other in memory.
std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const UniformAdvance& kernel) {
  return run_step<2>(context, domain, kernel, 4);
}

}  // namespace poisson3d::gpu
