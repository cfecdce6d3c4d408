#pragma once

#include "solver/job.hpp"

namespace poisson3d::io {

/// One number of a report that depends on the grid.
struct Figure {
  std::string name;
  double* value = nullptr;  ///< In the report.
  bool has_limit = true;
  double noise = 0;  ///< What the solver's own error may change it by.
  double scale = 0;  ///< What `accuracy` is a part of.
};

/// They come in the same order on every grid, and leave out those that are infinite on all. The
/// report must be of a job that asks for the limits, and `solver_error` at least its `max_error`.
std::vector<Figure> figures_of(const Problem& problem, Report& report, double solver_error);

}  // namespace poisson3d::io
