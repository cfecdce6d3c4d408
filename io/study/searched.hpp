#pragma once

#include <deque>

#include "io/study/grid_job.hpp"
#include "io/study/search.hpp"

namespace poisson3d::io {

/// A search that has been made, with nothing written, and the jobs of its last grids.
class Searched {
 public:
  /// Runs a job. Its solves are to stop when `is_late`, which may be empty, says so.
  using Run = std::function<Report(GridJob&, const Sources&, const Guess&,
                                   const std::function<bool()>& is_late)>;

  /// With `solves_again` it keeps all the grids that a bar rests on, and else the finest alone.
  Searched(const Config& config, const MachineRequest& request, bool solves_again, Run run);

  /// Solves for other sources on the kept grids, so that their figures get bars of their own. The
  /// guess is for the finest.
  void solve(const Sources& sources, const Guess& guess);

  const std::shared_ptr<GridJob>& finest() const { return grids_.back().grid; }
  /// These two are of the last solve.
  const Report& report() const { return report_; }
  const Verdict& verdict() const { return verdict_; }
  /// That a result is to name.
  double tolerance() const { return tolerance_; }

 private:
  struct Kept {
    std::shared_ptr<GridJob> grid;
    int parts;
    bool misses_a_part;
  };

  Run run_;
  std::deque<Kept> grids_;
  Report report_;
  Verdict verdict_;
  double tolerance_ = 0;
};

}  // namespace poisson3d::io
