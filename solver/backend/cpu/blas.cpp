#include "solver/backend/cpu/blas.hpp"

#include <dlfcn.h>
#include <omp.h>

#include <cstdlib>
#include <mutex>

#include "solver/backend/eigenvectors.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace cpu {
namespace {

/// OpenBLAS maps this much for each of its own threads and each caller, and if it cannot, it tries
/// again for ever. So the room is checked first, and the callers' buffers are mapped at once.
constexpr std::size_t buffer_bytes = std::size_t{129} << 20;
constexpr std::size_t code_bytes = std::size_t{64} << 20;

struct Library {
  Blas::Functions functions;
  int (*get_threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
  void* (*take_buffer)(int) = nullptr;
  void (*return_buffer)(void*) = nullptr;
  bool is_loaded = false;
  int buffers = 0;
  std::mutex mutex;
  int users = 0;           ///< On all threads.
  int threads_before = 1;  ///< The first of those.

  void load() {
    void* module = dlopen(POISSON3D_OPENBLAS, RTLD_LAZY);
    const auto find = [&]<class Function>(Function*& function, const char* name) {
      if (module != nullptr) function = reinterpret_cast<Function*>(dlsym(module, name));
      return function != nullptr;
    };
    is_loaded = find(functions.sgemm, "cblas_sgemm") && find(functions.dgemm, "cblas_dgemm") &&
                find(functions.dstev, "dstev_") && find(get_threads, "openblas_get_num_threads") &&
                find(set_threads, "openblas_set_num_threads");
    if (!find(take_buffer, "blas_memory_alloc") || !find(return_buffer, "blas_memory_free"))
      take_buffer = nullptr;
  }

  void map_buffers(int callers) {
    buffers = callers;
    if (take_buffer == nullptr) return;
#pragma omp parallel num_threads(callers)
    {
      void* buffer = take_buffer(0);
#pragma omp barrier
      return_buffer(buffer);
    }
  }

  /// OpenBLAS's OpenMP build sets OpenMP's count along with its own.
  void hold_to(int threads) const {
    const int ours = thread_count();
    if (get_threads() != threads) set_threads(threads);
    set_thread_count(ours);
  }
};

Library& library() {
  static Library shared;
  return shared;
}

/// What loading will map: the code, and the threads that OpenBLAS starts unless told otherwise.
std::size_t bytes_to_load() {
  const char* asked = std::getenv("OPENBLAS_NUM_THREADS");
  const bool is_alone = asked != nullptr && std::string_view(asked) == "1";
  return code_bytes + (is_alone ? 0 : static_cast<std::size_t>(omp_get_num_procs()) * buffer_bytes);
}

}  // namespace

std::string Blas::obstacle(int callers, std::size_t other_bytes) {
  Library& blas = library();
  const std::scoped_lock lock(blas.mutex);
  if (callers <= blas.buffers) return {};
  const std::size_t needed = (blas.is_loaded ? 0 : bytes_to_load()) +
                             static_cast<std::size_t>(callers - blas.buffers) * buffer_bytes;
  if (needed + other_bytes > available_address_space()) {
    return "OpenBLAS maps " + std::to_string(needed >> 20) + " MiB for " + std::to_string(callers) +
           " threads, which is more than the limit on memory (ulimit) leaves";
  }
  if (!blas.is_loaded) blas.load();
  if (!blas.is_loaded) return "OpenBLAS (" POISSON3D_OPENBLAS ") was not found";
  blas.map_buffers(callers);
  return {};
}

Blas::Blas(int callers) {
  if (const std::string cause = obstacle(callers); !cause.empty())
    throw MachineError(cause, "use 'method: multigrid'");
  Library& blas = library();
  const std::scoped_lock lock(blas.mutex);
  functions_ = blas.functions;
  if (blas.users++ == 0) blas.threads_before = blas.get_threads();
  blas.hold_to(1);
}

Blas::~Blas() {
  Library& blas = library();
  const std::scoped_lock lock(blas.mutex);
  if (--blas.users == 0) blas.hold_to(blas.threads_before);
}

}  // namespace cpu

std::string eigenvector_obstacle() { return cpu::Blas::obstacle(1); }

std::vector<double> tridiagonal_eigenvectors(std::vector<double> diagonal,
                                             std::vector<double> beside) {
  const auto count = static_cast<int>(diagonal.size());
  std::vector<double> vectors(diagonal.size() * diagonal.size());
  std::vector<double> work(2 * diagonal.size());
  beside.resize(diagonal.size());
  int status = 0;
  cpu::Blas(1)->dstev("V", &count, diagonal.data(), beside.data(), vectors.data(), &count,
                      work.data(), &status, 1);
  if (status != 0) throw MachineError("LAPACK's dstev failed, with " + std::to_string(status));
  return vectors;
}

}  // namespace poisson3d
