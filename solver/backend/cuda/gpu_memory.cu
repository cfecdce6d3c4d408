#include <string>

#include "solver/backend/access.hpp"
#include "solver/backend/cuda/context.cuh"
#include "solver/backend/cuda/gpu_memory.cuh"

namespace poisson3d::gpu {
namespace {

constexpr int threads = 256;
thread_local std::optional<int> device_before;

__global__ void convert_elements(StridedElements elements, Box box, double* field, Layout layout) {
  const Index index = Index{blockIdx.x} * threads + threadIdx.x;
  if (index < box.size())
    field[layout.offset(box.node(index))] = elements[elements.box.node(index)];
}

void launch_conversion(cudaStream_t stream, const SharedArray& array, const Box& box, double* field,
                       const Layout& layout) {
  if (box.empty()) return;
  const auto blocks = static_cast<unsigned>(divide_up<Index>(box.size(), threads));
  convert_elements<<<blocks, threads, 0, stream>>>(StridedElements::of(array), box, field, layout);
  check(cudaGetLastError(), "reading an array");
}

}  // namespace

cudaError_t try_to_switch_to(int device) {
  int current = device;
  cudaGetDevice(&current);
  if (current != device && !device_before) device_before = current;
  return cudaSetDevice(device);
}

void switch_to(int device) { check(try_to_switch_to(device), "starting"); }

void restore_current_device() noexcept {
  if (device_before) cudaSetDevice(*device_before);
  device_before.reset();
}

void wait_for_default_stream(int device) {
  switch_to(device);
  check(cudaStreamSynchronize(cudaStreamLegacy), "waiting for an array");
}

// Freeing waits for all work on the GPU, so a program may drop an array that it still computes
// with.
std::shared_ptr<void> allocate_shared(int device, std::size_t bytes) {
  switch_to(device);
  return {allocate(bytes), deallocate};
}

void convert(cudaStream_t stream, const SharedArray& array, const Box& box,
             const View<double>& field) {
  launch_conversion(stream, array, box, BackendAccess::data(field), BackendAccess::layout(field));
}

void read_shared(const SharedArray& array, std::span<double> values) {
  switch_to(array.gpu.value());
  const cudaStream_t stream = cudaStreamPerThread;
  const Layout layout = Layout::dense(StridedElements::of(array).box);
  double* dense = nullptr;
  check(cudaMallocAsync(&dense, values.size_bytes(), stream), "reading an array");
  const std::shared_ptr<double> owner(dense,
                                      [&](double* memory) { cudaFreeAsync(memory, stream); });
  launch_conversion(stream, array, layout.box, dense, layout);
  check(cudaMemcpyAsync(values.data(), dense, values.size_bytes(), cudaMemcpyDefault, stream),
        "reading an array");
  check(cudaStreamSynchronize(stream), "reading an array");
}

void write_shared(int device, void* to, std::span<const std::byte> values) {
  switch_to(device);
  const cudaStream_t stream = cudaStreamPerThread;
  check(cudaMemcpyAsync(to, values.data(), values.size(), cudaMemcpyDefault, stream), "copying");
  check(cudaStreamSynchronize(stream), "copying");
}

}  // namespace poisson3d::gpu
