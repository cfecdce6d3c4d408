#pragma once

#include <chrono>
#include <string>

#include "solver/methods/monitor.hpp"

namespace poisson3d::io {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Tells the user how a solve is going: often on a terminal, and ever more rarely in a log.
class ProgressLine {
 public:
  /// `faster` names a method to suggest if this one is going to take long; it may be empty.
  ProgressLine(Settings settings, std::string label, std::string faster);

  void update(const Check& check);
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
  Stopwatch clock_;
  Sample older_, newer_;  ///< The rates are taken since `older_`, some way back.
  double next_line_;
};

}  // namespace poisson3d::io
