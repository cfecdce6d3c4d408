#pragma once

// What a `SharedArray` needs of a GPU, with or without a back end on it.

#include "solver/backend/shared_array.hpp"

namespace poisson3d::gpu {

std::shared_ptr<void> allocate_shared(int device, std::size_t bytes);
void read_shared(const SharedArray& array, std::span<double> values);
void write_shared(int device, void* to, std::span<const std::byte> values);

/// Waits until an array that was handed over through DLPack for the default stream is ready.
void wait_for_default_stream(int device);
/// Gives this thread the current GPU that it had before we chose ours.
void restore_current_device() noexcept;

}  // namespace poisson3d::gpu
