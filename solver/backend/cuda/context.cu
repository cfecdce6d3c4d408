#include <thrust/device_free.h>
#include <thrust/device_malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string>

#include "solver/backend/cuda/context.cuh"
#include "solver/core/errors.hpp"

namespace poisson3d::gpu {

void check(cudaError_t status, const char* action) {
  // Lets tests make a call fail, by its number from 1.
  static const char* const doomed = std::getenv("POISSON3D_FAILING_GPU_CALL");
  static std::atomic<long> calls = 0;
  if (doomed != nullptr && ++calls == std::atol(doomed)) status = cudaErrorLaunchFailure;
  if (status == cudaSuccess) return;
  throw MachineError(std::string("the GPU failed while ") + action + ": " +
                     cudaGetErrorString(status));
}

void* allocate(std::size_t bytes) {
  try {
    return thrust::device_malloc<char>(bytes).get();
  } catch (const std::bad_alloc& error) {
    throw MachineError(
        "the GPU could not allocate " + std::to_string(bytes) + " bytes: " + error.what(),
        "see with nvidia-smi whether another program is using it");
  }
}

void deallocate(void* memory) noexcept {
  try {
    thrust::device_free(thrust::device_ptr<void>(memory));
  } catch (const std::exception&) {
    // Freeing fails only after the GPU has, and that failure is already on its way to the user.
    return;
  }
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "pinning host memory");
  return {memory, cudaFreeHost};
}

Context::Context(int device) {
  check(cudaSetDevice(device), "starting");
  check(cudaGetDeviceProperties(&properties_, device), "reading its properties");
  // Lets tests take the paths of GPUs with less shared memory.
  if (const char* limit = std::getenv("POISSON3D_SHARED_BYTES")) {
    properties_.sharedMemPerBlockOptin =
        std::min<std::size_t>(properties_.sharedMemPerBlockOptin, std::strtoul(limit, nullptr, 10));
  }
  check(cudaDeviceGetLimit(&stack_bytes_, cudaLimitStackSize), "reading its limits");
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  check(cudaHostAlloc(&mailbox_, mailbox_bytes, cudaHostAllocMapped), "mapping host memory");
  scratch(1 << 20);
}

Context::~Context() {
  deallocate(scratch_);
  cudaFreeHost(mailbox_);
  cudaStreamDestroy(stream_);
}

void Context::synchronize() const { check(cudaStreamSynchronize(stream_), "running a kernel"); }

void Context::shrink_stacks() const {
  synchronize();
  check(cudaDeviceSetLimit(cudaLimitStackSize, stack_bytes_), "freeing its threads' stacks");
}

void* Context::scratch(std::size_t bytes) {
  if (bytes > scratch_bytes_) {
    synchronize();
    void* grown = allocate(bytes);
    if (scratch_ != nullptr) deallocate(scratch_);
    scratch_ = grown;
    scratch_bytes_ = bytes;
  }
  return scratch_;
}

}  // namespace poisson3d::gpu
