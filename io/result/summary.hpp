#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/study/verdict.hpp"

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
};

}  // namespace poisson3d::io
