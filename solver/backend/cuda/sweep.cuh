#pragma once

#include <optional>

#include "solver/backend/cuda/context.cuh"
#include "solver/backend/passes.hpp"

namespace poisson3d::gpu {

/// The max changes of a batch's checks stay on the device, where later passes look at them: once
/// one ends the batch, the passes that are already queued do nothing.
struct CheckSlot {
  const double* previous = nullptr;  ///< The check before, if any. A skipped one stays 0.
  double* change = nullptr;          ///< Where to put this pass's max change, if it is measured.
  double threshold = -1;

  __device__ bool batch_has_ended() const {
    return previous != nullptr && ends_batch(*previous, threshold);
  }
};

/// Raises a slot to `change`. The bits of numbers that are not negative sort as the numbers do.
__device__ inline void raise_to(double* slot, double change) {
  atomicMax(reinterpret_cast<unsigned long long*>(slot),
            static_cast<unsigned long long>(__double_as_longlong(change)));
}

/// Nothing, where no tuned kernel suits the domain or the GPU.
template <class Real>
std::optional<SweepReport> sweep_tuned(Context& context, const Domain& domain,
                                       const Sweeps<Real>& batch);

/// The deepest pass that the GPU's shared memory allows; 0 if none.
template <class Real, bool Dense>
int deepest_marching_pass(const Context& context);
template <class Real, bool Dense>
void launch_marching_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                          const CheckSlot& slot);

/// Launches a whole batch as one kernel, if the GPU holds a thread for every node at once.
template <class Real>
bool launch_resident_batch(Context& context, const Domain& domain, const Sweeps<Real>& batch,
                           double* changes);

}  // namespace poisson3d::gpu
