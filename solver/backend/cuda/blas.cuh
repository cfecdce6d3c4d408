#pragma once

#include <memory>
#include <string>

#include "solver/backend/cuda/context.cuh"

namespace poisson3d::gpu {

/// cuBLAS, loaded on first use, so that the program starts where that library is absent.
class Blas {
 public:
  explicit Blas(const Context& context);
  ~Blas();

  /// Why the library cannot be used; empty if it can.
  const std::string& obstacle() const { return obstacle_; }
  void multiply(const AnyPrecision<LineProduct>& product) const;

 private:
  struct Library;
  std::unique_ptr<Library> library_;
  std::string obstacle_;
};

}  // namespace poisson3d::gpu
