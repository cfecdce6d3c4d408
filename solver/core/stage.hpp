#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "solver/core/interruption.hpp"
#include "solver/core/portability.hpp"

namespace poisson3d {

/// Names the work that this thread has in hand, for as long as it lives, so that a long set-up can
/// show its progress. The loops of `parallel_for` report to it.
class Stage {
 public:
  /// Is told a stage's name, and the part of it that is done.
  using Listener = std::function<void(const char* name, double done)>;
  static void listen(Listener listener) { listener_ = std::move(listener); }

  /// The work comes in `parts`, each of which ends with `next`.
  explicit Stage(const char* name, Index parts = 1)
      : name_(name), parts_(std::max<Index>(parts, 1)), outer_(std::exchange(current_, this)) {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { current_ = outer_; }

  void next() {
    ++finished_;
    report(0);
  }

  /// Says how much of the present part is done, if this thread has a stage.
  static void report(double fraction) {
    Interruption::poll();
    if (current_ == nullptr || !listener_) return;
    Stage& stage = *current_;
    const double now =
        (static_cast<double>(stage.finished_) + fraction) / static_cast<double>(stage.parts_);
    stage.done_ = std::max(stage.done_, now);
    listener_(stage.name_, stage.done_);
  }

 private:
  static inline thread_local Stage* current_ = nullptr;
  static inline thread_local Listener listener_;

  const char* name_;
  Index parts_;
  Stage* outer_;
  Index finished_ = 0;
  double done_ = 0;
};

}  // namespace poisson3d
