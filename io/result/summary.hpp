#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solver/analysis/results.hpp"
#include "solver/core/grid.hpp"
#include "solver/methods/monitor.hpp"

namespace poisson3d::io {

/// What each quantity is measured in. All are "1" for a problem without units.
struct Units {
  std::string length = "1";

  std::string si(const std::string& unit) const { return length == "1" ? "1" : unit; }
  std::string of(Quantity quantity) const { return si(traits_of(quantity).unit); }
};

struct NamedProbe {
  std::string name;
  Vec3 at{};
  Probe value;
};

struct Seconds {
  double setup = 0, solve = 0, write = 0;
};

/// All that a run reports, other than its fields.
struct Summary {
  Status status = Status::converged;
  Settings settings;
  std::string backend, device;
  int ranks = 1;
  Grid grid;
  std::array<bool, 3> periodic{};
  Units units;
  Progress progress;
  std::optional<Vec3> change_at;
  Analysis analysis;
  std::vector<NamedProbe> probes;
  Capacitance capacitance;
  Seconds seconds;
  Index peak_bytes = 0;
  std::vector<std::string> warnings;
  std::string output;
};

}  // namespace poisson3d::io
