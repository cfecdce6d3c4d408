// The back end samples the volume, and is held here to what the host makes of each node.

#include <fmt/format.h>

#include <random>

#include "io/config/expression.hpp"
#include "io/config/functions.hpp"
#include "solver/assembly/chunk_samples.hpp"
#include "solver/geometry/shapes.hpp"
#include "solver/sampling/density_shares.hpp"
#include "tests/support/assembled.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

/// Returns the count of places at which the expression is finite.
int check_against_muparser(const std::string& expression) {
  CAPTURE(expression);
  const Scalar scalar = io::compile_expression(expression, {}, true, "here");
  const Box box{{3, 0, 5}, {140, 3, 7}};
  const auto coordinate = [](int axis, int index) { return 0.0173 * index - 0.31 * axis - 0.4; };
  const std::vector<double> values = evaluate_on(backend(), scalar, box, coordinate).read();
  int finite = 0;
  int wrong = 0;
  for_each_node(box, [&](Int3 at) {
    const Vec3 point{coordinate(0, at[0]), coordinate(1, at[1]), coordinate(2, at[2])};
    const double expected = scalar.varies() ? scalar.function(point) : scalar.constant;
    const double value = values[box.linear_index(at)];
    finite += static_cast<int>(std::isfinite(expected));
    wrong += static_cast<int>(!(value == expected || (std::isnan(value) && std::isnan(expected)) ||
                                std::fabs(value - expected) <= 1e-12 * (1 + std::fabs(expected))));
  });
  CHECK(wrong == 0);
  return finite;
}

std::string random_expression(std::mt19937& engine, int depth) {
  constexpr std::array leaves{"x", "y", "z", "x", "0.5", "2", "-3", "x^2", "y^3", "z^4", "(3*x+1)"};
  constexpr std::array forms{"({0} + {1})",
                             "({0} - {1})",
                             "{0} * {1}",
                             "{0} / (1 + {1}^2)",
                             "-({0})",
                             "+({0})",
                             "({0} < {1})",
                             "({0} >= {1})",
                             "({0} == {1} || {2})",
                             "({0} != 2 && {1})",
                             "({0} > 0 ? {1} : {2})",
                             "({0} <= {1} ? x : {2})",
                             "min({0}, {1}, {2})",
                             "max({0})",
                             "abs({0})"};
  if (depth == 0) return leaves.at(engine() % leaves.size());
  const std::array parts{random_expression(engine, depth - 1), random_expression(engine, depth - 1),
                         random_expression(engine, depth - 1)};
  return fmt::format(fmt::runtime(forms.at(engine() % forms.size())), "(" + parts[0] + ")",
                     "(" + parts[1] + ")", "(" + parts[2] + ")");
}

TEST_CASE("a back end gives an expression the values of muparser", "[backend]") {
  for (const std::string& name : io::function_names()) {
    const bool takes_two =
        std::string("atan2 pow fmod remainder copysign ").find(name + " ") != std::string::npos &&
        name != "sign";
    const std::string call = name + (takes_two ? "(x + y, 1.7 - z)" : "(x + y)");
    CHECK(io::compile_expression(call, {}, true, "here").formula);
    CHECK(check_against_muparser(call) > 0);
  }
  for (const std::string expression :
       {"hypot(x)", "hypot(x, y, z)", "fmax(y, log(x), z)", "min(sqrt(x), 1)", "-x^2", "2^-x",
        "2^x^2", "(x - 1)^2 + (y + 2)^2.5", "x > 1 ? 1 : y > -0.7 ? 2 : 3", "sin(6*x)*cos(5*y)*z",
        "y", "7"})
    CHECK(check_against_muparser(expression) > 0);
  std::mt19937 engine(1);
  for (int trial = 0; trial < 150; ++trial)
    check_against_muparser("x + " + random_expression(engine, 3));
}

TEST_CASE("an expression that nests too deeply for a back end is left to the host", "[backend]") {
  for (const int depth : {Instruction::most_waiting - 1, Instruction::most_waiting}) {
    std::string expression = "x";
    for (int level = 0; level < depth; ++level) expression.insert(0, "y + sin(").append(")");
    const bool fits = depth < Instruction::most_waiting;
    CHECK((io::compile_expression(expression, {}, true, "here").formula != nullptr) == fits);
    CHECK(check_against_muparser(expression) > 0);
  }
}

Dataset random_dataset(const Grid& grid, Dataset::Centering centering) {
  return {grid, centering, [](const Box& box, std::span<double> values) {
            for_each_node(box, [&](Int3 at) {
              values[box.linear_index(at)] = 1 + (at[0] * at[0] + 3 * at[1] + at[0] * at[2]) % 5;
            });
          }};
}

constexpr std::array set_up_grids{
    "grid: {nodes: [12, 9, 10], size: 1}\nboundary: {x: insulating, z_max: open}",
    "grid: {nodes: [12, 9, 10], size: 1}\nboundary: periodic\nneutralize: true",
    "grid: {nodes: [12, 1, 10], size: 1}\nboundary: {z: periodic}",
    "grid: {nodes: [12, 1, 10], size: 1, axial: true}",
    "grid: {nodes: 7, size: 1, coordinates: {y: [0, 0.1, 0.3, 0.4, 0.8, 1]}}\nboundary: {x: "
    "periodic}",
    "grid: {nodes: 7, size: 1}\nboundary: {all: free_space, z_min: 0}"};

// A material that fills the grid and sets nothing makes the host work out every node.
TEST_CASE("the back end lays a background as the host would", "[backend]") {
  const std::string grid = GENERATE(from_range(set_up_grids));
  const std::string kind =
      GENERATE("2 + sin(6*x)*cos(5*y)*z", "x + z < 0.77 ? 1 : 9", "cells", "nodes", "finer");
  CAPTURE(grid, kind);
  Problem problem = config_of(grid + "\nscreening_length: 0.5").problem;
  Structure& structure = problem.structure;
  using enum Dataset::Centering;
  if (kind.find('x') != std::string::npos) {
    structure.permittivity = io::compile_expression(kind, {}, true, "here");
  } else {
    structure.permittivity = random_dataset(structure.grid.refined(kind == "finer" ? 3 : 1),
                                            kind == "nodes" ? nodes : cells);
  }
  const Assembled<double> laid(backend(), problem, Remainder::dropped);
  structure.materials.push_back({box_of(Bounds::of(structure.grid).grown({1, 1, 1}))});
  const Assembled<double> by_host(backend(), problem, Remainder::dropped);
  const Network<double>& one = *laid.system.network;
  const Network<double>& other = *by_host.system.network;
  for (int axis = 0; axis < 3; ++axis)
    CHECK(relative_difference(one.link[axis].read(), other.link[axis].read()) < 1e-13);
  CHECK(relative_difference(one.screening.read(), other.screening.read()) < 1e-13);
  CHECK((one.flags.read() == other.flags.read()));
}

// The host samples a small material's expression itself, so it is given the same one in slices.
TEST_CASE("the back end lays a material's expression as the host would", "[backend]") {
  const std::string more = GENERATE("", "boundary: periodic\nscreening_length: 9");
  const std::string expression =
      GENERATE("2 + sin(x / 4) * cos(y / 5) * z / 40", "'x < 17.3 ? 2 : 9'");
  CAPTURE(more, expression);
  const auto material = [&](double from, double to) {
    return fmt::format("- {{permittivity: {}, box: {{min: [-1, 2.3, {}], max: [50, 33.6, {}]}}}}\n",
                       expression, from, to);
  };
  const std::string start = "grid: {nodes: 40}\n" + more + "\nmaterials:\n";
  const Assembled<double> whole(backend(), config_of(start + material(3, 23)).problem,
                                Remainder::dropped);
  const Assembled<double> sliced(
      backend(), config_of(start + material(3, 13) + material(13, 23)).problem, Remainder::dropped);
  const Network<double>& one = *whole.system.network;
  const Network<double>& other = *sliced.system.network;
  for (const Box& part : {Box{{0, 0, 0}, {39, 39, 12}}, Box{{0, 0, 14}, {39, 39, 39}}}) {
    for (int axis = 0; axis < 3; ++axis)
      CHECK(relative_difference(one.link[axis].read(part), other.link[axis].read(part)) < 1e-13);
    CHECK((one.flags.read(part) == other.flags.read(part)));
    if (one.screening)
      CHECK(relative_difference(one.screening.read(part), other.screening.read(part)) < 1e-13);
  }
  CHECK_THAT(whole.system.contrast, WithinRel(sliced.system.contrast, 1e-3));
}

TEST_CASE("the back end gathers a density as the host would", "[backend]") {
  const std::string grid = GENERATE(from_range(set_up_grids));
  const std::string kind = GENERATE("sin(9*x) + y*z", "cells", "nodes");
  const bool has_shape = GENERATE(false, true);
  CAPTURE(grid, kind, has_shape);
  // The shape holds whole tiles, and has others on its surface.
  Problem problem = config_of(grid + "\nscreening_length: 0.5").problem;
  problem.structure.grid = problem.structure.grid.refined(has_shape ? 5 : 1);
  Density density{io::compile_expression("sin(9*x) + y*z", {}, true, "here")};
  using enum Dataset::Centering;
  if (kind.size() == 5)
    density.value = random_dataset(problem.structure.grid, kind == "nodes" ? nodes : cells);
  if (has_shape) density.shape = box_of({{-1, -1, 0.03}, {0.97, 2, 2}});

  const Assembled<double> bare(backend(), problem, Remainder::dropped);
  const Discretization& d = bare.discretization;
  Deposit<double> deposit(d, bare.system, Remainder::dropped);
  deposit.add({{}, {density}});
  const Box box = d.scene.lattice.box();
  std::vector<double> expected(static_cast<std::size_t>(box.size()));
  Moments moments;
  Leftovers leftovers;
  add_sampled_density(d.scene, d.scales,
                      is_shared_out(density) ? shared_out(d.scene, d.coverage, leftovers)
                                             : cell_by_cell(d.scene, d.coverage),
                      density, box, expected, moments);
  for (Index i = 0; i < box.size() && bare.system.has_constant_stencil(); ++i)
    expected[i] /= d.scene.lattice.share(box.node(i));
  CHECK(relative_difference(deposit.dense.read(), expected) < 1e-13);
  const auto sums = [](const Moments& m) {
    return std::vector{m.net,      m.absolute,  m.dipole[0], m.dipole[2],
                       m.first[1], m.second[0], m.second[2]};
  };
  CHECK(relative_difference(sums(deposit.moments), sums(moments)) < 1e-12);
}

TEST_CASE("a long list of charges gives what many short ones do, and always the same bits",
          "[backend][heavy]") {
  // The first two have several chunks.
  const std::string grid = GENERATE(
      "grid: {nodes: [131, 129, 70], size: 1}\nboundary: {y: periodic, z: periodic}",
      "grid: {nodes: [1100, 1000, 1], size: 1}\nelectrodes: [{potential: 0, box: {min: -1, max: "
      "0.3}}]",
      "grid: {nodes: 9, size: 1}\nelectrodes: [{charge: 0, sphere: {center: 0.4, radius: 0.2}}]");
  CAPTURE(grid);
  const Assembled<double> bare(backend(), config_of(grid).problem, Remainder::dropped);
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> unit(0, 1);
  HostArray<PointCharge> points;
  SpaceCharge apart;
  for (int i = 0; i < 20'000; ++i) {
    PointCharge point{{unit(engine), unit(engine), unit(engine)}, unit(engine) - 0.3};
    if (i % 4 == 0) point.at = {0.7, 0.7, 0.7 + 1e-3 * point.charge};  // They crowd one cell.
    if (i % 50 == 1) point.at.at(i % 3) = i % 100 == 1 ? 0 : 1;
    points.push_back(point);
  }
  const SpaceCharge together{{{points}}, {}};
  for (auto first = points.begin(); first != points.end(); first += 1000)
    apart.charges.push_back({HostArray<PointCharge>(first, first + 1000)});
  const SharedArray rows = SharedArray::over(
      {reinterpret_cast<const double*>(points.data()), 4 * points.size()}, {std::ssize(points), 4});
  const SpaceCharge as_table{{}, {}, {{rows}}};
  const auto gathered = [&](const SpaceCharge& charge) {
    Deposit<double> deposit(bare.discretization, bare.system, Remainder::dropped);
    deposit.add(charge);
    return std::pair{deposit.dense.read(bare.system.free_box), deposit.account.absorbed};
  };
  const auto [on_nodes, absorbed] = gathered(together);
  const auto [expected_on_nodes, expected_absorbed] = gathered(apart);
  CHECK(relative_difference(on_nodes, expected_on_nodes) < 1e-13);
  CHECK(relative_difference(absorbed, expected_absorbed) < 1e-12);
  CHECK((gathered(together).first == on_nodes));
  const auto [from_table, absorbed_from_table] = gathered(as_table);
  CHECK(relative_difference(from_table, expected_on_nodes) < 1e-13);
  CHECK(relative_difference(absorbed_from_table, expected_absorbed) < 1e-12);
  CHECK((gathered(as_table).first == from_table));
}

TEST_CASE("a value that is wrong at one place deep within the grid is refused", "[backend]") {
  const auto [more, cause] = GENERATE(table<std::string, std::string>(
      {{"permittivity: 'hypot(x - 4.5, y - 5.5, z - 6.5) < 0.1 ? -2 : 1'",
        "is -2 at (4.5, 5.5, 6.5)"},
       {"permittivity: 'hypot(x - 4, y - 5, z - 6)'", "is 0 at (4, 5, 6)"},
       {"materials: [{permittivity: 'hypot(x - 4.5, y - 5, z - 6)', box: {min: -1, max: 99}}]",
        "is 0 at (4.5, 5, 6)"},
       {"sources: [{density: '1 / hypot(x - 4, y - 5, z - 6)'}]", "is inf at (4, 5, 6)"}}));
  const std::string yaml = "grid: {nodes: 30}\n" + more;
  CHECK_THAT(refusal(yaml), holds(cause));
  CHECK_THROWS_WITH(Solved(yaml), holds(cause));
}

}  // namespace
}  // namespace poisson3d::test
