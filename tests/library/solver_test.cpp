// The public library, as its host sees it.

#include <dlfcn.h>
#include <hdf5.h>
#include <omp.h>

#include <cstdlib>
#include <numbers>
#include <poisson3d.hpp>

#include "tests/support/catch.hpp"

namespace poisson3d::test {
namespace {

const std::string plates = R"(
grid: {nodes: [9, 10, 17], size: [1, 1, 2], origin: [0, 0, -1]}
boundary: {x: periodic, y: {normal_derivative: 0.1}, z_max: 2}
sources: [{charge: 0.1, at: [0.3, 0.4, 0.8]}]
)";
const std::string with_electrodes = plates + R"(
electrodes:
  - {name: tip, potential: 1, sphere: {center: [0.5, 0.5, 0.4], radius: 0.2}}
  - {name: island, charge: 0.5, sphere: {center: [0.5, 0.5, -0.4], radius: 0.2}}
output: {capacitance: true, probes: {p: [0.2, 0.2, 0]}}
)";

SolveOptions options_with(std::vector<std::string> settings = {}) {
  const char* backend = std::getenv("POISSON3D_TEST_BACKEND");
  return {backend != nullptr ? backend : "cpu", std::move(settings)};
}

void check_same(const Answer& found, const Answer& expected, double tolerance) {
  CHECK(found.status == "converged");
  REQUIRE(found.potential.size() == expected.potential.size());
  double difference = 0;
  for (std::size_t i = 0; i < found.potential.size(); ++i)
    difference = std::max(difference, std::fabs(found.potential[i] - expected.potential[i]));
  CHECK(difference <= tolerance);
  for (const auto& [name, charge] : expected.charges)
    CHECK_THAT(found.charges.at(name), WithinAbs(charge, 100 * tolerance));
}

TEST_CASE("each solve starts from the config, and changes what it names") {
  const std::string method = "solver.method=" + std::string(GENERATE("jacobi", "cg", "multigrid"));
  Solver solver(with_electrodes, options_with({method}));
  const auto fresh = [&](std::vector<std::string> settings) {
    settings.push_back(method);
    return solve(with_electrodes, options_with(settings));
  };
  check_same(solver.solve({.potentials = {{"tip", 5}, {"z_min", -1}}}),
             fresh({"electrodes.tip.potential=5", "boundary.z_min=-1"}), 0);
  check_same(solver.solve({.charges = {{"island", 0}}}), fresh({"electrodes.island.charge=0"}), 0);
  check_same(solver.solve({.potentials = {{"island", 3}}}),
             fresh({"electrodes.island.charge=null", "electrodes.island.potential=3"}), 1e-7);
  const Answer plain = solver.solve();
  check_same(plain, fresh({}), 0);
  CHECK(plain.capacitance == fresh({}).capacitance);
  CHECK(plain.probes.at("p").field == fresh({}).probes.at("p").field);
  CHECK(plain.potentials.at("island") == plain.at(4, 4, 5));
  CHECK(plain.z.size() == 17);
  CHECK(plain.z[4] == -0.5);
}

TEST_CASE("points and a density add to the config's sources") {
  const std::string config =
      GENERATE(as<std::string>{}, plates, with_electrodes, plates + "\npermittivity: 2 + z");
  const std::string own = GENERATE("sources.1={density: 0}", "sources.1={density: y}");
  const bool is_rough = GENERATE(false, true);
  const std::string precision = is_rough ? "solver.precision=float32" : "solver.precision=float64";
  const double tolerance = is_rough ? 1e-3 : 1e-7;
  Solver solver(config, options_with({own, precision}));
  check_same(solver.solve({.points = {{0.3, 0.4, 0.8, 1}, {0.9, 0.2, 0, -2}}}),
             solve(config, options_with({own, "sources.0.charge=1.1",
                                         "sources.2={charge: -2, at: [0.9, 0.2, 0]}"})),
             tolerance);
  Changes changes;
  for (const double z : solver.solve().z)
    changes.density.insert(changes.density.end(), std::size_t{9} * 10, z);
  check_same(solver.solve(changes), solve(config, options_with({own, "sources.2={density: z}"})),
             tolerance);
  check_same(solver.solve({.density = std::vector<double>(std::size_t{8} * 9 * 16, 3)}),
             solve(config, options_with({own, "sources.2={density: 3}"})), tolerance);
}

TEST_CASE("a guess saves iterations, and a wrong one does no harm") {
  const std::string method = GENERATE("jacobi", "cg", "multigrid", "direct");
  Solver solver(method == "direct" ? plates : with_electrodes,
                options_with({"solver.method=" + method}));
  const Answer first = solver.solve();
  const Answer again = solver.solve({.guess = first});
  check_same(again, first, 1e-7);
  CHECK(again.iterations <= first.iterations / 2);
  check_same(solver.solve({.potentials = {{"z_max", -3}}, .guess = &first}),
             solver.solve({.potentials = {{"z_max", -3}}}), 1e-7);
}

TEST_CASE("bad changes are refused, and leave the solver usable") {
  Solver solver(with_electrodes, options_with());
  const Answer before = solver.solve();
  const Answer other = solve("grid: {nodes: 3}");
  const std::vector<std::pair<Changes, std::string>> refused{
      {{.potentials = {{"tipp", 1}}}, "did you mean 'tip'"},
      {{.potentials = {{"x_min", 1}}}, "no electrode or fixed wall"},
      {{.potentials = {{"tip", std::nan("")}}}, "NaN"},
      {{.charges = {{"tip", 1}}}, "does not float"},
      {{.potentials = {{"island", 1}}, .charges = {{"island", 1}}}, "both"},
      {{.points = {{0, 9, 0, 1}}}, "outside the grid"},
      {{.density = {1, 2}}, "1530 nodes"},
      {{.density = std::vector<double>(1530, std::nan(""))}, "NaN"},
      {{.guess = other}, "no potential on this grid"}};
  for (const auto& [changes, cause] : refused) {
    CHECK_THROWS_AS(solver.solve(changes), std::invalid_argument);
    CHECK_THROWS_WITH(solver.solve(changes), holds(cause));
  }
  check_same(solver.solve(), before, 0);
}

TEST_CASE("with an accuracy, each answer has bars of its own") {
  const std::string ball = R"(
accuracy: 1e-3
grid: {axial: true}
boundary: free_space
electrodes: [{name: ball, potential: 1, sphere: {center: 0, radius: 1}}]
output: {probes: {p: [0, 0, 2]}}
)";
  const auto check_charge = [](const Answer& answer, double charge) {
    CHECK(std::fabs(answer.charges.at("ball") - charge) <=
          answer.uncertainties.at("conductors.ball.charge"));
  };
  const double capacitance = 4 * std::numbers::pi;
  Solver solver(ball, options_with());
  const Answer first = solver.solve();
  CHECK((first.accuracy.met && first.accuracy.reached <= 1e-3 && first.status == "converged"));
  check_charge(first, capacitance);
  CHECK(first.charges == solve(ball, options_with()).charges);

  const Answer raised = solver.solve({.potentials = {{"ball", 5}}, .guess = first});
  check_charge(raised, 5 * capacitance);
  CHECK(raised.z == first.z);
  check_charge(solver.solve({.potentials = {{"ball", 0}}, .points = {{0, 0, 2, 1}}}), -0.5);
  const Answer near_probe = solver.solve({.points = {{0, 0, 1.9, 50}}});
  CHECK((near_probe.status == "unresolved" && !near_probe.accuracy.met));
  CHECK_THROWS_AS(solver.solve({.potentials = {{"absent", 0}}}), std::invalid_argument);
  check_same(solver.solve(), first, 1e-5);

  const Answer late = solve(ball, options_with({"solver.max_seconds=1e-9"}));
  CHECK((late.status == "unresolved" && !late.accuracy.met && late.uncertainties.empty()));
}

TEST_CASE("the host's settings of OpenBLAS, OpenMP and HDF5 stay as they were") {
  void* blas = dlopen("libopenblas.so.0", RTLD_LAZY);
  REQUIRE(blas != nullptr);
  reinterpret_cast<void (*)(int)>(dlsym(blas, "openblas_set_num_threads"))(2);
  const auto blas_threads = reinterpret_cast<int (*)()>(dlsym(blas, "openblas_get_num_threads"));
  const int blas_before = blas_threads();
  omp_set_num_threads(3);
  int errors = 0;
  H5Eset_auto2(
      H5E_DEFAULT, [](hid_t, void* count) { return ++*static_cast<int*>(count); }, &errors);
  for (const char* name : {"OPENBLAS_NUM_THREADS", "HDF5_USE_FILE_LOCKING"}) unsetenv(name);

  CHECK(solve(plates, {"cpu", {"solver.method=direct", "boundary.z_min={robin: {a: 1, b: 1}}"}})
            .status == "converged");
  CHECK_THROWS_WITH(solve(plates + "permittivity: {file: README.md, dataset: k}"),
                    holds("not an HDF5 file"));

  CHECK(blas_threads() == blas_before);
  CHECK(omp_get_max_threads() == 3);
  CHECK(std::getenv("OPENBLAS_NUM_THREADS") == nullptr);
  CHECK(std::getenv("HDF5_USE_FILE_LOCKING") == nullptr);
  CHECK(errors == 0);
  H5Fopen("/absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
  CHECK(errors == 1);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

}  // namespace
}  // namespace poisson3d::test
