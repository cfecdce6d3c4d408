#pragma once

// The tuning of the marching kernel, measured on an H100.

#include "solver/backend/cuda/marching_kernel.cuh"

namespace poisson3d::gpu {

template <class Real, bool Dense>
inline constexpr int best_depth = Dense ? 3 : 4;

template <class Real, int Depth, bool Dense>
using ShapeFor = TileShape<16, 16, 4, Dense ? 2 : 3, 1, 1>;

template <class Real, bool Dense, int Depth = best_depth<Real, Dense>>
int deepest_that_fits(std::size_t shared_bytes) {
  if constexpr (Depth == 1) {
    return 1;
  } else {
    using Kernel = Marcher<Real, Depth, Dense, ShapeFor<Real, Depth, Dense>>;
    constexpr std::size_t for_the_reduction = 1024;
    return Kernel::shared_bytes + for_the_reduction <= shared_bytes
               ? Depth
               : deepest_that_fits<Real, Dense, Depth - 1>(shared_bytes);
  }
}

template <class Real, bool Dense>
int deepest_marching_pass(const Context& context) {
  return deepest_that_fits<Real, Dense>(context.properties().sharedMemPerBlockOptin);
}

template <class Real, bool Dense, int Depth = best_depth<Real, Dense>>
void launch_at_depth(Context& context, const Domain& domain, const Pass<Real>& pass,
                     const CheckSlot& slot) {
  if (pass.depth == Depth) {
    launch_march<Real, Depth, Dense, ShapeFor<Real, Depth, Dense>>(context, domain, pass, slot);
  } else if constexpr (Depth > 2) {
    launch_at_depth<Real, Dense, Depth - 1>(context, domain, pass, slot);
  }
}

template <class Real, bool Dense>
void launch_marching_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                          const CheckSlot& slot) {
  launch_at_depth<Real, Dense>(context, domain, pass, slot);
}

}  // namespace poisson3d::gpu
