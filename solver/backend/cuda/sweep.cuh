#pragma once

#include <cub/warp/warp_reduce.cuh>
#include <optional>

#include "solver/backend/cuda/context.cuh"
#include "solver/backend/passes.hpp"

namespace poisson3d::gpu {

template <class Real>
struct alignas(16) Vector {
  static constexpr int size = 16 / sizeof(Real);
  Real at[size];
};

template <class Real>
bool suits_tuned_kernels(const Domain& domain) {
  return !domain.box.empty() && domain.layout.plane <= std::numeric_limits<int>::max() &&
         domain.layout.pitch % Vector<Real>::size == 0;
}

/// Raises a slot to the largest of a block's changes. The bits of numbers that are not negative
/// sort as the numbers do.
template <int Threads, class Real>
__device__ void raise_to(double* slot, Real mine) {
  // CUB's block reduction ends in a serial loop over the warps, which a small grid waits for.
  constexpr int warps = Threads / 32;
  using Reduce = cub::WarpReduce<Real>;
  __shared__ typename Reduce::TempStorage storage[warps];
  __shared__ Real parts[warps];
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  const auto largest = [&](Real value) {
    return Reduce(storage[warp]).Reduce(value, [](Real a, Real b) { return larger(a, b); });
  };
  const Real part = largest(mine);
  if (lane == 0) parts[warp] = part;
  __syncthreads();
  if (warp != warps - 1) return;
  const double change = largest(parts[lane % warps]);
  if (lane != 0) return;
  atomicMax(reinterpret_cast<unsigned long long*>(slot),
            static_cast<unsigned long long>(__double_as_longlong(change)));
}

/// The max changes of a batch's checks stay on the device, where later passes look at them: once
/// one ends the batch, the passes that are already queued do nothing.
struct CheckSlot {
  const double* previous = nullptr;  ///< The check before, if any. A skipped one stays 0.
  double* change = nullptr;          ///< Where to put this pass's max change, if it is measured.
  double threshold = -1;

  __device__ bool batch_has_ended() const {
    return previous != nullptr && ends_batch(*previous, threshold);
  }
  template <int Threads, class Real>
  __device__ void raise(Real mine) const {
    if (change != nullptr) raise_to<Threads>(change, mine);
  }
};

/// Nothing, where no tuned kernel suits the domain or the GPU.
template <class Real>
std::optional<SweepReport> sweep_tuned(Context& context, const Domain& domain,
                                       const Sweeps<Real>& batch);

template <class Real>
std::optional<double> run_tuned_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                                     bool measure);
template <class Real>
int pass_depth(const Context& context, const Domain& domain, const Sweeps<Real>& batch);

/// One sweep, with any terms. Rows must be whole vectors.
template <class Real>
void launch_single_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                        const CheckSlot& slot);

/// What a marching pass finds out on its way.
struct MarchFigures {
  CheckSlot slot;
  Box measured;  ///< The nodes whose changes count.
  /// As in `Sweeps`. A pass of multigrid's three sweeps can give the projection.
  std::optional<Box> projects_outside{};
};

/// Two or more sweeps, with no face terms. The deepest is what the GPU's shared memory allows.
template <class Real, bool Dense>
int deepest_marching_pass(const Context& context);
/// Returns the projection, if it found that.
template <class Real, bool Dense>
std::optional<Totals> launch_marching_pass(Context& context, const Domain& domain,
                                           const Pass<Real>& pass, const MarchFigures& figures);

/// Launches a whole batch as one kernel, if the GPU holds a thread for every node at once.
template <class Real>
bool launch_resident_batch(Context& context, const Domain& domain, const Sweeps<Real>& batch,
                           double* changes);

}  // namespace poisson3d::gpu
