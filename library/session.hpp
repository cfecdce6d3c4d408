#pragma once

// The solver that both the public library and the Python module wrap. Each call from a program is
// made within a `Visit`.

#include "io/study/searched.hpp"
#include "library/solved.hpp"

namespace poisson3d::library {

struct SessionOptions {
  MachineRequest machine{};
  bool solves_again = true;
  bool superposes = false;  ///< See `Superposition`. An answer then depends on the earlier solves.
  /// Whether `Result::analyse` may be left to do, where `max_error` vouches for the potential.
  bool defers_analysis = false;
};

/// A config, assembled once, for any number of solves. Threads take turns at it.
class Session {
 public:
  /// With an accuracy, it makes the search.
  Session(io::Config config, const SessionOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Its results keep only what they need.
  ~Session();

  /// On the finest grid.
  const Structure& structure() const { return grid_->config.problem.structure; }

  std::shared_ptr<Solved> solve(const Variation& variation, const Guess& guess = {});
  /// From any result on a grid of the same nodes. It must outlive the guess.
  Guess start_from(Result& earlier) const;

 private:
  Report run(io::GridJob& grid, const Sources& sources, const Guess& guess,
             const std::function<bool()>& is_late);

  std::shared_ptr<io::GridJob> grid_;
  std::optional<io::Searched> searched_;
  bool holds_other_sources_ = false;  ///< Whether the search's grids do.
  std::map<const io::GridJob*, std::shared_ptr<Record>> records_;  ///< Of each grid's last solve.
  io::Seconds seconds_;                                            ///< Since the last result.
};

}  // namespace poisson3d::library
