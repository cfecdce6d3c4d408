#include "library/session.hpp"

#include "io/report/progress.hpp"
#include "io/report/warnings.hpp"
#include "library/visit.hpp"

namespace poisson3d::library {
namespace {

constexpr double most_superposed = 16;
/// The part of the free memory that those solutions may take.
constexpr double share_for_superposing = 1.0 / 8;

/// Shows a job's progress, and records its main solve.
class Observer final : public JobObserver {
 public:
  Observer(const io::GridJob& grid, Record& record, std::function<bool()> is_late)
      : grid_(&grid), record_(&record), is_late_(std::move(is_late)) {}

  Watcher& watch_main_solve() override { return watcher_.emplace(*this, "", record_); }
  Watcher& watch_unit_solve(const std::string& electrode) override {
    return watcher_.emplace(*this, electrode + " at 1: ", nullptr);
  }
  bool solved(Solution& /*solution*/, const Report& report) override {
    io::Summary summary;
    static_cast<Report&>(summary) = report;
    summary.settings = grid_->machine.plan.settings;
    warnings = io::outcome_warnings(summary, grid_->config);
    return true;
  }

  std::vector<std::string> warnings;
  Stopwatch clock;
  double set_up_seconds = 0;

 private:
  class Recorder final : public io::ProgressWatcher {
   public:
    Recorder(Observer& observer, const std::string& label, Record* record)
        : ProgressWatcher(observer.grid_->machine.plan.settings, label),
          observer_(&observer),
          record_(record) {}

    void started(const std::function<Solution&()>& present) override {
      present_ = present;
      if (record_ != nullptr) observer_->set_up_seconds = observer_->clock.seconds();
    }
    void checked(const Check& check) override {
      if (record_ != nullptr) record_->history.add(check);
    }
    Index next_pause(Index iteration) const override {
      return record_ != nullptr ? record_->frames.next_after(iteration)
                                : Watcher::next_pause(iteration);
    }
    void paused(const Progress& progress) override {
      ProgressWatcher::paused(progress);
      const Index iteration = progress.last.iteration;
      if (next_pause(0) < Watcher::next_pause(0) && record_->frames.is_due(iteration))
        record_->frames.capture(iteration, present_());
    }
    bool wants_stop() const override {
      Interruption::poll();
      return observer_->is_late_ && observer_->is_late_();
    }

   private:
    Observer* observer_;
    Record* record_;  ///< Null for a unit solve.
    std::function<Solution&()> present_;
  };

  const io::GridJob* grid_;
  Record* record_;
  std::function<bool()> is_late_;
  std::optional<Recorder> watcher_;
};

std::size_t solutions_to_superpose(const io::GridJob& grid) {
  const Settings& settings = grid.machine.plan.settings;
  const bool has_frames = std::ranges::any_of(grid.config.output.slices, &io::SliceRequest::every);
  if (settings.stop != Stop::max_error || settings.method == Method::jacobi || has_frames) return 0;
  // Each has its right-hand side, and may have padding.
  const double each =
      4.0 * sizeof(double) * static_cast<double>(grid.config.problem.structure.grid.box().size());
  const auto room = static_cast<double>(grid.machine.backend->available_bytes());
  return static_cast<std::size_t>(smaller(most_superposed, share_for_superposing * room / each));
}

}  // namespace

Session::Session(io::Config config, const SessionOptions& options) {
  const Stopwatch clock;
  io::show_set_up_progress();
  // Frames wait in a scratch file beside this one, which is never written.
  config.output.file = std::filesystem::temp_directory_path() / "frames";
  if (config.accuracy) {
    searched_.emplace(config, options.machine, options.solves_again,
                      std::bind_front(&Session::run, this));
    grid_ = searched_->finest();
  } else {
    Workload work = config.workload();
    work.solves_again = options.solves_again;
    Machine machine = Machine::choose(options.machine, config.problem, config.settings, work);
    grid_ = std::make_shared<io::GridJob>(std::move(config), std::move(machine));
    grid_->job.leave_out_unit_potentials();
    if (options.defers_analysis && grid_->machine.plan.settings.stop == Stop::max_error)
      grid_->job.defer_analysis();
    if (options.solves_again)
      grid_->job.solver().keep(grid_->config.problem.sources.space_charges.front());
    if (const std::size_t most = options.superposes ? solutions_to_superpose(*grid_) : 0; most > 0)
      grid_->job.superpose(most);
  }
  seconds_.setup = clock.seconds() - seconds_.solve - seconds_.write;
}

Session::~Session() {
  const std::unique_lock lock(grid_->mutex, std::try_to_lock);
  if (!lock) return;
  grid_->job.drop_tables();
  grid_->machine.backend->drop_spare_blocks();
}

Report Session::run(io::GridJob& grid, const Sources& sources, const Guess& guess,
                    const std::function<bool()>& is_late) {
  const auto record = records_[&grid] = std::make_shared<Record>(grid.config);
  Observer observer(grid, *record, is_late);
  Report report = grid.job.run(sources, observer, guess);
  io::add_warnings(report.warnings, observer.warnings, false);
  seconds_.setup += observer.set_up_seconds;
  seconds_.write += report.analysis_seconds;
  seconds_.solve += observer.clock.seconds() - observer.set_up_seconds - report.analysis_seconds;
  return report;
}

std::shared_ptr<Solved> Session::solve(const Variation& variation, const Guess& guess) {
  const auto turn = take_turn(*grid_);
  io::show_set_up_progress();
  const io::Config& config = grid_->config;
  Varied varied = vary(config, variation, grid_->machine.backend->gpu_number());
  io::Summary summary = io::Summary::before_solving(config, grid_->machine);
  Report& report = summary;
  if (!searched_) {
    report = run(*grid_, varied.sources, guess, {});
  } else {
    if (!variation.is_empty() || holds_other_sources_) {
      holds_other_sources_ = true;  // Even if it throws.
      searched_->solve(varied.sources, guess);
      holds_other_sources_ = !variation.is_empty();
    }
    report = searched_->report();
    summary.verdict = searched_->verdict();
    summary.settings.tolerance = searched_->tolerance();
  }
  const std::vector<std::string> found = std::exchange(summary.warnings, {});
  io::add_warnings(summary.warnings, config.warnings, false);
  io::add_warnings(summary.warnings, found, false);
  summary.seconds = std::exchange(seconds_, {});
  summary.peak_bytes = static_cast<Index>(grid_->machine.backend->peak_bytes());
  return std::make_shared<Solved>(grid_, grid_->job.shared_solution(), std::move(summary),
                                  records_.at(grid_.get()), std::move(varied));
}

Guess Session::start_from(Result& earlier) const {
  if (const auto* own = dynamic_cast<const Solved*>(&earlier);
      own != nullptr && &own->grid() == grid_.get())
    return [own](Iterate& iterate) { iterate.add(own->solution(), 1); };
  earlier.analyse();
  std::map<std::string, double> potentials;
  for (const Conductor& conductor : earlier.summary().analysis.conductors)
    potentials[conductor.name] = conductor.potential.value_or(0);
  return guess_from(structure(), earlier.volume(Quantity::potential, {}), potentials);
}

}  // namespace poisson3d::library
