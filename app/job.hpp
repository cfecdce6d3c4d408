#pragma once

// What `run`, `check` and `converge` share.

#include <memory>

#include "app/commands.hpp"
#include "app/signals.hpp"
#include "io/config/config.hpp"
#include "io/report/progress.hpp"
#include "io/report/warnings.hpp"
#include "io/result/draft.hpp"
#include "io/result/summary.hpp"
#include "solver/machine.hpp"

namespace poisson3d::app {

/// Applies the options, reads the config, and makes sure that all ranks have the same job.
io::Config start_job(const JobOptions& options, const std::string& command);

MachineRequest request_of(const JobOptions& options);

void require_writable_output(const io::Config& config, io::Trial trial);
/// The machine for a run, once its output files are known to be writable and to fit the disk.
Machine accept_run(const JobOptions& options, const io::Config& config, io::Trial trial);

/// Shows a solve's progress, and stops it on a signal.
class ConsoleWatcher : public io::ProgressWatcher {
 public:
  ConsoleWatcher(Team& team, const Settings& settings, const std::string& label,
                 const std::string& faster = {})
      : ProgressWatcher(settings, label, faster), team_(&team) {}

  bool wants_stop() const override { return signal() != 0; }
  /// The signal that any rank has had; 0 if none.
  int signal() const { return static_cast<int>(team_->largest(stop_signal())); }

 private:
  Team* team_;
};

}  // namespace poisson3d::app
