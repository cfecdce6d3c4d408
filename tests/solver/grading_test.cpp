// Where `refine` and `coordinates` put the nodes.

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

Grid grid_of(const std::string& yaml) { return config_of(yaml).problem.structure.grid; }

double largest_ratio(const Axis& axis, bool periodic) {
  double largest = 1;
  for (int link = periodic ? 0 : 1; link < axis.cells(); ++link) {
    const double ratio = axis.step(link) / axis.step((link + axis.cells() - 1) % axis.cells());
    largest = std::max({largest, ratio, 1 / ratio});
  }
  return largest;
}

bool has_node_at(const Axis& axis, double coordinate) {
  return axis.locate(coordinate).fraction == 0;
}

TEST_CASE("random refinements keep their spacings, their faces and the growth") {
  std::mt19937 engine(GENERATE(range(0U, 200U)));
  const auto unit = [&] { return static_cast<double>(engine()) / 0x1p32; };
  const double growth = 1.05 + unit() * unit();
  const double largest = 0.02 + unit() / 3;
  const bool periodic = engine() % 3 == 0;
  struct Wish {
    double lo, hi, spacing;
    bool is_box;
  };
  std::vector<Wish> wishes(1 + engine() % 5);
  std::string yaml = fmt::format(
      "boundary: {{x: {}}}\ngrid:\n  coordinates: {{y: 0, z: [0, 1]}}\n  size: 1\n  spacing: {}\n  "
      "growth: {}\n  refine:\n",
      periodic ? "periodic" : "0", largest, growth);
  for (Wish& wish : wishes) {
    const double spacing = largest * std::pow(1e-5, unit());
    const double lo = 0.9 * unit();
    wish = {lo, lo + std::min(0.1, spacing * std::pow(30, 2 * unit() - 1)), spacing,
            engine() % 2 == 0};
    if (wish.is_box && engine() % 4 == 0) wish.hi = wish.lo;
    yaml += wish.is_box
                ? fmt::format("  - {{spacing: {}, box: {{min: [{}, 0, 0], max: [{}, 0, 1]}}}}\n",
                              spacing, wish.lo, wish.hi)
                : fmt::format("  - {{spacing: {}, sphere: {{center: [{}, 0, 0], radius: {}}}}}\n",
                              spacing, (wish.lo + wish.hi) / 2, (wish.hi - wish.lo) / 2);
  }
  CAPTURE(yaml);
  const Axis axis = grid_of(yaml)[0];
  const Axis finer = axis.refined();
  CHECK(axis.start() == 0);
  CHECK_THAT(axis.end(), WithinAbs(1, 1e-15));
  CHECK(axis.largest_step() <= largest * (1 + 1e-5));
  CHECK(largest_ratio(axis, periodic) <= growth);
  CHECK(largest_ratio(finer, false) <= std::pow(growth, 0.8));
  for (const Wish& wish : wishes) {
    for (int link = 0; link < axis.cells(); ++link) {
      if (axis.coordinate(link + 1) > wish.lo + axis.tolerance() &&
          axis.coordinate(link) < wish.hi - axis.tolerance())
        CHECK(axis.step(link) <= wish.spacing * (1 + 1e-5));
    }
    if (wish.is_box)
      CHECK((has_node_at(axis, wish.lo) && has_node_at(axis, wish.hi) &&
             has_node_at(finer, wish.hi)));
  }
}

TEST_CASE("any two of a count, a size and a spacing make a grid") {
  CHECK(grid_of("grid: {size: [1, 0.3, 2.05], spacing: 0.1}").nodes() == Int3{11, 4, 22});
  CHECK(grid_of("grid: {size: [1, 0.3, 2.05], spacing: 0.1}")[2].end() == 2.05);
  CHECK(grid_of("grid: {nodes: 5}")[0].length() == 4);
  CHECK(grid_of("grid: {cells: [4, 1, 4]}").nodes() == Int3{5, 2, 5});
  CHECK(grid_of("grid: {nodes: [5, 1, 5], spacing: 0.1}")[1].length() == 1);
  CHECK(grid_of("grid: {nodes: 5, axial: true}").nodes() == Int3{5, 1, 5});
  CHECK(grid_of("grid: {nodes: 5, coordinates: {z: [0, 0.1, 0.3, 1]}}")[2].coordinates() ==
        std::vector{0.0, 0.1, 0.3, 1.0});
  CHECK(grid_of("grid: {nodes: 5, coordinates: {z: [0, 0.1, 0.2, 0.3]}}").has_like_cells());
}

TEST_CASE("'around' names an electrode, a material, a source or a wall") {
  const Grid grid = grid_of(
      "grid: {size: 1, spacing: 0.2, refine: [{spacing: 0.01, around: [e, m, q, z_max]}]}\n"
      "electrodes: [{name: e, potential: 1, cylinder: {from: [0.5, 0.5, 0.111], to: [0.5, 0.5, "
      "0.222], radius: 0.02}}]\n"
      "materials: [{name: m, permittivity: 2, union: [{box: {min: 0.301, max: 0.333}}, {box: {min: "
      "0.317, max: 0.35}}]}]\n"
      "sources: [{name: q, charge: 1, at: 0.777}]");
  for (const double z : {0.111, 0.222, 0.301, 0.317, 0.333, 0.35, 0.777, 1.0}) {
    CHECK(has_node_at(grid[2], z));
    CHECK(grid[2].step_at(z - 1e-4) <= 0.012);
  }
  CHECK(grid[2].largest_step() > 0.03);
  CHECK(grid[0].largest_step() > 0.03);
}

TEST_CASE("a grid that cannot be is refused, with the remedy") {
  const auto [yaml, cause] = GENERATE(table<std::string, std::string>({
      {"grid: {nodes: 3, coordinates: {x: [0, 2, 1]}}",
       "1:42: the coordinates along x must rise, but 1 follows 2; sort"},
      {"grid: {nodes: 3, coordinates: {x: [0, 1, 1]}}", "must rise"},
      {"grid: {nodes: 3, coordinates: {x: []}}", "lists no node"},
      {"grid: {nodes: 3, coordinates: {x: [0, 1e-8, 1]}}", "too wide a range"},
      {"grid: {coordinates: {x: [0, 1]}}", "along y"},
      {"grid: {nodes: 3, size: 1, spacing: 1}", "keep two of the three"},
      {"grid: {nodes: 1}", "flat along all three"},
      {"grid: {nodes: 3, growth: 1}", "from 1.001"},
      {"grid: {nodes: 3, refine: [{spacing: 0.1, around: tipp}]}\nelectrodes: [{name: tip, "
       "potential: 1, box: {min: 1, max: 1}}]",
       "did you mean 'tip'"},
      {"grid: {nodes: 3, refine: [{spacing: 0.1}]}", "needs one of 'around' and a shape"},
      {"grid: {nodes: 3, refine: [{spacing: 1e-6, box: {min: 0, max: 2}}]}",
       "too large for any memory; raise the spacings of 'refine'"},
      {"grid: {nodes: 3, refine: [{spacing: 1e-300, box: {min: 0, max: 2}}]}", "raise the spacing"},
      {"grid: {nodes: 3, axial: true, origin: -1}", "starts at -1"},
      {"grid: {nodes: 3, axial: true}\nboundary: {x: periodic}", "cannot be periodic"},
      {"grid: {nodes: 3, axial: true, origin: [1, 0, 0]}\nboundary: free_space", "behind x_min"},
      {"grid: {nodes: 3}\nboundary: {all: free_space, z_min: open}",
       "z_min lies beside a free_space wall"},
      {"grid: {nodes: 3}\nboundary: {z_max: free_space, x_min: y}",
       "x_min lies beside a free_space wall"},
      {"grid: {nodes: [5, 5, 1]}\nboundary: free_space\nsources: [{charge: 1, at: 2}]",
       "net charge of 1 "},
      {"grid: {nodes: 3}\nboundary: free_space\nsources: [{charge: 1, at: 2.1}]",
       "outside the grid"},
      {"grid: {nodes: 3}\nboundary: free_space\nelectrodes: [{potential: 1, box: {min: 2.5, max: "
       "4}}]",
       "lies outside the grid"},
      {"grid: {nodes: 3, axial: true}\nsolver: {method: direct}", "ruled out by the axial grid"},
  }));
  CHECK_THAT(refusal(yaml), holds(cause));
}

}  // namespace
}  // namespace poisson3d::test
