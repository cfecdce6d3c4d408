#include "app/grid_run.hpp"

#include <fmt/format.h>

#include "app/earlier_files.hpp"
#include "io/encoding.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"
#include "io/result/resume.hpp"
#include "io/result/xdmf.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/stage.hpp"

namespace poisson3d::app {
namespace {

/// A GPU sweeps about as fast as this many cores.
constexpr double cores_in_a_gpu = 200;

std::string faster_method(const Structure& structure, const Settings& settings, int ranks) {
  if (settings.method != Method::jacobi) return {};
  return name_of(choose_method(structure, {}, ranks).method);
}

/// A large dataset takes as long to digest as to solve for, so another thread does that.
std::shared_future<std::string> digest_meanwhile(const io::Config& config) {
  if (!config.output.is_kept)
    return std::async(std::launch::deferred, [] { return std::string(); });
  return std::async([digest = config.datasets_digest] { return digest.get(); });
}

}  // namespace

/// It also stops a search's solve when the time is up.
class GridRun::RunWatcher : public ConsoleWatcher {
 public:
  RunWatcher(GridRun& watched, const std::string& label, const std::string& faster = {})
      : ConsoleWatcher(*watched.options_->team, watched.summary_.settings, label, faster),
        run(&watched) {}

  bool wants_stop() const override {
    return ConsoleWatcher::wants_stop() ||
           (run->search_ != nullptr && run->search_->is_out_of_time());
  }

 protected:
  GridRun* run;
};

class GridRun::MainWatcher final : public RunWatcher {
 public:
  explicit MainWatcher(GridRun& watched)
      : RunWatcher(watched, "",
                   faster_method(watched.config_.problem.structure, watched.summary_.settings,
                                 watched.summary_.ranks)) {}

  void started(const std::function<Solution&()>& present) override {
    present_ = present;
    run->begin_solve(present().warnings(), line());
  }
  void checked(const Check& check) override { run->history_.add(check); }
  Index next_pause(Index iteration) const override { return run->frames_.next_after(iteration); }
  void paused(const Progress& progress) override {
    ConsoleWatcher::paused(progress);
    const Index iteration = progress.last.iteration;
    if (run->frames_.is_due(iteration)) run->frames_.capture(iteration, present_());
    if (iteration > 0 && run->is_checkpoint_due(progress))
      run->write_interim_checkpoint(present_(), progress);
  }

 private:
  std::function<Solution&()> present_;
};

/// While the unit solves run, a checkpoint keeps the main solution.
class GridRun::UnitWatcher final : public RunWatcher {
 public:
  UnitWatcher(GridRun& watched, const std::string& electrode)
      : RunWatcher(watched, electrode + " at 1: ") {}

  void paused(const Progress& progress) override {
    ConsoleWatcher::paused(progress);
    const Progress& main = run->summary_.progress;
    if (run->is_checkpoint_due(main)) run->write_interim_checkpoint(run->job_->solution(), main);
  }
};

GridRun::GridRun(const JobOptions& options, io::Config config, Machine machine, Stopwatch clock,
                 io::Search* search)
    : options_(&options),
      config_(std::move(config)),
      machine_(std::move(machine)),
      search_(search),
      clock_(clock),
      frames_(config_),
      checkpoint_(io::checkpoint_path(config_.output.file)),
      digest_(digest_meanwhile(config_)),
      summary_(io::Summary::before_solving(config_, machine_)) {
  if (search != nullptr) summary_.verdict = search->verdict_to_keep();
}

void GridRun::solve(bool resumes) {
  note(config_.warnings);
  job_.emplace(*machine_.backend, config_.problem, summary_.settings, config_.output);
  if (search_ != nullptr) job_->use(&search_->starts());
  const Guess resume = [this](Iterate& iterate) {
    finish_set_up();
    io::resume(options_->resume.value_or(""), config_, iterate, history_, frames_);
  };
  take(job_->run(*this, resumes ? resume : Guess()));
  summary_.seconds.write += summary_.analysis_seconds;
  summary_.seconds.solve = clock_.seconds() - summary_.seconds.setup - summary_.seconds.write;
  if (search_ == nullptr || summary_.status == Status::interrupted) return;
  search_->add(*job_, summary_);
  summary_.verdict = search_->verdict();
  summary_.settings.tolerance = search_->tolerance_kept(summary_);
}

void GridRun::release() {
  note_peak_bytes();
  job_.reset();
  machine_.backend.reset();
}

int GridRun::conclude() {
  std::vector<std::string> printed = search_ == nullptr ? summary_.warnings : config_.warnings;
  io::add_warnings(printed, summary_.warnings);
  const bool is_interrupted = summary_.status == Status::interrupted;
  if (is_interrupted && job_) {
    result_.reset();
    write_checkpoint(job_->solution(), summary_);
  } else {
    if (job_) note_peak_bytes();
    summary_.output = io::to_utf8((is_interrupted ? checkpoint_ : config_.output.file).string());
    result_->finish(summary_, history_, digest_.get(), is_interrupted ? checkpoint_ : "");
  }
  if (is_interrupted) {
    io::console::warn(
        fmt::format("stopped by a signal; go on with --resume {}", checkpoint_.string()));
  } else if (config_.output.is_kept) {
    io::update_xdmf(config_);
    remove_checkpoint(config_, digest_.get(), summary_);
  }
  if (options_->json || !options_->quiet)
    io::console::print(options_->json ? io::summary_json(summary_) : io::summary_text(summary_));
  if (is_interrupted) return 128 + watcher_->signal();
  return summary_.status == Status::converged ? exit_code::done : exit_code::not_converged;
}

Watcher& GridRun::watch_main_solve() {
  watcher_ = std::make_unique<MainWatcher>(*this);
  return *watcher_;
}

Watcher& GridRun::watch_unit_solve(const std::string& electrode) {
  watcher_ = std::make_unique<UnitWatcher>(*this, electrode);
  return *watcher_;
}

bool GridRun::solved(Solution& solution, const Report& report) {
  take(report);
  note(io::outcome_warnings(summary_, config_));
  return time_writing([&] {
    result_ = std::make_unique<io::ResultWriter>(config_.output.file, config_,
                                                 [this] { return watcher_->wants_stop(); });
    if (report.status != Status::converged && config_.output.keeps_potential())
      result_->write_padding(solution);
    return result_->write_solution(solution, config_.output.volume, frames_,
                                   report.progress.last.iteration);
  });
}

bool GridRun::solved_unit(const std::string& electrode, Solution& solution) {
  return time_writing([&] { return result_->write_unit_potential(electrode, solution); });
}

bool GridRun::time_writing(const std::function<bool()>& write) {
  const Stopwatch writing;
  const bool is_whole = write();
  summary_.seconds.write += writing.seconds();
  return is_whole;
}

void GridRun::begin_solve(const std::vector<std::string>& warnings, io::ProgressLine& line) {
  finish_set_up();
  Stage::listen({});
  note(warnings);
  line.expect(machine_.plan.cpu_seconds /
              (machine_.backend->is_gpu() ? cores_in_a_gpu : thread_count()) / summary_.ranks);
  summary_.seconds.setup = clock_.seconds();
  since_checkpoint_ = {};
}

void GridRun::note(const std::vector<std::string>& warnings) {
  io::add_warnings(summary_.warnings, warnings, search_ == nullptr);
}

/// The summary keeps the warnings that it has.
void GridRun::take(Report report) {
  note(report.warnings);
  report.warnings = summary_.warnings;
  static_cast<Report&>(summary_) = std::move(report);
}

void GridRun::note_peak_bytes() {
  summary_.peak_bytes = static_cast<Index>(
      options_->team->largest(static_cast<double>(machine_.backend->peak_bytes())));
}

void GridRun::write_checkpoint() {
  io::Summary interim = summary_;
  interim.status = Status::interrupted;
  write_checkpoint(job_.value().solution(), interim);
}

void GridRun::write_checkpoint(Solution& solution, io::Summary& summary) {
  const Stopwatch writing;
  io::ResultWriter writer(checkpoint_, config_);
  writer.write_padding(solution);
  writer.write_solution(solution, {Quantity::potential}, frames_, summary.progress.last.iteration);
  summary.seconds.write = summary_.seconds.write += writing.seconds();
  note_peak_bytes();
  summary.peak_bytes = summary_.peak_bytes;
  summary.output = io::to_utf8(checkpoint_.string());
  writer.finish(summary, history_, digest_.get());
  since_checkpoint_ = {};
}

/// A search's checkpoint is that of its last whole grid, once it has one.
bool GridRun::is_checkpoint_due(const Progress& progress) const {
  if (search_ != nullptr && !search_->verdict().study.levels.empty()) return false;
  const bool is_due = since_checkpoint_.seconds() >= config_.output.checkpoint_seconds &&
                      progress.last.iteration != checkpointed_;
  return options_->team->any(is_due) && !watcher_->wants_stop();
}

void GridRun::write_interim_checkpoint(Solution& solution, const Progress& progress) {
  io::Summary interim = summary_;
  interim.status = Status::interrupted;
  interim.progress = progress;
  job_.value().analyse(solution, interim);
  write_checkpoint(solution, interim);
  checkpointed_ = progress.last.iteration;
}

}  // namespace poisson3d::app
