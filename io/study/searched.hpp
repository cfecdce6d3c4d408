#pragma once

#include <deque>

#include "io/study/search.hpp"

namespace poisson3d::io {

/// A search that has been made, with nothing shown or written, and the jobs of its last grids.
class Searched {
 public:
  /// With `solves_again` it keeps all the grids that a bar rests on, and else the finest alone.
  Searched(const Config& config, const MachineRequest& request, bool solves_again);

  /// Solves for other sources on the kept grids, so that their figures get bars of their own. The
  /// guess is for the finest.
  void solve(const Sources& sources, const Guess& guess);

  /// On the finest grid.
  const Problem& problem() const { return grids_.back()->problem; }
  Solution& solution() { return grids_.back()->job.solution(); }
  /// These two are of the last solve.
  const Report& report() const { return report_; }
  const Verdict& verdict() const { return verdict_; }

 private:
  struct OnGrid {
    OnGrid(const Config& config, Machine given, int own_parts);

    Problem problem;
    Machine machine;
    Job job;
    int parts;
    bool misses_a_part = false;
  };

  std::deque<std::unique_ptr<OnGrid>> grids_;
  Report report_;
  Verdict verdict_;
};

}  // namespace poisson3d::io
