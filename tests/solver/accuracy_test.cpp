// Searches for an accuracy: their grids, their estimates, and their bars against the closed forms.

#include <fmt/format.h>

#include "io/study/verdict.hpp"
#include "solver/analysis/refinement.hpp"
#include "solver/spacing/alignment.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/known_problems.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

GridLadder ladder_for(const std::string& yaml) {
  return io::parse_config("accuracy: 1e-3\n" + yaml, "search.yaml").accuracy.value().ladder;
}

TEST_CASE("a search that has met its accuracy is within it", "[backend][heavy]") {
  SearchTally tally;
  for (const std::string& kind : kinds_for_a_search()) {
    const bool is_in_space = known_problem(kind, 0).is_in_space();
    for (unsigned seed = 4000; seed < (is_in_space ? 4001 : 4002); ++seed) {
      for (const double accuracy : {1e-2, 1e-3, 1e-4}) {
        if (!is_in_space || accuracy > 1e-4)
          tally.add(backend().name(), known_problem(kind, seed), accuracy);
      }
    }
  }
  CHECK(std::ssize(tally.errors) == tally.problems);
  CHECK(std::ranges::max(tally.errors) <= 1);
  CHECK(part_within_one(tally.misses) >= 0.99);
  CHECK(std::ranges::max(tally.misses) < 3);
}

TEST_CASE("the solver's error on a search's grids is within its estimate", "[backend][heavy]") {
  for (const std::string& kind : kinds_for_a_search()) {
    const KnownProblem problem = known_problem(kind, 1);
    io::Config config = config_of(problem.yaml_for(1e-3));
    config.problem.structure.grid =
        config.accuracy.value().ladder.grid(problem.is_in_space() ? 2 : 8);
    const Solved rough(config);
    config.settings = {.tolerance = 1e-11};
    const Solved fine(config);
    CAPTURE(kind);
    CHECK(relative_difference(rough.volume(), fine.volume()) <=
          rough.last().max_error + fine.last().max_error);
  }
}

TEST_CASE("solves that have stalled far off meet no accuracy, though all their figures are noise") {
  const io::Config config =
      config_of("{grid: {nodes: 5}, boundary: {all: insulating, z_min: 0, z_max: 1}}");
  Job job(backend(), config.problem, config.settings, {.limits = true});
  const double error = GENERATE(1e-9, 1e5);
  io::Verdict verdict{1e-3};
  for (const int parts : {2, 3, 4}) {
    JobObserver observer;
    Report report = job.run(observer);
    report.largest_error = error;
    verdict.add(config.problem, parts, report);
  }
  CHECK(verdict.is_met() == (error < 1));
}

TEST_CASE("an estimate's bar covers an error of any order") {
  const double order = GENERATE(0.35, 0.7, 1.0, 4.0 / 3, 1.7, 2.0, 3.0);
  std::vector<int> parts;
  std::vector<double> values;
  for (int count = 2; count <= 32; count = GridLadder::parts_after(count)) {
    parts.push_back(count);
    values.push_back(5 + std::pow(count, -order));
    if (values.size() < 3) continue;
    const Estimate estimate = Estimate::along(parts, values, Estimate::Fall::smooth);
    CAPTURE(order, count);
    CHECK(std::fabs(estimate.value - 5) <= estimate.uncertainty);
    CHECK_THAT(Trend::along(parts, values, 0).order.value_or(0), WithinAbs(order, 1e-6));
    if (order == 2) CHECK_THAT(estimate.value, WithinAbs(5, 1e-12));
  }
}

// As at the corners of a checkerboard of high contrast.
TEST_CASE("an estimate's bar covers an error that falls as one over a logarithm") {
  std::vector<int> parts;
  std::vector<double> values;
  for (int count = 2; count <= 256; count = GridLadder::parts_after(count)) {
    parts.push_back(count);
    values.push_back(1 / (2 + std::log(count)));
    if (values.size() < 3) continue;
    const Estimate estimate = Estimate::along(parts, values, Estimate::Fall::smooth);
    CHECK(estimate.value <= estimate.uncertainty);
  }
}

TEST_CASE("every grid of a ladder has nodes on the faces, and its finest steps at the edges") {
  const GridLadder ladder = ladder_for(R"(
grid: {size: 10}
materials: [{permittivity: 4, box: {min: -1, max: [11, 11, 2.13]}}]
electrodes: [{potential: 1, box: {min: [3.31, 4.07, 3.3], max: [4.59, 5.2, 4.9]}}])");
  for (int parts = ladder.first_parts(); parts < 10; parts = GridLadder::parts_after(parts)) {
    const Grid grid = ladder.grid(parts);
    for (const auto& [axis, face] : {std::pair{0, 3.31}, {0, 4.59}, {1, 4.07}, {2, 4.9}}) {
      CHECK(grid[axis].locate(face).fraction == 0);
      CHECK(grid[axis].step_at(face) < grid[axis].largest_step() / 4);
    }
    CHECK(grid[2].locate(2.13).fraction == 0);
  }
}

TEST_CASE("only what lies on the nodes counts as having a smooth error") {
  const auto [contents, is_aligned] = GENERATE(table<std::string, bool>({
      {"electrodes: [{potential: 1, box: {min: [-3, 2, 2], max: 5}}]", true},
      {"electrodes: [{potential: 1, box: {min: 2, max: [5, 5, 5.5]}}]", false},
      {"materials: [{permittivity: 2, sphere: {center: 4, radius: 2}}]", false},
      {"sources: [{charge: 1, at: 3}, {density: 1, box: {min: 1, max: 2}}]", true},
      {"sources: [{charge: 1, at: 3.5}]", false},
      {"sources: [{density: x}]", false},
  }));
  CAPTURE(contents);
  const Problem problem = io::parse_config("grid: {nodes: 9}\n" + contents, "plain.yaml").problem;
  CHECK(lies_on_nodes(problem, {{1, 2, 3}}, problem.structure.grid) == is_aligned);
  CHECK(!lies_on_nodes(problem, {{1, 2, 3.1}}, problem.structure.grid));
}

TEST_CASE("the first grid resolves what the problem holds") {
  const auto [contents, place, most] = GENERATE(table<std::string, double, double>({
      {"screening_length: 1e-3", 0, 1e-3},
      {"sources: [{density: 'exp(-((x - 0.4) / 0.004)^2)'}]", 0.4, 0.004},
      {"electrodes: [{potential: 1, sphere: {center: 0.4, radius: 0.002}}]", 0.4, 0.001},
      {"sources: [{charge: 1, at: 0.4}]\noutput: {probes: {p: [0.41, 0.4, 0.4]}}", 0.4, 0.004},
      {"electrodes: [{potential: 1, box: {min: [0.003, 0.3, 0.3], max: 0.6}}]", 0.003, 0.003},
      {"boundary: {x_min: 'abs(y - 0.4) < 0.02 ? 1 : exp(-((y - 0.7) / 0.005)^2)'}", 0, 0.005},
      {"electrodes: [{potential: 1, box: {min: 0.3, max: 0.6}}]\noutput: {probes: {p: [0.6001, "
       "0.6001, 0.5]}}",
       0.6001, 1e-4},
  }));
  CAPTURE(contents);
  const GridLadder ladder = ladder_for("grid: {size: 1}\n" + contents);
  const Grid first = ladder.grid(ladder.first_parts());
  CHECK(first[0].step_at(place) <= most);
  CHECK(first.box().size() < 200'000);
}

TEST_CASE("a count or a refinement that is given is the coarsest grid") {
  for (const std::string grid :
       {"grid: {nodes: [5, 6, 7], size: 1}",
        "grid: {size: 1, spacing: 0.25, refine: [{spacing: 0.05, box: {min: 0, max: 0.1}}]}"}) {
    const GridLadder ladder = ladder_for(grid);
    CHECK(ladder.grid(ladder.first_parts()).nodes() ==
          io::parse_config(grid, "plain.yaml").problem.structure.grid.nodes());
  }
}

TEST_CASE("a rim is right where the steps around it differ widely", "[backend]") {
  const KnownProblem disc{
      "axial: true, size: [1, 1, 2], origin: [0, 0, -1]",
      {0.5, 0, 1},
      "boundary: free_space\nelectrodes: [{name: core, potential: 1, cylinder: {from: &centre [0, "
      "0, -0.03917006734758615], to: *centre, radius: 0.6093383078463376}}]\n",
      {{"conductors.core.charge", 8 * 0.6093383078463376}}};
  SearchTally tally;
  tally.add(backend().name(), disc, 1e-3);
  CHECK(tally.errors.at(0) <= 1);
}

}  // namespace
}  // namespace poisson3d::test
