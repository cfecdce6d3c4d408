#pragma once

#include <array>
#include <memory>

#include "solver/backend/cuda/context.cuh"

namespace poisson3d::gpu {

/// Copies from the host's ordinary memory. The driver would pass that through a pinned buffer on
/// one thread, at a fraction of the bus's speed. Here all threads fill one buffer while the GPU
/// reads another.
class Uploads {
 public:
  Uploads() = default;
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;
  ~Uploads();

  /// `from` may be changed as soon as this returns.
  void queue(cudaStream_t stream, void* to, const void* from, std::size_t bytes);

 private:
  struct Buffer {
    std::shared_ptr<void> memory;
    std::shared_ptr<CUevent_st> last_copy;
  };

  static Buffer make_buffer();
  void take_next_buffer();

  std::array<Buffer, 2> buffers_;  ///< The first is being filled.
  std::size_t filled_ = 0;
  std::size_t bytes_so_far_ = 0;
};

}  // namespace poisson3d::gpu
