#pragma once

#include <mutex>

#include "io/report/console.hpp"
#include "io/study/grid_job.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/interruption.hpp"

namespace poisson3d::library {

/// What a calling program asks of one call.
struct Caller {
  io::console::Write write{};     ///< For progress. Without it nothing is shown.
  bool is_terminal = false;       ///< Whether a line can be redrawn there.
  std::function<void()> check{};  ///< See `Interruption`.
  std::optional<int> threads{};
};

/// Lives through each call from a program, and then leaves its thread's settings as they were.
class Visit {
 public:
  explicit Visit(Caller caller = {});
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit();

 private:
  ThreadLimit threads_;
  io::console::Redirection console_;
  Interruption interruption_;
};

/// Waits until no other thread uses a job, and makes it this thread's.
std::unique_lock<std::timed_mutex> take_turn(io::GridJob& grid);

}  // namespace poisson3d::library
