// `run`, for a config with an accuracy. Each grid writes a draft of the result, and the last whole
// one is published.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/earlier_files.hpp"
#include "app/grid_run.hpp"
#include "io/report/console.hpp"
#include "io/report/text.hpp"
#include "io/result/disk_space.hpp"
#include "io/result/resume.hpp"

namespace poisson3d::app {
namespace {

/// A checkpoint is written before a grid that will take longer than this. A signal has to wait for
/// that grid's set-up, and so may be followed by one that ends the process at once.
constexpr double most_seconds_at_risk = 10;

class SearchRun {
 public:
  SearchRun(const JobOptions& options, const io::Config& config, Stopwatch clock)
      : options_(&options),
        config_(&config),
        clock_(clock),
        search_(config, request_of(options), clock) {}

  int execute() {
    require_writable_output(*config_, io::Trial::write);
    accept_earlier_files(*options_, *config_);
    std::vector<std::string> printed;
    io::add_warnings(printed, config_->warnings);
    bool resumes = options_->resume && take_up(*options_->resume);
    while (solve_grid(std::exchange(resumes, false)) && search_.advance()) {
    }
    io::Summary& summary = best_->summary();
    summary.seconds.setup = seconds_.setup;
    summary.seconds.write = seconds_.write;
    summary.seconds.solve = clock_.seconds() - seconds_.setup - seconds_.write;
    if (is_interrupted_) summary.status = Status::interrupted;
    io::add_warnings(summary.warnings, search_.warnings(), false);
    return best_->conclude();
  }

 private:
  /// Returns whether the file also holds a potential for the first grid to start from.
  bool take_up(const std::string& file) {
    if (std::optional<io::Verdict> earlier = io::stored_search(file, *config_)) {
      search_.resume(std::move(*earlier));
    } else {
      io::console::note("the search starts anew, since " + file +
                        " holds none for this accuracy and these figures");
    }
    return io::holds_iterate_on(file, search_.config().problem.structure.grid);
  }

  /// Returns false if the search cannot go on.
  bool solve_grid(bool resumes) {
    const io::Config& config = search_.config();
    Machine machine = search_.take_machine();
    if (!has_disk_space(config, machine.plan.settings.method)) return false;
    const std::string label = fmt::format("grid {}, {} nodes, on the {}", ++grids_,
                                          fmt::join(config.problem.structure.grid.nodes(), " x "),
                                          machine.backend->is_gpu() ? "GPU" : "CPU");
    if (io::console::is_terminal()) io::console::progress(label);
    io::show_set_up_progress();
    auto run = std::make_unique<GridRun>(*options_, config, std::move(machine),
                                         best_ ? Stopwatch() : clock_, &search_);
    if (!search_.survives([&] { run->solve(resumes); })) return false;
    seconds_.setup += run->summary().seconds.setup;
    seconds_.write += run->summary().seconds.write;
    if (run->summary().status == Status::interrupted) {
      is_interrupted_ = options_->team->any(stop_signal() != 0);
      if (!is_interrupted_) search_.give_up_for_time();
      if (!best_) best_ = std::move(run);
      return false;
    }
    best_ = std::move(run);
    io::console::note(fmt::format("{}: {}", label,
                                  search_.verdict().hints.misses_a_part
                                      ? "it misses a part"
                                      : io::bar_text(search_.verdict())));
    const double ahead = since_checkpoint_.seconds() + search_.seconds_ahead();
    if (best_->summary().status == Status::unresolved &&
        options_->team->any(ahead >
                            smaller(most_seconds_at_risk, config.output.checkpoint_seconds))) {
      best_->write_checkpoint();
      since_checkpoint_ = {};
    }
    best_->release();
    return true;
  }

  bool has_disk_space(const io::Config& config, Method method) {
    std::string cause;
    try {
      if (config.output.is_kept) io::require_disk_space(config, method);
    } catch (const Error& error) {
      if (!best_) throw;
      cause = error.what();
    }
    if (!options_->team->any(!cause.empty())) return true;
    search_.give_up("the next grid " + cause);
    return false;
  }

  const JobOptions* options_;
  const io::Config* config_;
  Stopwatch clock_, since_checkpoint_;
  io::Search search_;
  std::unique_ptr<GridRun> best_;
  io::Seconds seconds_;
  int grids_ = 0;
  bool is_interrupted_ = false;
};

}  // namespace

int run_search(const JobOptions& options, const io::Config& config, Stopwatch clock) {
  return SearchRun(options, config, clock).execute();
}

}  // namespace poisson3d::app
