// Curved interfaces in three dimensions, and the field at curved surfaces.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>

#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

// The values are from Rayleigh's method of multipoles.
TEST_CASE("a cubic array of spheres is of second order at any contrast", "[backend][heavy]") {
  const auto [contrast, value] =
      GENERATE(table<double, double>({{1e-9, 0.605661}, {10, 1.887740}, {1e9, 2.332884}}));
  const auto error_at = [contrast = contrast, value = value](int cells) {
    const Solved run(fmt::format(
        "grid: {{cells: {}, size: 0.5}}\nboundary: {{all: insulating, z_min: 0, z_max: 1}}\n"
        "materials: [{{permittivity: {}, sphere: {{center: 0, radius: '(0.9 / (4 * "
        "pi))^(1/3)'}}}}]",
        cells, contrast));
    CHECK(run.last().iteration < 30);
    return std::fabs(2 * run.conductor("z_max").charge / value - 1);
  };
  CAPTURE(contrast);
  CHECK(error_at(32) < 1e-3);
  CHECK(std::log2(error_at(8) / error_at(32)) / 2 > 1.7);
}

TEST_CASE("a curved membrane that is far thinner than a cell counts in full", "[backend][heavy]") {
  const std::string shell = R"(
grid: {nodes: 21, size: 1.1}
boundary: insulating
permittivity: 80
materials:
  - {permittivity: 2, difference: [{sphere: {center: 0, radius: 0.705}}, {sphere: {center: 0, radius: 0.7}}]}
electrodes:
  - {name: inner, potential: 1, sphere: {center: 0, radius: 0.4}}
  - {name: outer, potential: 0, outside: {sphere: {center: 0, radius: 1}}}
)";
  CHECK_THAT(Solved(shell).conductor("inner").charge, WithinRel(66.3085, 3e-3));
  CHECK_THAT(Solved(shell, {"grid.nodes=41"}).conductor("inner").charge, WithinRel(66.3085, 1e-3));
  CHECK(warnings_of(shell).empty());
  const std::string film =
      shell.substr(0, shell.find("2, diff")) + "1e9" + shell.substr(shell.find(", diff"));
  CHECK_THAT(warnings_of(film), holds("make it a floating electrode"));
}

TEST_CASE("a ball is the same whole, mirrored and across a seam", "[backend]") {
  const auto conductance = [](const std::string& grid, const std::string& sides,
                              const std::vector<double>& places) {
    std::string yaml = fmt::format(
        "grid: {{spacing: 1, {}}}\nboundary: {{all: {}, y_min: 0, y_max: 1}}\nsolver: {{tolerance: "
        "1e-11}}\nmaterials:\n",
        grid, sides);
    for (const double x : places) {
      for (const double z : places)
        yaml += fmt::format(
            "- {{permittivity: 30, sphere: {{center: [{}, 6.3, {}], radius: 4.3}}}}\n", x, z);
    }
    return Solved(yaml).conductor("y_max").charge;
  };
  const double whole = conductance("cells: [14, 13, 14]", "periodic", {7});
  CHECK_THAT(conductance("cells: [14, 13, 14]", "periodic", {1, 15}), WithinRel(whole, 1e-6));
  CHECK_THAT(4 * conductance("cells: [7, 13, 7]", "insulating", {0}), WithinRel(whole, 1e-6));
}

TEST_CASE("overlapping holes in a good conductor do not slow multigrid", "[backend][heavy]") {
  std::string yaml =
      "grid: {nodes: 33, size: 1}\nboundary: {all: insulating, z_min: 0, z_max: 1}\nsolver: {stop: "
      "residual}\nmaterials:\n";
  for (int i = 1; i <= 40; ++i) {
    const auto spread = [&](double step) { return std::fmod(i * i * step, 1); };
    yaml += fmt::format("- {{permittivity: 1e-9, sphere: {{center: [{}, {}, {}], radius: {}}}}}\n",
                        spread(0.819), spread(0.671), spread(0.549), 0.07 + 0.08 * spread(0.618));
  }
  CHECK(Solved(yaml).last().iteration < 30);
}

/// The root mean square of the field's error over some points of a circle in the plane y = 0, or of
/// a spiral on a sphere.
template <class Field>
double error_around(const Solved& run, const Vec3& centre, double radius, const Field& exact) {
  constexpr int count = 16;
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const double polar = std::numbers::pi * i / (count - 1);
    const double turn = run.grid()[1].is_flat() ? 0 : 2.4 * i;
    const Vec3 outward{std::sin(polar) * std::cos(turn), std::sin(polar) * std::sin(turn),
                       std::cos(polar)};
    const Vec3 miss =
        way_between(run.probe(moved_by(centre, outward, radius)).field, exact(outward));
    sum += dot(miss, miss);
  }
  return std::sqrt(sum / count);
}

TEST_CASE("the field on a conducting ball is of second order", "[backend][heavy]") {
  const auto [grid, x, limit] = GENERATE(table<std::string, double, double>({
      {"cells: 48, size: 1.5, origin: -0.75", 0.013, 2e-3},
      {"axial: true, nodes: [33, 1, 65], size: [1, 1, 2], origin: [0, 0, -1]", 0, 2e-3},
      {"axial: true, nodes: [65, 1, 129], size: [1, 1, 2], origin: [0, 0, -1]", 0, 5e-4},
  }));
  const Solved run(fmt::format(
      "grid: {{{0}}}\nboundary: {{all: {{potential: '(0.007 - z) * (1 - 0.503^3 / ((x - {1})^2 + "
      "y^2 + (z - 0.007)^2)^1.5)'}}}}\n"
      "electrodes: [{{potential: 0, sphere: {{center: [{1}, 0, 0.007], radius: 0.503}}}}]",
      grid, x));
  const auto exact = [](const Vec3& outward) { return scaled(outward, 3 * outward[2]); };
  CHECK(error_around(run, {x, 0, 0.007}, 0.503, exact) < 3 * limit);
}

TEST_CASE("the field is right on a coaxial line's core, and on both sides of its coat",
          "[backend][heavy]") {
  const int thickness = GENERATE(1, 2);
  const auto rod = [](double radius) {
    return fmt::format(
        "cylinder: {{from: [0.013, -1, -0.021], to: [0.013, 2, -0.021], radius: {}}}", radius);
  };
  const auto errors_at = [&](int cells) {
    const Solved run(
        fmt::format("grid: {{nodes: [{0}, {1}, {0}], size: [2, 1, 2], origin: [-1, 0, "
                    "-1]}}\nboundary: {{y: insulating}}\n"
                    "materials: [{{permittivity: 40, {2}}}]\nelectrodes: [{{potential: 1, {3}}}, "
                    "{{potential: 0, outside: {{{4}}}}}]",
                    cells + 1, thickness, rod(0.6), rod(0.25), rod(0.9)));
    const auto error_at = [&](double radius) {
      const double field = 1 / (radius * (radius < 0.6 ? 40 : 1) *
                                (std::log(0.6 / 0.25) / 40 + std::log(0.9 / 0.6)));
      double sum = 0;
      for (int i = 0; i < 16; ++i) {
        const Vec3 outward{std::sin(0.39 * i), 0, std::cos(0.39 * i)};
        const Vec3 found = run.probe(moved_by({0.013, 0.5, -0.021}, outward, radius)).field;
        sum += std::pow(length_of(moved_by(found, outward, -field)) / field, 2);
      }
      return std::sqrt(sum / 16);
    };
    return std::array{error_at(0.25), error_at(0.598), error_at(0.602)};
  };
  const auto coarse = errors_at(128);
  const auto fine = errors_at(256);
  CHECK(coarse[0] < 2e-3);
  CHECK(fine[0] < 5e-4);
  for (const int side : {1, 2}) {
    CHECK(coarse.at(side) < 1e-2);
    CHECK(fine.at(side) < coarse.at(side));
  }
}

}  // namespace
}  // namespace poisson3d::test
