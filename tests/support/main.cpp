#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <iostream>

#include "solver/core/errors.hpp"
#include "tests/support/backend.hpp"

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  try {
    poisson3d::test::make_backend();
  } catch (const poisson3d::Error& error) {
    std::cout << "skipped: " << error.what() << "\n";
    return skipped;
  }
  return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
}
