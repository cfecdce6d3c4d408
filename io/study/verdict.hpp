#pragma once

#include "io/study/study.hpp"

namespace poisson3d::io {

/// How well the grids of a search have found the figures so far.
struct Verdict {
  double target = 0;
  /// The largest uncertainty of any figure, over its scale. It is NaN while there are too few
  /// grids.
  double reached = not_a_number;
  Study study{};
  Grid base{};  ///< The grid whose steps the levels split.

  /// Of the last grid alone, and not stored.
  struct Hints {
    std::string worst{};           ///< The figure that sets `reached`.
    double noise = 0;              ///< The largest part of a scale that the solver's error takes.
    bool is_at_its_floor = false;  ///< Whether the bars are near an error that no grid lowers.
    bool misses_a_part = false;
  };
  Hints hints{};

  bool is_met() const { return reached <= target; }
  int last_parts() const { return study.levels.empty() ? 0 : study.levels.back().parts; }

  /// The warning that the target is not met, which ends with a cause.
  std::string shortfall(const std::string& cause) const;

  /// Takes the figures of one more grid, and puts their best estimates into its report. That must
  /// be of a job with `for_study`'s requests.
  void add(const Problem& problem, int parts, Report& report);
};

}  // namespace poisson3d::io
