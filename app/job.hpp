#pragma once

// What `run`, `check` and `converge` share.

#include <memory>

#include "app/commands.hpp"
#include "app/signals.hpp"
#include "io/config/config.hpp"
#include "io/report/progress.hpp"
#include "io/result/draft.hpp"
#include "io/result/summary.hpp"
#include "solver/machine.hpp"

namespace poisson3d::app {

/// Applies the options, reads the config, and makes sure that all ranks have the same job.
io::Config start_job(const JobOptions& options, const std::string& command);

MachineRequest request_of(const JobOptions& options);
/// The back end that the options ask for, if the job fits its memory.
Machine choose_machine(const JobOptions& options, const Problem& problem, const Settings& settings,
                       const Workload& workload);

void require_writable_output(const io::Config& config, io::Trial trial);
/// The machine for a run, once its output files are known to be writable and to fit the disk.
Machine accept_run(const JobOptions& options, const io::Config& config, io::Trial trial);

/// Shows a solve's progress, and stops it on a signal.
class ConsoleWatcher : public Watcher {
 public:
  ConsoleWatcher(Team& team, const Settings& settings, const std::string& label,
                 const std::string& faster = {})
      : team_(&team), line_(settings, label, faster) {}

  void paused(const Progress& progress) override { line_.update(progress.last); }
  void bounding_error(Index iterations) override { line_.update_bound(iterations); }
  bool wants_stop() const override { return signal() != 0; }
  /// The signal that any rank has had; 0 if none.
  int signal() const { return static_cast<int>(team_->largest(stop_signal())); }
  io::ProgressLine& line() { return line_; }

 private:
  Team* team_;
  io::ProgressLine line_;
};

/// Adds each warning that `all` does not hold yet.
void add_warnings(std::vector<std::string>& all, const std::vector<std::string>& more,
                  bool prints = true);

}  // namespace poisson3d::app
