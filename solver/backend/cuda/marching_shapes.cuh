#pragma once

// The tuning of the marching kernel, measured on an H100.

#include "solver/backend/cuda/marching_kernel.cuh"

namespace poisson3d::gpu {

/// A fifth sweep would spill registers.
inline constexpr int best_depth = 4;

/// The shallower passes also serve GPUs with less shared memory, and so fetch less far ahead.
template <int Depth, bool Dense>
using WideTile = TileShape<32, 8, 4,
                           Depth == 4 && !Dense  ? 4
                           : Depth == 3 && Dense ? 3
                                                 : 2,
                           Dense ? 20 : 12>;
/// In float32 it has the least halo, but rows of many lengths fit the wide one better.
template <bool Dense>
using SquareTile = TileShape<16, 16, 4, WideTile<best_depth, Dense>::ahead, 30>;

template <class Real, bool Dense, int Depth = best_depth>
int deepest_that_fits(std::size_t shared_bytes) {
  if constexpr (Depth == 1) {
    return 1;
  } else {
    constexpr std::size_t for_the_reduction = 2048;
    return marching_shared_bytes<Depth, Dense, WideTile<Depth, Dense>> + for_the_reduction <=
                   shared_bytes
               ? Depth
               : deepest_that_fits<Real, Dense, Depth - 1>(shared_bytes);
  }
}

template <class Real, bool Dense>
int deepest_marching_pass(const Context& context) {
  return deepest_that_fits<Real, Dense>(context.properties().sharedMemPerBlockOptin);
}

/// Whether the program holds a kernel's code for compute capability 9, and the GPU runs that code.
template <class Kernel>
bool has_tensor_copies(Kernel kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading the Jacobi sweep");
  return attributes.ptxVersion >= 90;
}

template <class Real, int Depth, bool Dense, class Shape>
std::optional<Totals> launch_with_best_feed(Context& context, const March<Real>& march) {
  // The passes that matter: Jacobi's plain ones, and multigrid's three weighted sweeps.
  constexpr bool plain = Depth == best_depth;
  if constexpr (plain || is_smoothing<Depth, Dense>) {
    using Feed = TensorFeed<Real, Dense, Shape>;
    if (march.x.axis.is_fixed() && march.y.axis.is_fixed() && (!plain || march.pass.is_plain()) &&
        has_tensor_copies(sweep_marching<Real, Depth, Dense, Shape, Feed, plain>))
      return launch_march<Real, Depth, Dense, Shape, Feed, plain>(context, march);
  }
  return launch_march<Real, Depth, Dense, Shape, ThreadFeed<Real, Dense, Shape>, false>(context,
                                                                                        march);
}

template <class Real, bool Dense, int Depth = best_depth>
std::optional<Totals> launch_at_depth(Context& context, const Domain& domain,
                                      const Pass<Real>& pass, const MarchFigures& figures) {
  if constexpr (Depth > 2) {
    if (pass.depth < Depth)
      return launch_at_depth<Real, Dense, Depth - 1>(context, domain, pass, figures);
  }
  const March<Real> wide =
      plan_march<Real, Depth, WideTile<Depth, Dense>>(context, domain, pass, figures);
  if constexpr (std::is_same_v<Real, float> && Depth == best_depth) {
    using Square = SquareTile<Dense>;
    const auto whole = plan_march<Real, Depth, Square>(context, domain, pass, figures);
    const auto split = plan_march<Real, Depth, Square>(context, domain, pass, figures, true);
    const March<Real>& square = split.order.time < 0.96 * whole.order.time ? split : whole;
    if (square.order.time < wide.order.time)
      return launch_with_best_feed<Real, Depth, Dense, Square>(context, square);
  }
  return launch_with_best_feed<Real, Depth, Dense, WideTile<Depth, Dense>>(context, wide);
}

template <class Real, bool Dense>
std::optional<Totals> launch_marching_pass(Context& context, const Domain& domain,
                                           const Pass<Real>& pass, const MarchFigures& figures) {
  return launch_at_depth<Real, Dense>(context, domain, pass, figures);
}

}  // namespace poisson3d::gpu
