#include <cublas_v2.h>
#include <dlfcn.h>

#include <type_traits>

#include "solver/backend/cuda/blas.cuh"
#include "solver/backend/gemm.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::gpu {
namespace {

void check_blas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw MachineError(std::string("cuBLAS failed while ") + action + ", with status " +
                     std::to_string(status));
}

}  // namespace

struct Blas::Library {
  void* module = nullptr;
  cublasHandle_t handle = nullptr;

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(module, name);
    if (symbol == nullptr) throw MachineError(std::string("cuBLAS has no function ") + name);
    return reinterpret_cast<Function*>(symbol);
  }

  template <class Real>
  void multiply(const Gemm<Real>& g) const {
    constexpr bool single = std::is_same_v<Real, float>;
    using Function = std::conditional_t<single, decltype(cublasSgemmStridedBatched),
                                        decltype(cublasDgemmStridedBatched)>;
    auto* gemm = find<Function>(single ? "cublasSgemmStridedBatched" : "cublasDgemmStridedBatched");
    const auto op = [](bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const Real one = 1;
    const Real zero = 0;
    // Along x, planes that follow each other without a gap are one wide matrix.
    const bool joined = g.a.stride == 0 && g.c_stride == Index{g.c_leading} * g.n &&
                        Index{g.n} * g.planes <= std::numeric_limits<int>::max();
    check_blas(
        gemm(handle, op(g.a.transposed), op(g.b.transposed), g.m, joined ? g.n * g.planes : g.n,
             g.k, &one, g.a.data, g.a.leading, g.a.stride, g.b.data, g.b.leading, g.b.stride, &zero,
             g.c, g.c_leading, g.c_stride, joined ? 1 : g.planes),
        "multiplying matrices");
  }
};

Blas::Blas(const Context& context) : library_(std::make_unique<Library>()) {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  for (const std::string& path : {name, POISSON3D_CUDA_LIBRARY_DIR "/" + name}) {
    if (library_->module == nullptr) library_->module = dlopen(path.c_str(), RTLD_LAZY);
  }
  if (library_->module == nullptr) {
    obstacle_ = name + " was not found";
    return;
  }
  check_blas(library_->find<decltype(cublasCreate_v2)>("cublasCreate_v2")(&library_->handle),
             "starting");
  check_blas(library_->find<decltype(cublasSetStream_v2)>("cublasSetStream_v2")(library_->handle,
                                                                                context.stream()),
             "starting");
}

Blas::~Blas() {
  if (library_->handle == nullptr) return;
  library_->find<decltype(cublasDestroy_v2)>("cublasDestroy_v2")(library_->handle);
}

void Blas::multiply(const AnyPrecision<LineProduct>& product) const {
  if (!obstacle_.empty()) throw MachineError(obstacle_);
  std::visit([&]<class Real>(const LineProduct<Real>& p) { library_->multiply(Gemm<Real>::of(p)); },
             product);
}

}  // namespace poisson3d::gpu
