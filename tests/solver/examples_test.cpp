// The figures that the files of configs/ state in their headers.

#include <numbers>

#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

using std::numbers::pi;

TEST_CASE("point_charge", "[backend][heavy]") {
  const Int3 middle{25, 25, 25};
  const Solved as_written(example("point_charge"));
  CHECK(as_written.outcome().status == Status::converged);
  CHECK(std::abs(as_written.last().iteration - 941) <= 2);
  CHECK_THAT(as_written.at(middle), WithinAbs(0.0747275, 2e-6));

  for (const auto& [sweeps, value] :
       {std::pair{1, 0.05}, {3, 0.058333333333333}, {100, 0.072511843477974}}) {
    for (const std::string every : {"1", "7", "24"}) {
      const Solved run(
          example("point_charge", {"solver.precision=float64", "solver.check_every=" + every,
                                   "solver.max_iterations=" + std::to_string(sweeps)}));
      CHECK(run.outcome().status == Status::max_iterations);
      CHECK(run.last().iteration == sweeps);
      CHECK_THAT(run.at(middle), WithinAbs(value, 1e-14));
    }
  }
  for (const std::string method : {"jacobi", "cg", "multigrid", "direct"}) {
    const Solved run(
        example("point_charge", {"solver={tolerance: 1e-11, method: " + method + "}"}));
    CHECK_THAT(run.at(middle), WithinAbs(0.074966756109, 2e-12));
    CHECK_THAT(run.at({35, 25, 25}), WithinAbs(0.001531583081, 2e-12));
    CHECK_THAT(run.at({15, 25, 25}), WithinAbs(0.001544160578, 2e-12));
    double total = 0;
    for (const Conductor& wall : run.analysis().conductors) total += wall.charge;
    CHECK_THAT(total, WithinAbs(-0.3, 1e-9));
    CHECK_THAT(run.analysis().energy, WithinRel(0.15 * 0.074966756109, 1e-9));
    CHECK(run.analysis().max.at == Vec3{25, 25, 25});
    CHECK(run.analysis().min.at == Vec3{0, 0, 0});
  }
}

TEST_CASE("axes", "[backend]") {
  const Solved run(example("axes"));
  const Probe probe = run.probe({0.1, 2.3, 8});
  CHECK_THAT(probe.potential, WithinRel(823.1, 1e-10));
  const std::vector<double> field = run.volume(Quantity::field);
  for (std::size_t i = 0; i < field.size(); ++i)
    CHECK_THAT(field[i], WithinRel(-std::pow(10, i % 3), 1e-9));
  CHECK_THAT(probe.field[2], WithinRel(-100, 1e-9));
}

TEST_CASE("concentric_spheres", "[backend][heavy]") {
  CHECK_THAT(Solved(example("concentric_spheres")).capacitance()[0][0], WithinRel(8.377580, 0.005));
  const Solved fine(example("concentric_spheres", {"grid.nodes=65"}));
  CHECK_THAT(fine.conductor("inner").charge, WithinRel(8.377580, 0.0012));
  // On the inner sphere the field is 1 / (a^2 (1 / a - 1 / b)), and inside it is 0.
  const Probe surface = fine.probe({0.24, 0.32, 0});
  CHECK(surface.potential == 1);
  CHECK_THAT(std::hypot(surface.field[0], surface.field[1], surface.field[2]),
             WithinRel(1 / 0.24, 0.002));
  CHECK(fine.probe({0.2, 0.3, 0.1}).field == Vec3{});
}

TEST_CASE("cooled_block", "[backend]") {
  const Solved run(example("cooled_block", {GENERATE("solver.method=auto", "solver.method=cg",
                                                     "solver.method=multigrid")}));
  CHECK_THAT(run.analysis().min.value, WithinRel(300, 1e-8));
  CHECK_THAT(run.analysis().max.value, WithinRel(300, 1e-8));
  CHECK(Solved(example("cooled_block", {"solver={method: jacobi, max_iterations: 2400}"}))
            .outcome()
            .status == Status::max_iterations);
}

TEST_CASE("cube_capacitance", "[backend][heavy]") {
  for (const auto& [nodes, error] : {std::pair{9, 1e-3}, {17, 4e-4}, {33, 1e-4}}) {
    const Solved run(example("cube_capacitance", {"grid.nodes=" + std::to_string(nodes)}));
    CHECK_THAT(run.capacitance()[0][0] / (4 * pi), WithinRel(0.660678, error));
  }
}

TEST_CASE("dielectric_sphere", "[backend]") {
  CHECK_THAT(Solved(example("dielectric_sphere")).probe({}).field[2], WithinRel(0.5, 0.02));
}

TEST_CASE("floating_slab", "[backend]") {
  const Solved run(example("floating_slab", {GENERATE("solver.method=jacobi", "solver.method=cg",
                                                      "solver.method=auto")}));
  CHECK_THAT(run.conductor("slab").potential.value_or(0), WithinRel(0.26 / 0.75, 1e-7));
  CHECK_THAT(run.conductor("z_max").charge, WithinRel(4.0 / 3, 1e-6));
  for (const double z : {0.25, 0.255, 0.26, 0.51, 0.52, 0.53125})
    CHECK_THAT(run.probe({0.5, 0.5, z}).field[2], WithinRel(-4.0 / 3, 1e-5));
  CHECK_THAT(run.probe({0.5, 0.5, 0.255}).potential, WithinRel(0.255 / 0.75, 1e-6));
}

TEST_CASE("free_charge", "[backend]") {
  const Solved run(example("free_charge"));
  CHECK_THAT(run.probe({}).potential, WithinAbs(0.2527310099, 1e-5));
  CHECK_THAT(run.probe({16, 0, 0}).potential, WithinRel(1 / (64 * pi), 0.002));
}

TEST_CASE("germanium_detector", "[backend]") {
  const Solved run(example("germanium_detector"));
  CHECK_THAT(run.capacitance()[0][0], WithinRel(1.3967e-12, 1e-3));
  // It is depleted, so the potential has no minimum but on the point contact.
  CHECK(run.analysis().min.value == 0);
}

TEST_CASE("hot_wall", "[backend]") {
  CHECK_THAT(Solved(example("hot_wall")).probe({0.5, 0.5, 0.5}).potential,
             WithinRel(10000.0 / 6, 1e-8));
}

TEST_CASE("layers", "[backend]") {
  const Solved run(example("layers", {GENERATE("solver.method=cg", "solver.method=auto")}));
  CHECK_THAT(run.conductor("z_max").charge, WithinAbs(2.31883752, 1e-6));
  for (const double z : {0.40625, 0.43})
    CHECK_THAT(run.probe({0.5, 0.5, z}).field[2], WithinRel(-2.31883752, 1e-5));
  CHECK_THAT(run.probe({0.5, 0.5, 0.4375}).field[2], WithinRel(-2.31883752e-6, 1e-3));
}

TEST_CASE("periodic_pair", "[backend]") {
  const std::string nodes =
      GENERATE("grid.nodes=17", "grid.nodes=18", "grid.nodes=19", "grid.nodes=24");
  const std::vector<double> direct = Solved(example("periodic_pair", {nodes})).volume();
  for (const std::string method : {"jacobi", "cg", "multigrid"}) {
    const Solved run(example("periodic_pair", {nodes, "solver.method=" + method}));
    CHECK(run.outcome().status == Status::converged);
    CHECK(relative_difference(run.volume(), direct) <= 1e-8);
  }
}

TEST_CASE("sines", "[backend]") {
  for (const auto& [nodes, error] : {std::pair{17, 3.219e-3}, {33, 8.036e-4}, {65, 2.008e-4}}) {
    CHECK_THAT(Solved(example("sines", {"grid.nodes=" + std::to_string(nodes)})).error(),
               WithinRel(error, 3e-4));
  }
}

TEST_CASE("every example converges, with an estimate that is safe and not far too large",
          "[backend][heavy]") {
  const std::string name =
      GENERATE("axes", "concentric_spheres", "cooled_block", "cube_capacitance",
               "dielectric_sphere", "floating_slab", "free_charge", "hot_wall", "layers",
               "periodic_pair", "point_charge", "sines");
  const std::vector<double> truth = Solved(example(name, {"solver={tolerance: 1e-15}"})).volume();
  for (const std::string method : {"cg", "multigrid", "auto"}) {
    for (const auto& [precision, tolerance, epsilon] :
         {std::tuple{"float64", 1e-8, 0x1p-52}, {"float32", 1e-4, 0x1p-23}}) {
      const Solved run(example(name, {"solver={}", "solver.method=" + method,
                                      std::string("solver.precision=") + precision}));
      const double error = relative_difference(run.volume(), truth);
      CAPTURE(name, method, precision, error, run.last().iteration);
      CHECK(run.outcome().status == Status::converged);
      CHECK(error <= tolerance);
      CHECK(run.last().max_error <= 100 * std::max(error, 100 * epsilon));
    }
  }
}

}  // namespace
}  // namespace poisson3d::test
