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
#include "solver/unit_solves.hpp"

namespace poisson3d::app {

/// Applies the options, and reads the config.
io::Config start_job(const JobOptions& options);

/// The back end that the options ask for, if the job fits its memory.
Machine choose_machine(const JobOptions& options, const Problem& problem, const Settings& settings,
                       int unit_solves);

/// The machine for a run, once its output files are known to be writable and to fit the disk.
Machine accept_run(const JobOptions& options, const io::Config& config, io::Trial trial);

/// Shows progress, and stops the solve on a signal.
class Watcher : public Monitor {
 public:
  Watcher(Team& team, const Settings& settings, const std::string& label,
          const std::string& faster = {})
      : team_(&team), line_(settings, label, faster) {}

  void paused(const Progress& progress) override { line_.update(progress.last); }
  bool wants_stop() const override { return signal() != 0; }
  /// The signal that any rank has had; 0 if none.
  int signal() const { return static_cast<int>(team_->largest(stop_signal())); }
  io::ProgressLine& line() { return line_; }

 private:
  Team* team_;
  io::ProgressLine line_;
};

std::vector<io::NamedProbe> read_probes(const io::Output& output, Solution& solution);

/// Solves for the capacitance matrix and the unit potentials that the config asks for, and hands
/// each unit potential to `use`. It calls `between` often.
UnitSolves solve_units(Team& team, const io::Config& config, const Settings& settings,
                       Simulation& simulation,
                       const std::function<void(const std::string&, Solution&)>& use,
                       const std::function<void()>& between);

/// Prints each warning that `all` does not hold yet, and adds it.
void add_warnings(std::vector<std::string>& all, const std::vector<std::string>& more);

}  // namespace poisson3d::app
