#pragma once

#include <cuda_runtime.h>

#include "solver/backend/gpu_memory.hpp"
#include "solver/core/view.hpp"

namespace poisson3d::gpu {

/// Makes a GPU this thread's current one, until `restore_current_device`.
void switch_to(int device);
cudaError_t try_to_switch_to(int device);

/// See `Backend::convert`.
void convert(cudaStream_t stream, const SharedArray& array, const Box& box,
             const View<double>& field);

}  // namespace poisson3d::gpu
