#pragma once

#include <cstdlib>
#include <string_view>

#include "solver/backend/select.hpp"

namespace poisson3d::test {

/// The CPU's, or the GPU's if POISSON3D_TEST_BACKEND is "cuda".
inline std::unique_ptr<Backend> make_backend() {
  const char* name = std::getenv("POISSON3D_TEST_BACKEND");
  return name != nullptr && std::string_view(name) == "cuda" ? make_cuda_backend(0)
                                                             : make_cpu_backend();
}

inline Backend& backend() {
  static const std::unique_ptr<Backend> shared = make_backend();
  return *shared;
}

}  // namespace poisson3d::test
