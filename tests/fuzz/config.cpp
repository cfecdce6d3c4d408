// Any bytes are either refused as bad input, or give a config whose resolved form reads back the
// same.

#include "io/config/config.hpp"

#include <cstdlib>

#include "solver/core/errors.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace poisson3d;
  io::Config config;
  try {
    config = io::parse_config({data, size}, "/absent/fuzz.yaml");
    if (config.problem.structure.grid.box().size() < 1000)
      validate(config.problem, config.settings);
  } catch (const InputError&) {
    return 0;
  }
  if (!io::problem_difference(config.resolved,
                              io::parse_config(config.resolved, "again.yaml").resolved)
           .empty())
    std::abort();
  return 0;
}
