#pragma once

#include <functional>
#include <utility>

namespace poisson3d {

/// Lets a calling program end any long piece of work on this thread. While this lives, loops and
/// back ends call its `check` now and then, and that may throw.
class Interruption {
 public:
  explicit Interruption(std::function<void()> check)
      : check_(std::move(check)), outer_(std::exchange(current_, this)) {}
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() { current_ = outer_; }

  static void poll() {
    if (current_ != nullptr) current_->check_();
  }

 private:
  static inline thread_local Interruption* current_ = nullptr;

  std::function<void()> check_;
  Interruption* outer_;
};

}  // namespace poisson3d
