#include <algorithm>

#include "solver/backend/cuda/uploads.cuh"
#include "solver/core/host_array.hpp"

namespace poisson3d::gpu {
namespace {

constexpr std::size_t buffer_bytes = 4 << 20;
/// A job that uploads less would not win back the time that pinning the buffers takes.
constexpr std::size_t least_total_bytes = 32 << 20;
/// The driver sends smaller copies along with its commands.
constexpr std::size_t least_bytes = 64 << 10;

}  // namespace

Uploads::~Uploads() {
  for (const Buffer& buffer : buffers_) {
    if (buffer.last_copy) cudaEventSynchronize(buffer.last_copy.get());
  }
}

void Uploads::queue(cudaStream_t stream, void* to, const void* from, std::size_t bytes) {
  if (bytes >= least_bytes) bytes_so_far_ += bytes;
  if (bytes < least_bytes || bytes_so_far_ < least_total_bytes)
    return check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");

  for (std::size_t done = 0; done < bytes;) {
    const std::size_t count = std::min(bytes - done, buffer_bytes);
    if (!buffers_[0].memory || filled_ + count > buffer_bytes) take_next_buffer();
    char* const pinned = static_cast<char*>(buffers_[0].memory.get()) + filled_;
    copy_on_all_threads(pinned, static_cast<const char*>(from) + done, count);
    check(cudaMemcpyAsync(static_cast<char*>(to) + done, pinned, count, cudaMemcpyDefault, stream),
          "copying");
    check(cudaEventRecord(buffers_[0].last_copy.get(), stream), "copying");
    filled_ += count;
    done += count;
  }
}

Uploads::Buffer Uploads::make_buffer() {
  Buffer buffer;
  buffer.memory = allocate_pinned(buffer_bytes);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  buffer.last_copy.reset(event, cudaEventDestroy);
  return buffer;
}

void Uploads::take_next_buffer() {
  if (!buffers_[1].memory) buffers_[1] = make_buffer();
  check(cudaEventSynchronize(buffers_[1].last_copy.get()), "copying");
  std::swap(buffers_[0], buffers_[1]);
  filled_ = 0;
}

}  // namespace poisson3d::gpu
