#include "solver/core/errors.hpp"
#include "tests/bench/bench.hpp"

namespace poisson3d::bench {

TextbookRun textbook_loop(int /*nodes*/, int /*most_sweeps*/, double /*tolerance*/,
                          Precision /*precision*/) {
  throw MachineError("the textbook loop needs a build with CUDA");
}

}  // namespace poisson3d::bench
