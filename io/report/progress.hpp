#pragma once

#include <string>

#include "solver/core/interruption.hpp"
#include "solver/core/stopwatch.hpp"
#include "solver/solver.hpp"

namespace poisson3d::io {

/// Says when a line of progress is due: often on a terminal, and ever more rarely in a log.
class Pace {
 public:
  Pace();
  double seconds() const { return clock_.seconds(); }
  bool is_due();

 private:
  Stopwatch clock_;
  double next_line_;
};

/// From now on, this thread's long stages of set-up show their progress.
void show_set_up_progress();

/// Tells the user how a solve is going.
class ProgressLine {
 public:
  /// `faster` names a method to suggest if this one is going to take long; it may be empty.
  ProgressLine(Settings settings, std::string label, std::string faster);

  void update(const Check& check);
  /// For the side solves that bound the error.
  void update_bound(Index iterations);
  /// Suggests the faster method, once, if that many seconds are long.
  void expect(double seconds);

 private:
  struct Sample {
    double time = not_a_number;
    Check check;
  };

  double seconds_left(const Sample& now) const;

  Settings settings_;
  std::string label_, faster_;
  Pace pace_;
  Sample older_, newer_;  ///< The rates are taken since `older_`, some way back.
};

/// Shows a solve's progress.
class ProgressWatcher : public Watcher {
 public:
  ProgressWatcher(const Settings& settings, const std::string& label,
                  const std::string& faster = {})
      : line_(settings, label, faster) {}

  void paused(const Progress& progress) override {
    Interruption::poll();
    line_.update(progress.last);
  }
  void bounding_error(Index iterations) override {
    Interruption::poll();
    line_.update_bound(iterations);
  }
  ProgressLine& line() { return line_; }

 private:
  ProgressLine line_;
};

}  // namespace poisson3d::io
