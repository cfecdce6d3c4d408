#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <iostream>
#include <regex>

#include "solver/core/errors.hpp"
#include "tests/support/backend.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  try {
    poisson3d::test::make_backend();
  } catch (const poisson3d::Error& error) {
    // Only the lack of a GPU skips the tests. One that is there and fails is a failure.
    const std::regex no_gpu("without CUDA|no NVIDIA driver|no CUDA-capable device is detected");
    const bool is_absent = std::regex_search(error.what(), no_gpu);
    std::cout << (is_absent ? "skipped: " : "failed: ") << error.what() << "\n";
    return is_absent ? skipped : 1;
  }
  return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
}
