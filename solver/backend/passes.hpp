#pragma once

// Several Jacobi sweeps in one pass over memory. A tile reads a halo as deep as the pass, and
// sweeps it too, so tiles need nothing from each other.

#include <algorithm>
#include <utility>

#include "solver/backend/operations.hpp"

namespace poisson3d {

inline constexpr int deepest_pass = 6;

template <class Real>
struct Pass {
  int depth = 1;
  std::array<Relaxation<Real>, deepest_pass> steps{};
  Load<Real> load;
  Faces walls;
  View<const Real> u;  ///< Empty for a field of zeros.
  View<Real> next;
  /// Only these planes of the domain are written and measured.
  std::array<int, 2> planes{std::numeric_limits<int>::min(), std::numeric_limits<int>::max()};

  bool is_plain() const {
    return std::all_of(steps.begin(), steps.begin() + depth,
                       [](const Relaxation<Real>& step) { return step.keep == 0; });
  }
  Box written(const Domain& domain) const {
    return domain.box.intersection(domain.box.with(2, planes[0], planes[1]));
  }
};

/// One axis of a domain, continued past its ends by mirror images or periodic copies.
struct Unfolded {
  int lo = 0;
  int hi = 0;
  int before = 0;
  int after = 0;

  static Unfolded of(const Domain& domain, int axis) {
    return {domain.box.lo[axis], domain.box.hi[axis], domain.beyond[lower_side(axis)],
            domain.beyond[upper_side(axis)]};
  }

  POISSON_HD bool fixed_below() const { return before == lo - 1; }
  POISSON_HD bool fixed_above() const { return after == hi; }
  bool is_fixed() const { return fixed_below() && fixed_above(); }
  POISSON_HD bool is_free(int index) const { return lo <= index && index < hi; }

  /// The stored node whose value `index` has: a fixed wall's, for any index past that wall.
  POISSON_HD int fold(int index) const {
    if (is_free(index)) return index;
    const bool periodic = before == hi - 1 && after == lo;
    while (!is_free(index)) {
      if (index < lo) {
        if (fixed_below()) return before;
        index = periodic ? index + (hi - lo) : 2 * lo - index;
      } else {
        if (fixed_above()) return after;
        index = periodic ? index - (hi - lo) : 2 * (hi - 1) - index;
      }
    }
    return index;
  }
};

/// Calls `run(pass, is_last)` for the passes of the sweeps from one check to the next, and notes
/// in `report` where they leave the iterates.
template <class Real, class Run>
void for_each_pass(const Sweeps<Real>& batch, int max_depth, bool from_zero, SweepReport& report,
                   Run&& run) {
  Pass<Real> pass{1, {}, batch.load, batch.op.faces, {}, {}};
  for (int done = 0; done < batch.count; done += pass.depth) {
    pass.depth = std::min(max_depth, batch.count - done);
    for (int stage = 0; stage < pass.depth; ++stage) {
      const double weight = batch.weights[(done + stage) % batch.weights.size()];
      pass.steps[stage] = Relaxation<Real>::of(batch.op, weight, batch.load.background);
    }
    pass.u = from_zero && done == 0 ? View<Real>{} : report.swapped ? batch.spare : batch.u;
    pass.next = report.swapped ? batch.u : batch.spare;
    run(pass, done + pass.depth == batch.count);
    report.swapped = !report.swapped;
    report.lag = pass.depth;
  }
}

/// Runs a batch with the host testing each check. `run(pass, measure)` returns the max change of
/// the pass's last sweep if asked to measure it.
template <class Real, class Run>
SweepReport run_passes(const Sweeps<Real>& batch, int max_depth, Run&& run) {
  SweepReport report;
  for (int check = 0; check < std::max(batch.checks, 1); ++check) {
    for_each_pass(batch, max_depth, batch.from_zero && check == 0, report,
                  [&](const Pass<Real>& pass, bool is_last) {
                    const bool measure = is_last && batch.checks > 0;
                    const double change = run(pass, measure);
                    if (measure) report.changes.push_back(change);
                  });
    if (batch.checks > 0 && ends_batch(report.changes.back(), batch.threshold)) break;
  }
  return report;
}

}  // namespace poisson3d
