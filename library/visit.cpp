#include "library/visit.hpp"

#include "solver/backend/gpu_memory.hpp"
#include "solver/core/stage.hpp"

namespace poisson3d::library {

Visit::Visit(Caller caller)
    : console_(std::move(caller.write), caller.is_terminal),
      interruption_(caller.check ? std::move(caller.check) : [] {}) {
  if (caller.threads) set_thread_count(*caller.threads);
}

Visit::~Visit() {
  Stage::listen({});
  gpu::restore_current_device();
}

std::unique_lock<std::timed_mutex> take_turn(io::GridJob& grid) {
  std::unique_lock lock(grid.mutex, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(50))) Interruption::poll();
  grid.machine.backend->use_on_this_thread();
  return lock;
}

}  // namespace poisson3d::library
