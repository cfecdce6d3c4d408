// The orders of the closed-form family. Errors are root mean squares over its seeds.

#include <fmt/format.h>

#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/known_problems.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

double error_over_seeds(const std::string& kind, int cells, const Overrides& overrides = {}) {
  const unsigned seeds = kind == "spheres in space" ? 3 : 8;
  double sum = 0;
  for (unsigned seed = 0; seed < seeds; ++seed)
    sum += std::pow(known_problem(kind, seed).error_on(backend(), cells, overrides), 2);
  return std::sqrt(sum / seeds);
}

TEST_CASE("smooth surfaces and square edges leave the second order", "[backend][heavy]") {
  const auto [kind, cells, limit] = GENERATE(table<std::string, int, double>({
      {"eccentric line", 256, 1e-4},
      {"coated line", 256, 1e-4},
      {"axial spheres", 256, 1e-4},
      {"spheres in space", 64, 3e-3},
      {"ball in a field", 256, 2e-4},
      {"square line", 256, 1e-4},
      {"screened ball", 256, 3e-4},
      {"spread charge", 256, 2e-4},
  }));
  const double error = error_over_seeds(kind, cells);
  const double order = std::log2(error_over_seeds(kind, cells / 4) / error) / 2;
  CAPTURE(kind, error, order);
  CHECK(error < limit);
  CHECK(order > 1.7);
}

// A remainder of the shunts' reach hides their order.
TEST_CASE("strips and wires are right wherever they lie between the nodes", "[backend][heavy]") {
  const auto [kind, cells, limit] = GENERATE(table<std::string, int, double>({
      {"stripline", 50, 3e-4},
      {"coplanar strips", 100, 3e-4},
      {"square line", 100, 3e-4},
      {"disc in free space", 100, 3e-4},
      {"thin wire", 32, 2e-3},
      {"thin wire", 256, 2e-3},
  }));
  const double error = error_over_seeds(kind, cells);
  CAPTURE(kind, error);
  CHECK(error < limit);
}

TEST_CASE("the corrections hold in float32", "[backend][heavy]") {
  const std::string kind = GENERATE("coated line", "coplanar strips", "thin wire");
  CAPTURE(kind);
  CHECK_THAT(error_over_seeds(kind, 64, {"solver={precision: float32, tolerance: 1e-5}"}),
             WithinAbs(error_over_seeds(kind, 64), 1e-4));
}

TEST_CASE("the corrections hold on graded grids", "[backend][heavy]") {
  const auto [kind, limit] = GENERATE(table<std::string, double>({{"coated line", 5e-4},
                                                                  {"square line", 3e-4},
                                                                  {"thin wire", 2e-3},
                                                                  {"coplanar strips", 5e-4}}));
  // The steps grow threefold along x, and shrink by half along y.
  const auto bent = [](char axis, double bend) {
    std::string list;
    for (int node = 0; node <= 128; ++node) {
      const double way = node / 64.0 - 1;
      list += fmt::format("{}, ", way + bend * (way * way - 1));
    }
    return fmt::format("{}: [{}]", axis, list);
  };
  const double error = error_over_seeds(
      kind, 128,
      {fmt::format("grid={{coordinates: {{{}, {}, z: [0]}}}}", bent('x', 0.25), bent('y', -0.17))});
  CAPTURE(kind, error);
  CHECK(error < limit);
}

TEST_CASE("the bars of a study cover the closed forms, and are not far wider", "[backend][heavy]") {
  BarTally tally;
  for (const std::string& kind : known_kinds()) {
    // As in the benchmark, but for the largest grids in space.
    for (unsigned seed = 2004; seed < (kind == "spheres in space" ? 2008 : 2016); ++seed)
      tally.add(backend(), known_problem(kind, seed), 8 + 2 * static_cast<int>(seed % 12));
  }
  CHECK(part_within_one(tally.misses) >= 0.99);
  CHECK(std::ranges::max(tally.misses) < 3);
  CHECK(tally.median_width() <= 10);
}

TEST_CASE("flat layers are exact at any tilt, however thin", "[backend]") {
  const KnownProblem problem = known_problem("tilted layer", GENERATE(range(0U, 12U)));
  CAPTURE(problem.yaml(16));
  CHECK(Solved(problem.yaml(16), {"solver.tolerance=1e-10"}).error() < 1e-6);
}

}  // namespace
}  // namespace poisson3d::test
