#include "solver/backend/cpu/blas.hpp"

#include <dlfcn.h>
#include <omp.h>

#include <cstdlib>

#include "solver/backend/eigenvectors.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace cpu {
namespace {

Blas load() {
  // Our own threads share out the work, and each calls the library.
  setenv("OPENBLAS_NUM_THREADS", "1", 0);
  const int threads = omp_get_max_threads();
  Blas blas;
  void* module = dlopen("libopenblas.so.0", RTLD_LAZY);
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    if (module != nullptr) function = reinterpret_cast<Function*>(dlsym(module, name));
    if (function == nullptr) blas.obstacle = "OpenBLAS (libopenblas.so.0) was not found";
  };
  void (*set_threads)(int) = nullptr;
  find(blas.sgemm, "cblas_sgemm");
  find(blas.dgemm, "cblas_dgemm");
  find(blas.dstev, "dstev_");
  find(set_threads, "openblas_set_num_threads");
  if (set_threads != nullptr) set_threads(1);
  omp_set_num_threads(threads);  // OpenBLAS's OpenMP build changes this too.
  return blas;
}

}  // namespace

const Blas& Blas::get() {
  static const Blas blas = load();
  return blas;
}

const Blas& Blas::require() {
  if (!get().obstacle.empty()) throw MachineError(get().obstacle, "install libopenblas0");
  return get();
}

}  // namespace cpu

std::string eigenvector_obstacle() { return cpu::Blas::get().obstacle; }

std::vector<double> tridiagonal_eigenvectors(std::vector<double> diagonal,
                                             std::vector<double> beside) {
  const auto count = static_cast<int>(diagonal.size());
  std::vector<double> vectors(diagonal.size() * diagonal.size());
  std::vector<double> work(2 * diagonal.size());
  beside.resize(diagonal.size());
  int status = 0;
  cpu::Blas::require().dstev("V", &count, diagonal.data(), beside.data(), vectors.data(), &count,
                             work.data(), &status, 1);
  if (status != 0) throw MachineError("LAPACK's dstev failed, with " + std::to_string(status));
  return vectors;
}

}  // namespace poisson3d
