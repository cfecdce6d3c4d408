#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "tests/support/catch.hpp"
#include "tests/support/plain_problem.hpp"
#include "tests/support/random_problem.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

unsigned problem_count() {
  const char* count = std::getenv("POISSON3D_RANDOM_PROBLEMS");
  return count != nullptr ? static_cast<unsigned>(std::stoul(count)) : 120;
}

/// Returns whether the run converged. Only Jacobi, and float32, may fall short.
bool check_promise(const std::string& yaml, const std::vector<double>& truth, Method method,
                   Precision precision, bool may_estimate = false) {
  const bool rough = precision == Precision::float32;
  const double tolerance = rough ? 1e-4 : 1e-8;
  io::Config config = config_of(
      yaml,
      {"solver.method=" + name_of(method), "solver.precision=" + name_of(precision),
       method == Method::jacobi ? "solver.max_iterations=4800" : "solver.max_iterations=20000"});
  config.settings.may_estimate = may_estimate;
  const Solved run(std::move(config));
  std::vector<double> values = run.volume();
  for (std::size_t e = 0; e < run.problem().structure.electrodes.size(); ++e)
    values.push_back(run.analysis().conductors[e].potential.value_or(not_a_number));
  const double error = relative_difference(values, truth);
  CAPTURE(name_of(method), name_of(precision), name_of(run.outcome().status), run.last().iteration,
          run.last().max_error, error);
  if (!rough && method != Method::jacobi) CHECK(run.outcome().status == Status::converged);
  if (run.outcome().status != Status::converged) {
    CHECK(error <= run.last().max_error);  // What falls short must say by how much.
    return false;
  }
  CHECK(error <= tolerance);
  CHECK(run.last().max_error <= tolerance);
  if (!rough && method != Method::jacobi) CHECK(run.analysis().charge_imbalance <= 100 * tolerance);
  return true;
}

void check_promises(Method method) {
  int tried = 0;
  std::array<int, 2> converged{};
  for (unsigned seed = 0; seed < problem_count(); ++seed) {
    const std::string yaml = random_problem(seed);
    CAPTURE(seed, yaml);
    const io::Config config = config_of(yaml);
    if (method == Method::direct &&
        Plan::of(config.problem, config.settings).settings.method != method)
      continue;
    const std::vector<double> truth = dense_solution(config.problem);
    ++tried;
    converged[0] += static_cast<int>(check_promise(yaml, truth, method, Precision::float64));
    converged[1] += static_cast<int>(check_promise(yaml, truth, method, Precision::float32));
    if (method == Method::multigrid) check_promise(yaml, truth, method, Precision::float64, true);
  }
  CAPTURE(name_of(method), tried);
  CHECK(tried > 0.04 * problem_count());
  // Jacobi needs more than its 4,800 sweeps at a high contrast, or on stretched cells.
  for (const int count : converged) CHECK(count >= (method == Method::jacobi ? 0.5 : 0.9) * tried);
}

TEST_CASE("most runs converge, and are then within their tolerance of a dense solve",
          "[backend][random]") {
  const Method method = GENERATE(Method::jacobi, Method::cg, Method::multigrid, Method::direct);
  DYNAMIC_SECTION(name_of(method)) { check_promises(method); }
}

TEST_CASE("shunts and cut cells keep the matrix positive, and max_error true",
          "[backend][random]") {
  int with_negative_entries = 0;
  // Few of these problems have an inverse with negative entries, and the first 20 hold one.
  const unsigned count = std::max(20U, problem_count() / 6);
  for (unsigned seed = 0; seed < count; ++seed) {
    const std::string yaml = random_surfaces(seed);
    CAPTURE(seed, yaml);
    const Problem problem = config_of(yaml).problem;
    const double excess = excess_of_inverse(problem);
    CHECK(excess < 3);  // The bound allows for 4.
    with_negative_entries += static_cast<int>(excess > 1);
    const std::vector<double> truth = dense_solution(problem);
    for (const Method method : {Method::jacobi, Method::cg, Method::multigrid})
      check_promise(yaml, truth, method, Precision::float64);
    check_promise(yaml, truth, Method::multigrid, Precision::float32);
    check_promise(yaml, truth, Method::multigrid, Precision::float64, true);
  }
  CHECK(with_negative_entries > 0);
}

// Strong screening makes one cycle exact but for its rounding.
TEST_CASE("multigrid converges where its first step leaves only rounding", "[backend]") {
  const auto yaml = [](double screening_length) {
    return fmt::format(R"(
grid: {{nodes: [2, 20, 4], size: [0.72, 131, 4.4]}}
boundary: {{all: periodic, y_min: {{robin: {{a: 0.02, b: 1, value: -0.016}}}}, y_max: free_space}}
screening_length: {}
)",
                       screening_length);
  };
  for (int i = 0; i < 200; ++i) {
    const std::string problem = yaml(0.1 + 0.005 * i);
    CAPTURE(problem);
    check_promise(problem, dense_solution(config_of(problem).problem), Method::multigrid,
                  Precision::float64);
  }
}

TEST_CASE("every method agrees with equations that were written down apart from assembly",
          "[backend][random]") {
  const unsigned seed = GENERATE(range(0U, problem_count() / 2));
  const PlainProblem problem = PlainProblem::random(seed);
  const std::vector<double> truth = problem.solve().potential;
  for (const std::string method : {"jacobi", "cg", "multigrid", "auto"}) {
    const Solved run(problem.yaml(), {"solver.method=" + method});
    CAPTURE(seed, problem.yaml(), method);
    CHECK(run.outcome().status == Status::converged);
    CHECK(relative_difference(run.volume(), truth) <= 1e-8);
  }
}

TEST_CASE("capacitance matrices are symmetric, with the signs of a Maxwell matrix",
          "[backend][random]") {
  int checked = 0;
  // Few of these problems have two electrodes, and the first 60 hold enough of them.
  const unsigned count = std::max(60U, problem_count());
  for (unsigned seed = 0; seed < count; ++seed) {
    const std::string yaml = random_problem(seed);
    if (config_of(yaml).problem.structure.electrodes.size() < 2) continue;
    CAPTURE(seed, yaml);
    const auto c = Solved(yaml, {"solver.tolerance=1e-12"}).capacitance();
    const double noise = 1e-6 * std::max(c[0][0], c[1][1]);
    CHECK_THAT(c[0][1], WithinAbs(c[1][0], noise));
    CHECK(c[0][1] <= noise);
    CHECK(c[0][0] + c[1][0] >= -noise);
    ++checked;
  }
  CHECK(checked > 5);
}

}  // namespace
}  // namespace poisson3d::test
