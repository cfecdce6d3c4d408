#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "solver/backend/cpu/tiling.hpp"
#include "solver/backend/cuda/mapping.hpp"
#include "solver/backend/passes.hpp"
#include "tests/support/assembled.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

/// Charges on the edges of any tile of 8, 28 or 56 nodes, and next to the walls.
std::string charges_on_edges(Int3 nodes) {
  std::string list;
  for (const int place : {0, 1, 7, 8, 27, 28, 55, 56, 59, 60, 63, 64, 1000}) {
    const auto at = [&](int axis, int shift) { return std::min(place + shift, nodes[axis] - 2); };
    list += fmt::format("{{charge: {}, at: [{}, {}, {}]}}, ", 1 + place % 5, at(0, 0),
                        at(1, place % 2), at(2, 0));
  }
  return list;
}

enum class Path { generic, tuned, deepest_on_cpu };

template <class Real>
SweepReport sweep_by(Path path, const Domain& domain, const Sweeps<Real>& batch) {
  if (path == Path::generic) return backend().sweep_generic(domain, batch);
  if (path == Path::tuned) return backend().sweep(domain, batch);
  // Left to itself, the CPU makes deep passes only over grids that are larger than its caches.
  return run_passes(batch, cpu::best_depth, [&](const Pass<Real>& pass, bool measure) {
    return backend().run_pass(domain, pass, measure);
  });
}

template <class Real>
void compare_with_generic(const std::string& yaml) {
  const Assembled<Real> assembled(backend(), config_of(yaml).problem, Remainder::dropped);
  const System<Real>& system = assembled.system;
  const Equations<Real>& equations = assembled.equations;
  std::mt19937 engine(1);
  std::vector<Real> noise(static_cast<std::size_t>(system.domain.box.size()));
  for (Real& value : noise) value = static_cast<Real>(engine() % 1000) / 999;

  const auto run = [&](Path path, int count, int checks, const std::vector<double>& weights,
                       bool from_zero) {
    Vector<Real> u = from_zero ? equations.zeros() : equations.start();
    Vector<Real> spare = from_zero ? equations.zeros() : equations.start();
    u.nodes.write(system.domain.box, noise);
    const Sweeps<Real> batch{system.uniform, equations.load(), u.nodes.view(), spare.nodes.view(),
                             weights,        from_zero,        count,          checks};
    const SweepReport report = sweep_by(path, equations.rhs().domain, batch);
    return std::pair{(report.swapped ? spare : u).nodes.read(), report.changes};
  };
  const auto compare = [&](int count, int checks, const std::vector<double>& weights,
                           bool from_zero) {
    CAPTURE(count, checks);
    const auto expected = run(Path::generic, count, checks, weights, from_zero);
    CHECK((run(Path::tuned, count, checks, weights, from_zero) == expected));
    if (!backend().is_gpu())
      CHECK((run(Path::deepest_on_cpu, count, checks, weights, from_zero) == expected));
  };
  for (const auto& [count, checks] : {std::pair{1, 3}, {2, 0}, {3, 1}, {7, 0}, {13, 2}})
    compare(count, checks, {1}, false);
  compare(3, 0, {0.5, 0.8, 2.2}, true);
}

template <class Real>
void compare_on_all_walls(Int3 nodes) {
  const std::string walls = GENERATE(
      "{all: {potential: 'x + y * z'}}", "insulating", "periodic",
      "{x: periodic, y_min: insulating, y_max: 2, z_min: {normal_derivative: x}, z_max: open}",
      "{x_min: {robin: {a: 1, b: 2, value: y}}, x_max: 1, y: periodic, z_min: 3, z_max: "
      "insulating}");
  for (const std::string density : {"1", "sin(x + y + z)"}) {
    const std::string yaml = fmt::format(
        "grid: {{nodes: [{}]}}\nboundary: {}\nneutralize: true\nsources: [{}{{density: {}}}]",
        fmt::join(nodes, ", "), walls, charges_on_edges(nodes), density);
    CAPTURE(yaml);
    compare_with_generic<Real>(yaml);
  }
}

TEMPLATE_TEST_CASE("the tuned sweep gives the generic loop's bits", "[backend][sweep]", float,
                   double) {
  compare_on_all_walls<TestType>(GENERATE(Int3{2, 2, 2}, Int3{3, 3, 3}, Int3{31, 33, 2},
                                          Int3{2, 67, 31}, Int3{33, 3, 37}, Int3{131, 37, 11}));
}

TEMPLATE_TEST_CASE("the tuned sweep gives those bits over many tiles", "[backend][sweep][heavy]",
                   float, double) {
  compare_on_all_walls<TestType>(GENERATE(Int3{131, 71, 23}, Int3{257, 129, 9}, Int3{66, 67, 68}));
}

// On an H100 these take each of the tiles, and the last marches far enough for the unrolled loop.
TEMPLATE_TEST_CASE("the tuned sweep gives those bits on larger grids", "[.][gpu]", float, double) {
  const Int3 nodes = GENERATE(Int3{115, 119, 100}, Int3{112, 120, 68}, Int3{300, 200, 190});
  const std::string walls = GENERATE("{all: 1, x_max: 2}", "{all: 1, z: periodic}", "open");
  const std::string density = GENERATE("1", "sin(x + y + z)");
  CAPTURE(nodes, walls, density);
  compare_with_generic<TestType>(
      fmt::format("grid: {{nodes: [{}]}}\nboundary: {}\nsources: [{}{{density: {}}}]",
                  fmt::join(nodes, ", "), walls, charges_on_edges(nodes), density));
}

TEMPLATE_TEST_CASE("and on a grid that is large enough for a shell along plain walls", "[.][gpu]",
                   float, double) {
  const Int3 nodes{259, 250, 131};
  compare_with_generic<TestType>(fmt::format(
      "grid: {{nodes: [{}]}}\nboundary: {{x: periodic, y_min: insulating}}\nsources: [{}]",
      fmt::join(nodes, ", "), charges_on_edges(nodes)));
}

TEST_CASE("multigrid's sweeps may give the projection of their result", "[backend]") {
  const std::string walls = GENERATE("0", "{x: periodic}", "{y: periodic, z: periodic}");
  const Box rows = GENERATE(Box{}, Box{{0, 22, 9}, {150, 61, 30}}, Box{{0, 0, 30}, {150, 75, 40}});
  CAPTURE(walls, rows.lo);
  const Assembled<float> assembled(
      backend(),
      config_of("grid: {nodes: [150, 75, 40]}\nsources: [{density: sin(x + y * z)}]\nboundary: " +
                walls)
          .problem,
      Remainder::dropped);
  const System<float>& system = assembled.system;
  Vector<float> z = assembled.equations.zeros();
  Vector<float> spare = assembled.equations.zeros();
  Sweeps<float> batch{system.uniform,
                      assembled.equations.load(),
                      z.nodes.view(),
                      spare.nodes.view(),
                      {0.5, 0.8, 1.7},
                      false,
                      3};
  const Box left_out = rows.intersection(system.domain.box);
  batch.projects_outside = left_out;
  const SweepReport report = backend().sweep(system.domain, batch);
  Field<float>& result = (report.swapped ? spare : z).nodes;
  result.write(left_out, std::vector<float>(left_out.size()));
  const Totals expected =
      backend().run(system.domain, Project<float>{system.uniform, batch.load.dense, result.view()});
  const Totals found = report.projection.value_or(Totals{});
  CHECK_THAT(found.total(), WithinRel(expected.total(), 1e-6));
  CHECK(found.largest() == expected.largest());
}

TEST_CASE("a batch ends at the first check within its threshold", "[backend][sweep]") {
  const std::string nodes = GENERATE("grid.nodes=20", "grid.nodes=[90, 60, 40]");
  const auto run = [&](const std::string& solver) {
    return Solved("grid: {}\nsources: [{charge: 1, at: 9}]", {nodes, "solver=" + solver});
  };
  const Solved stopped = run("{method: jacobi, stop: max_change, tolerance: 1e-4, check_every: 5}");
  const auto sweeps = [&](Index count) {
    return run(fmt::format("{{method: jacobi, max_iterations: {}}}", count));
  };
  CHECK(stopped.last().max_change <= 1e-4);
  CHECK(sweeps(stopped.last().iteration - 5).last().max_change > 1e-4);
  CHECK((sweeps(stopped.last().iteration).volume() == stopped.volume()));
}

TEST_CASE("the GPU's mappings give each node to one thread") {
  const Int3 nodes = GENERATE(Int3{3, 3, 3}, Int3{35, 4, 70}, Int3{300, 3, 5}, Int3{131, 71, 130});
  const Domain domain = Domain::over(Layout::padded(Box::of(nodes)),
                                     {{1, 1, 1}, {nodes[0] - 1, nodes[1] - 1, nodes[2]}});
  const auto map = gpu::ColumnMapping::of(domain, false);
  std::vector<int> visits(static_cast<std::size_t>(domain.box.size()));
  for (unsigned block = 0; block < map.blocks(); ++block) {
    for (int thread = 0; thread < gpu::ColumnMapping::threads; ++thread) {
      for_each_node(map.column(block, thread),
                    [&](Int3 at) { ++visits.at(domain.box.linear_index(at)); });
    }
  }
  CHECK(std::ranges::count(visits, 1) == domain.box.size());

  for (const double step_bonus : {0.5, 2.0}) {
    const auto order = gpu::MarchOrder::of(nodes[0], domain.box, 132, 10, step_bonus);
    const Box work{{0, 0, domain.box.lo[2]}, {nodes[0], 1, domain.box.hi[2]}};
    std::vector<int> taken(static_cast<std::size_t>(work.size()));
    for (unsigned block = 0; block < order.blocks; ++block) {
      order.for_each_stretch(block, [&](int tile, int from, int to) {
        for (int k = from; k < to; ++k) ++taken.at(work.linear_index({tile, 0, k}));
      });
    }
    CHECK(std::ranges::count(taken, 1) == work.size());
  }
  for (const Unfolded axis : {Unfolded::of(domain, 0), Unfolded{1, nodes[0], 0, nodes[0]}}) {
    const auto tiles = gpu::HaloTiles::of(axis, 32, GENERATE(3, 4, 8), GENERATE(1, 8));
    for (int i = axis.lo; i < axis.hi; ++i) {
      int owners = 0;
      for (int tile = 0; tile < tiles.count; ++tile)
        owners += static_cast<int>(tiles.owns(tile, i) && i >= tiles.start(tile) &&
                                   i < tiles.start(tile) + 32);
      CHECK(owners == 1);
    }
  }
}

}  // namespace
}  // namespace poisson3d::test
