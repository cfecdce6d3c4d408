#pragma once

#include <cblas.h>

#include <string>

namespace poisson3d::cpu {

/// OpenBLAS, loaded on first use. Linked in, it would start a spinning thread for each core in
/// every run, and hang under a tight limit on memory.
struct Blas {
  using Dstev = void(const char* job, const int* count, double* diagonal, double* beside,
                     double* vectors, const int* leading, double* work, int* status, std::size_t);

  std::string obstacle;  ///< Why the library cannot be used; empty if it can.
  decltype(cblas_sgemm)* sgemm = nullptr;
  decltype(cblas_dgemm)* dgemm = nullptr;
  Dstev* dstev = nullptr;

  static const Blas& get();
  /// Throws a `MachineError` if there is an obstacle.
  static const Blas& require();
};

}  // namespace poisson3d::cpu
