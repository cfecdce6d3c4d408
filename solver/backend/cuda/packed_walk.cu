// The passes over a packed multigrid level. The generic loop spends most of their time on
// addresses.

#include "solver/backend/cuda/loop.cuh"
#include "solver/backend/cuda/walk.cuh"

namespace poisson3d::gpu {
namespace {

constexpr int V = Vector<float>::size;
constexpr int threads = Walk<float>::threads;
constexpr int most_planes = 8;

struct Operands {
  PackedOperator op;
  View<const float> r;
  View<const float> z;  ///< Empty for a field of zeros.
  View<float> out;
};

/// The links of a vector's nodes, whose row `at` is the first of its run.
__device__ std::array<Links, V> links_at(const PackedOperator& op, const Path<float, true>& path,
                                         Index at, Index to_below) {
  const auto xy = load_vector(op.xy, at);
  const auto south = load_vector(op.xy, at + path.south);
  const auto z_ground = load_vector(op.z_ground, at);
  const auto below = load_vector(op.z_ground, at + to_below);
  const auto west = path.to_west(op.xy, at, xy);
  std::array<Links, V> links;
#pragma unroll
  for (int c = 0; c < V; ++c)
    links[c] = Links::unpacked(xy.at[c], z_ground.at[c], west.at[c], south.at[c], below.at[c]);
  return links;
}

/// out = rule(links, r, z) at each node. With `parts`, yields what `Smooth` does.
template <class Rule>
__global__ void __launch_bounds__(threads, 3)
    walk_packed(const __grid_constant__ Walk<float> walk, const __grid_constant__ Operands with,
                const __grid_constant__ Rule rule, Tally<1, 1>* parts) {
  const Domain& domain = walk.domain;
  const Path<float, true> path(walk);
  const Index plane = domain.layout.plane;
  const auto z_at = [&](Index at) { return with.z ? load_vector(with.z, at) : Vector<float>{}; };
  const auto depth_at = [&](int k) {
    return with.op.rows.depth.at(BackendAccess::any_node(), {0, path.j, k});
  };
  Index at = domain.layout.offset({path.i, path.j, path.first});
  Vector<float> below = z_at(at + domain.step(lower_side(2), path.first) * plane);
  Vector<float> centre = z_at(at);
  int depth = depth_at(path.first);
  Tally<1, 1> mine;
  for (int k = path.first; k < path.end; ++k, at += plane) {
    if (k + 2 < path.end) {
      prefetch_vector(with.z, at + 3 * plane);
      prefetch_vector(with.r, at + 2 * plane);
    }
    const Index to_below = domain.step(lower_side(2), k) * plane;
    const Vector<float> above = z_at(at + domain.step(upper_side(2), k) * plane);
    const Vector<float> south = z_at(at + path.south), north = z_at(at + path.north);
    const Vector<float> r = load_vector(with.r, at);
    const auto links = links_at(with.op, path, at + depth * to_below, to_below);
    depth = depth_at(smaller(k + 1, path.end - 1));
    const Vector<float> west = path.to_west(with.z, at, centre);
    const Vector<float> east = path.to_east(with.z, at, centre);
    Vector<float> out;
#pragma unroll
    for (int c = 0; c < V; ++c) {
      out.at[c] =
          rule(links[c], r.at[c],
               {centre.at[c],
                {west.at[c], east.at[c], south.at[c], north.at[c], below.at[c], above.at[c]}});
      if (parts != nullptr && (path.free >> c & 1) != 0)
        mine.merge(Smooth<float>::tally(r.at[c], out.at[c]));
    }
    store_vector(with.out, at, path.free, out);
    below = centre;
    centre = above;
  }
  if (parts == nullptr) return;
  const Tally<1, 1> block = merge_block<threads>(mine);
  if (threadIdx.x == 0) parts[blockIdx.y * gridDim.x + blockIdx.x] = block;
}

template <class Rule>
std::optional<Totals> run_walk(Context& context, const Domain& domain, const Operands& operands,
                               const Rule& rule, bool tallied = false) {
  if (domain.box.extent(0) < Walk<float>::narrowest || !suits_tuned_kernels<float>(domain))
    return std::nullopt;
  const auto walk = Walk<float>::over(domain, most_planes);
  const dim3 blocks = walk.blocks();
  const unsigned count = blocks.x * blocks.y;
  auto* parts =
      static_cast<Tally<1, 1>*>(tallied ? context.scratch(count * sizeof(Tally<1, 1>)) : nullptr);
  walk_packed<<<blocks, threads, 0, context.stream()>>>(walk, operands, rule, parts);
  check(cudaGetLastError(), "launching a kernel");
  return tallied ? merged(context, parts, count) : Totals{};
}

std::optional<Totals> smooth(Context& context, const Domain& domain, const Smooth<float>& kernel,
                             bool tallied) {
  return run_walk(context, domain, {kernel.op, kernel.r, kernel.z, kernel.next}, kernel.rule,
                  tallied);
}

struct DefectRule {
  __device__ float operator()(const Links& links, float r, const Star<float>& z) const {
    return r - links.apply(z);
  }
};

}  // namespace

std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const Smooth<float>& kernel) {
  return smooth(context, domain, kernel, true);
}

std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const Untallied<Smooth<float>>& untallied) {
  return smooth(context, domain, untallied.kernel, false);
}

std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const SmoothZero<float>& kernel) {
  return run_walk(context, domain, {kernel.op, kernel.r, {}, kernel.next}, kernel.rule);
}

std::optional<Totals> run_tuned(Context& context, const Domain& domain,
                                const Defect<PackedOperator, float>& kernel) {
  return run_walk(context, domain, {kernel.op, kernel.r, kernel.z, kernel.defect}, DefectRule{});
}

}  // namespace poisson3d::gpu
