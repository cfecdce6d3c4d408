#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/config/config.hpp"
#include "io/study/verdict.hpp"
#include "solver/machine.hpp"

namespace poisson3d::io {

struct Seconds {
  double setup = 0, solve = 0, write = 0;
};

/// All that a run reports, other than its fields.
struct Summary : Report {
  Settings settings;
  std::string backend, device;
  int ranks = 1;
  Grid grid;
  std::array<bool, 3> periodic{};
  Units units;
  Seconds seconds;
  Index peak_bytes = 0;
  std::string output;
  std::optional<Verdict> verdict;  ///< Of a search for an accuracy.

  static Summary before_solving(const Config& config, const Machine& machine) {
    Summary summary;
    summary.settings = machine.plan.settings;
    summary.backend = machine.backend->name();
    summary.device = machine.backend->device_name();
    summary.ranks = machine.backend->team().size();
    summary.grid = config.problem.structure.grid;
    summary.periodic = config.problem.structure.distinct_nodes().periodic;
    summary.units = {config.length_unit};
    return summary;
  }
};

}  // namespace poisson3d::io
