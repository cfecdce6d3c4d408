#include "solver/backend/select.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {

bool built_with_cuda() { return false; }
int cuda_device_count() { return 0; }

std::unique_ptr<Backend> make_cuda_backend(int /*device*/) {
  throw InputError({}, "this program was built without CUDA",
                   "install the CUDA toolkit, put nvcc on PATH, and build again");
}

}  // namespace poisson3d
