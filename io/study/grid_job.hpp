#pragma once

#include <mutex>

#include "io/config/config.hpp"
#include "solver/machine.hpp"

namespace poisson3d::io {

/// A config on one grid, assembled. Its solutions need it for as long as they live.
struct GridJob {
  GridJob(Config given_config, Machine given_machine)
      : config(std::move(given_config)),
        machine(std::move(given_machine)),
        job(*machine.backend, config.problem, machine.plan.settings, config.output) {}

  Config config;
  Machine machine;
  Job job;
  /// Held by whichever thread uses the job or one of its solutions.
  std::timed_mutex mutex;
};

}  // namespace poisson3d::io
