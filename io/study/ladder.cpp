#include "io/study/ladder.hpp"

#include <fmt/format.h>

#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

void require_room_to_halve(const Structure& last, int level) {
  const Int3 nodes = last.grid.nodes();
  const bool has_tables = !last.grid.has_like_cells() || last.sides_of(Wall::Kind::free_space) != 0;
  if (std::ranges::max(nodes) >
          (has_tables ? most_nodes_on_an_uneven_axis : most_nodes_on_an_axis) / 2 ||
      1.0 * nodes[0] * nodes[1] * nodes[2] > 0x1p45) {
    throw InputError("--levels", fmt::format("level {} is too large for any memory", level),
                     "use fewer levels, or a coarser grid to start from");
  }
}

}  // namespace

std::vector<Rung> ladder_of(const Problem& problem, int levels) {
  std::vector<Rung> rungs{{problem}};
  for (int level = 2; level <= levels; ++level) {
    require_room_to_halve(rungs.back().problem.structure, level);
    rungs.push_back({rungs.back().problem.refined()});
  }
  if (levels >= 3) rungs.insert(rungs.end() - 1, {rungs[levels - 3].problem.refined(3), false});
  return rungs;
}

Settings for_study(Settings settings) {
  if (settings.method == Method::jacobi) {
    settings.method = Method::automatic;
    settings.max_iterations = Settings{}.max_iterations;
  }
  settings.tolerance = settings.stop == Stop::max_error
                           ? std::min(settings.tolerance, study_tolerance)
                           : study_tolerance;
  settings.precision = Precision::float64;
  settings.stop = Stop::max_error;
  return settings;
}

Requests for_study(Requests requests) {
  if (requests.probes.empty()) requests.unit_potentials.clear();
  requests.limits = true;
  return requests;
}

}  // namespace poisson3d::io
