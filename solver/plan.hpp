#pragma once

// What can be said of a job before any work: its method, its memory and its rough cost.

#include <string>

#include "solver/model/problem.hpp"
#include "solver/model/settings.hpp"
#include "solver/model/text.hpp"

namespace poisson3d {

class Backend;

struct Plan {
  Settings settings;       ///< With the method chosen.
  std::string reason;      ///< For that method.
  double bytes = 0;        ///< The back end's peak, on each rank.
  double cpu_seconds = 0;  ///< On one core, to a factor of a few.

  /// `unit_solves` counts the further solves for capacitances and unit potentials. Throws an
  /// `InputError` if the settings name a method that cannot solve the problem.
  static Plan of(const Problem& problem, const Settings& settings, int unit_solves = 0,
                 int ranks = 1);
  /// As `of`, heeding what the back end offers, and refusing a job that its memory cannot hold.
  static Plan on(Backend& backend, const Problem& problem, const Settings& settings,
                 int unit_solves = 0);

  /// Whether the CPU would be done before a GPU has started.
  bool is_small() const;
};

}  // namespace poisson3d
