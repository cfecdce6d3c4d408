#pragma once

#include <cblas.h>

#include <string>

namespace poisson3d::cpu {

/// The use of OpenBLAS, for as long as this object lives. Our own threads share out the work, so
/// the library is held to one thread meanwhile, and then left as it was found.
///
/// It is loaded on first use. Linked in, it would start a spinning thread for each core in every
/// run, and hang under a tight limit on memory.
class Blas {
 public:
  using Dstev = void(const char* job, const int* count, double* diagonal, double* beside,
                     double* vectors, const int* leading, double* work, int* status, std::size_t);
  struct Functions {
    decltype(cblas_sgemm)* sgemm = nullptr;
    decltype(cblas_dgemm)* dgemm = nullptr;
    Dstev* dstev = nullptr;
  };

  /// Why that many threads cannot call the library at once, and leave room for
  /// `other_bytes`; empty if they can.
  static std::string obstacle(int callers, std::size_t other_bytes = 0);

  /// Throws a `MachineError` if there is an obstacle.
  explicit Blas(int callers);
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas();

  const Functions* operator->() const { return &functions_; }

 private:
  Functions functions_;
};

}  // namespace poisson3d::cpu
