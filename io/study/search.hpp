#pragma once

#include "io/config/config.hpp"
#include "io/study/verdict.hpp"
#include "solver/core/stopwatch.hpp"
#include "solver/machine.hpp"

namespace poisson3d::io {

/// The search for a config's `accuracy`. It says which grid to solve on next, and when to end. Its
/// caller runs a job on each, with `starts`, for as long as `advance` returns true.
class Search {
 public:
  /// The config must have an accuracy. Its `max_seconds` count from `clock`. All ranks must make
  /// the same calls.
  Search(const Config& config, const MachineRequest& request, Stopwatch clock = {});
  /// Goes on from an earlier search for the same figures. It solves on that one's last grid again.
  void resume(Verdict earlier);

  /// The config on the grid in hand, with the settings and the requests for it.
  const Config& config() const { return config_; }
  int parts() const { return parts_; }
  /// The machine for that grid. Throws an `InputError` if the first grid does not fit.
  Machine take_machine();
  Starts& starts() { return starts_; }
  /// Whether the solve in hand is to be given up. The first never is, so that there is a result.
  bool is_out_of_time() const;

  /// Takes the report of the grid in hand, and puts the best estimates and the status into it.
  void add(Job& job, Report& report);
  const Verdict& verdict() const { return verdict_; }
  /// What the grid in hand is to store if it is interrupted, so that a resumed search loses
  /// nothing.
  Verdict verdict_to_keep() const { return resumed_.value_or(Verdict{accuracy_.target}); }
  /// What the next grid will roughly take.
  double seconds_ahead() const;
  /// Moves on to the next grid, unless the search is over.
  bool advance();

  /// Does a grid's work. If that fails, and an earlier grid has a result, it ends the search and
  /// returns false. One of several ranks cannot do so alone, and throws.
  bool survives(const std::function<void()>& work);
  /// Ends the search, for a cause that its caller has met.
  void give_up(const std::string& cause) { ending_ = cause; }
  void give_up_for_time();
  /// The warnings about the search as a whole, once it is over.
  std::vector<std::string> warnings() const;

  /// The tolerance that a result is to name.
  double tolerance_kept(const Report& report) const;

 private:
  bool find_room();
  Grid next_grid() const;

  Config config_;
  Problem stated_;
  Accuracy accuracy_;
  MachineRequest request_;
  Stopwatch clock_, on_this_grid_;
  Verdict verdict_;
  std::optional<Verdict> resumed_;  ///< Until its last grid is solved again.
  Starts starts_;
  std::optional<Machine> machine_;
  double first_tolerance_;
  int parts_;
  int next_parts_ = 0;
  int grids_at_the_floor_ = 0;
  double last_seconds_ = 0;
  bool has_result_ = false;
  bool has_failed_ = false;
  std::string ending_;
};

}  // namespace poisson3d::io
