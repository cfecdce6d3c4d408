#pragma once

#include "app/job.hpp"
#include "io/result/writer.hpp"
#include "io/study/search.hpp"

namespace poisson3d::app {

/// The solves of `run` on one grid, and the file that they go into. It watches its own solves, for
/// frames and checkpoints.
class GridRun final : public JobObserver {
 public:
  /// With a `search`, this is the grid that it has in hand. Then no warning is printed before
  /// `conclude`, since a finer grid may not draw it.
  GridRun(const JobOptions& options, io::Config config, Machine machine, Stopwatch clock,
          io::Search* search = nullptr);

  /// Goes on from the options' file, if it `resumes`. Nothing appears under the result's name yet.
  void solve(bool resumes);
  io::Summary& summary() { return summary_; }
  /// A search's checkpoint, of a grid that is solved.
  void write_checkpoint();
  /// Frees the back end. The result can still be concluded.
  void release();
  /// Writes the result, or the checkpoint if the status is `interrupted`. It prints the summary,
  /// and returns the exit code.
  int conclude();

  Watcher& watch_main_solve() override;
  Watcher& watch_unit_solve(const std::string& electrode) override;
  bool solved(Solution& solution, const Report& report) override;
  bool solved_unit(const std::string& electrode, Solution& solution) override;

 private:
  class RunWatcher;
  class MainWatcher;
  class UnitWatcher;

  bool time_writing(const std::function<bool()>& write);
  void begin_solve(const std::vector<std::string>& warnings, io::ProgressLine& line);
  void note(const std::vector<std::string>& warnings);
  void take(Report report);
  void note_peak_bytes();
  void write_checkpoint(Solution& solution, io::Summary& summary);
  bool is_checkpoint_due(const Progress& progress) const;
  void write_interim_checkpoint(Solution& solution, const Progress& progress);

  const JobOptions* options_;
  io::Config config_;
  Machine machine_;
  io::Search* search_;
  Stopwatch clock_, since_checkpoint_;
  io::Frames frames_;
  std::filesystem::path checkpoint_;
  Index checkpointed_ = -1;
  std::shared_future<std::string> digest_;
  std::optional<Job> job_;
  std::unique_ptr<ConsoleWatcher> watcher_;
  std::unique_ptr<io::ResultWriter> result_;
  io::History history_;
  io::Summary summary_;
};

/// `run`, for a config with an accuracy.
int run_search(const JobOptions& options, const io::Config& config, Stopwatch clock);

}  // namespace poisson3d::app
