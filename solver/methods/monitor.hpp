#pragma once

#include <optional>
#include <vector>

#include "solver/core/box.hpp"
#include "solver/model/settings.hpp"

namespace poisson3d {

/// The figures of one iterate; NaN where one was not computed.
struct Check {
  Index iteration = 0;
  double max_change = not_a_number;
  double max_error = not_a_number;
  double residual = not_a_number;

  double figure(Stop stop) const {
    if (stop == Stop::max_error) return max_error;
    return stop == Stop::max_change ? max_change : residual;
  }
};

/// All that a solve needs to go on, besides the iterate.
struct Progress {
  Check last;
  double least_change = infinity;  ///< Jacobi has stalled when this stops falling.
  Index least_change_at = 0;
};

struct Outcome {
  Status status = Status::converged;
  Progress progress;
  std::optional<Int3> change_at;  ///< Where the last iteration changed the most.
  Index bound_iterations = 0;     ///< Of the side solves, which serve only to bound the error.
  std::vector<std::string> warnings{};
};

/// Watches a solve. The solver itself neither prints nor writes.
class Monitor {
 public:
  Monitor() = default;
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  virtual ~Monitor() = default;

  virtual void checked(const Check& /*check*/) {}
  /// Called before the first iteration and often after it. The iterate may be read during the call.
  virtual void paused(const Progress& /*progress*/) {}
  /// The first iteration after `iteration` at which `paused` must be called.
  virtual Index next_pause(Index /*iteration*/) const { return std::numeric_limits<Index>::max(); }
  /// Called before each iteration of a side solve, with the number of those so far.
  virtual void bounding_error(Index /*iterations*/) {}
  virtual bool wants_stop() const { return false; }
};

}  // namespace poisson3d
