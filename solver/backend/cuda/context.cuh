#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>

#include "solver/backend/operations.hpp"

namespace poisson3d::gpu {

/// Throws a `MachineError` that says what was being done, unless a CUDA call succeeded.
void check(cudaError_t status, const char* action);

/// One GPU's stream and the small buffers that reductions use.
class Context {
 public:
  /// The most that one call may read back.
  static constexpr std::size_t mailbox_bytes = 32 << 10;

  explicit Context(int device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  cudaStream_t stream() const { return stream_; }
  const cudaDeviceProp& properties() const { return properties_; }
  void synchronize() const;

  /// After a kernel that needs a large stack. The driver would keep one for every thread that the
  /// GPU can hold, which comes to a gigabyte.
  void shrink_stacks() const;

  /// Device memory that is the caller's until the next call of this function.
  void* scratch(std::size_t bytes);

  /// Host memory that kernels can write, to be read after `synchronize`.
  template <class T>
  T* mailbox() const {
    return static_cast<T*>(mailbox_);
  }

 private:
  cudaDeviceProp properties_{};
  cudaStream_t stream_ = nullptr;
  std::size_t stack_bytes_ = 0;
  void* mailbox_ = nullptr;
  void* scratch_ = nullptr;
  std::size_t scratch_bytes_ = 0;
};

/// Device memory, from Thrust's allocator.
void* allocate(std::size_t bytes);
void deallocate(void* memory) noexcept;
/// Host memory that the GPU copies to and from at the bus's speed.
std::shared_ptr<void> allocate_pinned(std::size_t bytes);

/// Instantiated for each family of kernels in a file of its own.
template <class Family>
Totals run_family(Context& context, const Domain& domain, const Family& family);

Extremes extremes(Context& context, const Box& box, const AnyPrecision<Values>& values);

void prefix_sums(Context& context, const View<int>& counts, int start);

void spread(Context& context, const Spreading& spreading);

}  // namespace poisson3d::gpu
