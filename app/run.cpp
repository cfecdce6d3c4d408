#include <fmt/format.h>

#include <algorithm>

#include "app/job.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"
#include "io/result/resume.hpp"
#include "io/result/writer.hpp"
#include "io/text.hpp"
#include "solver/backend/select.hpp"

namespace poisson3d::app {
namespace {

namespace fs = std::filesystem;

/// A GPU sweeps about as fast as this many cores.
constexpr double cores_in_a_gpu = 200;

/// One `run`, from its config to its result. It watches its own solve, for frames and checkpoints.
class Run final : public Watcher {
 public:
  Run(const JobOptions& options, const io::Config& config, Machine machine, io::Stopwatch clock)
      : Watcher(*options.team, machine.plan.settings, "",
                faster_method(config, machine.plan, options.team->size())),
        options_(&options),
        config_(&config),
        machine_(std::move(machine)),
        clock_(clock),
        frames_(config),
        checkpoint_(io::checkpoint_path(config.output.file)),
        digest_(config.output.is_kept ? config.digest_datasets() : "") {
    summary_.settings = machine_.plan.settings;
    summary_.backend = machine_.backend->name();
    summary_.device = machine_.backend->device_name();
    summary_.ranks = options.team->size();
    summary_.grid = config.problem.grid;
    summary_.periodic = config.problem.lattice().periodic;
    summary_.units = {config.length_unit};
  }

  int execute() {
    set_up();
    const io::Stopwatch solving;
    const Outcome outcome = simulation_->solve(*this);
    summary_.seconds.solve = solving.seconds() - summary_.seconds.write;
    summary_.status = outcome.status;
    summary_.progress = outcome.progress;
    if (outcome.change_at) summary_.change_at = summary_.grid.position(*outcome.change_at);
    if (summary_.status != Status::interrupted) write_result();
    if (summary_.status == Status::interrupted) {
      write_checkpoint(summary_);
      io::console::warn(
          fmt::format("stopped by a signal; go on with --resume {}", checkpoint_.string()));
    } else if (config_->output.is_kept) {
      remove_checkpoint();
    }
    if (options_->json || !options_->quiet)
      io::console::print(options_->json ? io::summary_json(summary_) : io::summary_text(summary_));
    if (summary_.status == Status::interrupted) return 128 + signal();
    return summary_.status == Status::converged ? exit_code::done : exit_code::not_converged;
  }

  void checked(const Check& check) override { history_.add(check); }
  Index next_pause(Index iteration) const override { return frames_.next_after(iteration); }

  void paused(const Progress& progress) override {
    Watcher::paused(progress);
    const Index iteration = progress.last.iteration;
    if (frames_.is_due(iteration)) frames_.capture(iteration, simulation_->solution());
    if (iteration > 0) write_checkpoint_if_due(progress);
  }

 private:
  static std::string faster_method(const io::Config& config, const Plan& plan, int ranks) {
    if (plan.settings.method != Method::jacobi) return {};
    Settings open = plan.settings;
    open.method = Method::automatic;
    return name_of(Plan::of(config.problem, open, 0, ranks).settings.method);
  }

  void set_up() {
    if (config_->output.is_kept) {
      if (options_->resume) io::require_resumable(*options_->resume, *config_, digest_);
      if (!options_->resume && fs::exists(checkpoint_)) {
        io::console::warn(checkpoint_.string() +
                          " is from an earlier run, and this run's first checkpoint will replace "
                          "it; see --resume");
      }
    }
    options_->team->any(false);  // No rank reads the file before the first has accepted it.
    add_warnings(summary_.warnings, config_->warnings);
    simulation_ = Simulation::create(*machine_.backend, config_->problem, summary_.settings);
    add_warnings(summary_.warnings, simulation_->warnings());
    if (options_->resume) io::resume(*options_->resume, *config_, *simulation_, history_, frames_);
    line().expect(machine_.plan.cpu_seconds /
                  (machine_.backend->is_gpu() ? cores_in_a_gpu : thread_count()) / summary_.ranks);
    summary_.seconds.setup = clock_.seconds();
    since_checkpoint_ = {};
  }

  void analyse(io::Summary& summary) {
    summary.analysis = simulation_->solution().analyse();
    summary.probes = read_probes(config_->output, simulation_->solution());
  }

  void finish(io::ResultWriter& writer, io::Summary& summary, const fs::path& path,
              double seconds) {
    summary.output = io::decode(path.string());
    summary.peak_bytes = static_cast<Index>(
        options_->team->largest(static_cast<double>(machine_.backend->peak_bytes())));
    summary.seconds.write += seconds;
    writer.finish(summary, history_, digest_);
  }

  void write_checkpoint(io::Summary& summary) {
    const io::Stopwatch writing;
    analyse(summary);
    io::ResultWriter writer(checkpoint_, *config_);
    writer.write_solution(simulation_->solution(), {Quantity::potential}, frames_,
                          summary.progress.last.iteration);
    finish(writer, summary, checkpoint_, writing.seconds());
    since_checkpoint_ = {};
  }

  void write_checkpoint_if_due(const Progress& progress) {
    const bool is_due = since_checkpoint_.seconds() >= config_->output.checkpoint_seconds &&
                        progress.last.iteration != checkpointed_;
    if (!options_->team->any(is_due) || wants_stop()) return;
    io::Summary interim = summary_;
    interim.status = Status::interrupted;
    interim.progress = progress;
    write_checkpoint(interim);
    summary_.seconds.write = interim.seconds.write;
    checkpointed_ = progress.last.iteration;
  }

  void write_result() {
    const io::Stopwatch writing;
    analyse(summary_);
    warn_of_outcome();
    io::ResultWriter writer(config_->output.file, *config_);
    writer.write_solution(simulation_->solution(), config_->output.volume, frames_,
                          summary_.progress.last.iteration);

    const io::Stopwatch solving;
    double unit_writing = 0;
    const UnitSolves solves = solve_units(
        *options_->team, *config_, summary_.settings, *simulation_,
        [&](const std::string& name, Solution& solution) {
          const io::Stopwatch part;
          writer.write_unit_potential(name, solution, read_probes(config_->output, solution));
          unit_writing += part.seconds();
        },
        [&] { write_checkpoint_if_due(summary_.progress); });
    const double unit_solving = solving.seconds() - unit_writing;
    summary_.seconds.solve += unit_solving;
    if (summary_.status == Status::converged || solves.status == Status::interrupted)
      summary_.status = solves.status;
    if (summary_.status == Status::interrupted) return;
    summary_.capacitance = solves.capacitance;
    add_warnings(summary_.warnings, solves.warnings);
    finish(writer, summary_, config_->output.file, writing.seconds() - unit_solving);
  }

  void warn_of_outcome() {
    const Settings& settings = summary_.settings;
    const bool rough = settings.precision == Precision::float32;
    if (summary_.status != Status::converged) {
      const char* remedy =
          summary_.status == Status::max_iterations
              ? (keeps_potential() ? "raise max_iterations and --resume from the result"
                                   : "raise max_iterations")
          : rough ? "rounding allows no more in float32; use float64"
                  : "rounding allows no more; loosen the tolerance";
      add_warnings(
          summary_.warnings,
          {fmt::format("not converged: {} is {:.2e}, against a tolerance of {:g}; {}",
                       name_of(settings.stop), summary_.progress.last.figure(settings.stop),
                       settings.tolerance, remedy)});
    }
    if (const double imbalance = summary_.analysis.charge_imbalance;
        imbalance > (rough ? 1e-2 : 1e-3)) {
      add_warnings(summary_.warnings,
                   {fmt::format("the charge imbalance is {:.1e}, so the conductors' charges are no "
                                "better than that; use "
                                "'stop: max_error' with a tighter tolerance{}",
                                imbalance, rough ? ", in float64" : "")});
    }
  }

  bool keeps_potential() const {
    return std::ranges::count(config_->output.volume, Quantity::potential) > 0;
  }

  /// It stays if it is another problem's, or holds progress that the result does not.
  void remove_checkpoint() const {
    const std::optional<Index> reached = io::resumable_iteration(checkpoint_, *config_, digest_);
    const bool is_superseded = summary_.status == Status::converged ||
                               (keeps_potential() && summary_.progress.last.iteration >= reached);
    std::error_code ignored;
    if (reached && is_superseded) fs::remove(checkpoint_, ignored);
  }

  const JobOptions* options_;
  const io::Config* config_;
  Machine machine_;
  io::Stopwatch clock_, since_checkpoint_;
  io::Frames frames_;
  fs::path checkpoint_;
  Index checkpointed_ = -1;
  std::string digest_;
  std::unique_ptr<Simulation> simulation_;
  io::History history_;
  io::Summary summary_;
};

}  // namespace

int run(const JobOptions& options) {
  const io::Stopwatch clock;
  const io::Config config = start_job(options);
  catch_stop_signals();
  return Run(options, config, accept_run(options, config, io::Trial::write), clock).execute();
}

}  // namespace poisson3d::app
