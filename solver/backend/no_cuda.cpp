#include "solver/backend/gpu_memory.hpp"
#include "solver/backend/select.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

[[noreturn]] void refuse_gpu() {
  throw InputError({}, "this program was built without CUDA",
                   "install the CUDA toolkit, put nvcc on PATH, and build again");
}

}  // namespace

bool built_with_cuda() { return false; }
int cuda_device_count() { return 0; }
std::unique_ptr<Backend> make_cuda_backend(int /*device*/) { refuse_gpu(); }

namespace gpu {

std::shared_ptr<void> allocate_shared(int /*device*/, std::size_t /*bytes*/) { refuse_gpu(); }
void read_shared(const SharedArray& /*array*/, std::span<double> /*values*/) { refuse_gpu(); }
void write_shared(int /*device*/, void* /*to*/, std::span<const std::byte> /*values*/) {
  refuse_gpu();
}
void wait_for_default_stream(int /*device*/) { refuse_gpu(); }
void restore_current_device() noexcept {}

}  // namespace gpu
}  // namespace poisson3d
