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
  enum class Kind { other, charge, potential, field };
  Kind kind = Kind::other;  ///< A unit potential has a scale of 1, and counts as `other`.
  Vec3 at{};                ///< Of a probe.
  double kink_error = 0;    ///< Of a probe's potential.
};

/// The largest uncertainties among a report's charges and its potentials.
struct Doubts {
  double charge = 0;
  double potential = 0;
};

/// They come in the same order on every grid, and leave out those that are infinite on all. The
/// report must be of a job that asks for the limits, and `solver_error` at least its `max_error`.
/// A scale that its doubts cannot tell from 0, as where symmetry cancels every charge, is all grid
/// error. One from the whole field takes its place.
std::vector<Figure> figures_of(const Problem& problem, Report& report, double solver_error,
                               const Doubts& doubts = {});

}  // namespace poisson3d::io
