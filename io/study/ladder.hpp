#pragma once

// The grids of a study, and how it solves on them.

#include "solver/job.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {

/// One grid of a study. It is a level, which has half the spacing of the one before; or it lies
/// between the last two levels, and serves only to judge them.
struct Rung {
  Problem problem;
  bool is_level = true;
};

/// From the coarsest to the finest. Throws an `InputError` for one that no memory could hold.
std::vector<Rung> ladder_of(const Problem& problem, int levels);

/// So tight that the solver's error is far below any grid's.
Settings for_study(Settings settings);
/// It adds what tells the figures' limits, and drops the unit potentials that yield no figure.
Requests for_study(Requests requests);

inline constexpr double study_tolerance = 1e-11;
/// A solve that rounding stalls at this error is still good enough.
inline constexpr double largest_stalled_error = 1e-8;

}  // namespace poisson3d::io
