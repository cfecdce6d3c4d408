#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>
#include <set>

#include "app/job.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"
#include "io/result/draft.hpp"
#include "io/result/study_file.hpp"

namespace poisson3d::app {
namespace {

constexpr double order_margin = 0.1;

/// Shows each solve of one level.
class LevelObserver final : public JobObserver {
 public:
  LevelObserver(Team& team, const Settings& settings, std::string label)
      : team_(&team), settings_(&settings), label_(std::move(label)) {}

  Watcher& watch_main_solve() override {
    return watcher_.emplace(*team_, *settings_, label_ + ": ");
  }
  Watcher& watch_unit_solve(const std::string& electrode) override {
    return watcher_.emplace(*team_, *settings_, electrode + " at 1: ");
  }

 private:
  Team* team_;
  const Settings* settings_;
  std::string label_;
  std::optional<ConsoleWatcher> watcher_;
};

/// A warning that a coarser grid drew comes again with other figures in it, so those are ignored.
void add_new_warnings(std::vector<std::string>& known, std::vector<std::string> drawn) {
  const auto wording = [](const std::string& warning) {
    static const std::regex number(R"(([ (])-?[0-9][0-9.e+-]*)");
    return std::regex_replace(warning, number, "$1");
  };
  std::set<std::string> earlier;
  for (const std::string& warning : known) earlier.insert(wording(warning));
  std::erase_if(drawn,
                [&](const std::string& warning) { return earlier.contains(wording(warning)); });
  add_warnings(known, drawn);
}

void solve_rung(const io::Rung& rung, const Settings& settings, const Requests& requests,
                Backend& backend, io::Study& study) {
  const std::size_t next = study.levels.size() + 1;
  const std::string label =
      fmt::format("{}, {} nodes",
                  rung.is_level ? fmt::format("level {}", next)
                                : fmt::format("between levels {} and {}", next - 1, next),
                  fmt::join(rung.problem.structure.grid.nodes(), " x "));
  io::console::progress(label);
  io::show_set_up_progress();
  LevelObserver observer(backend.team(), settings, label);
  const Report report = Job(backend, rung.problem, settings, requests).run(observer);
  add_new_warnings(study.warnings, report.warnings);
  const Status status = report.status;
  const double error = report.largest_error;
  if (status == Status::max_iterations ||
      (status == Status::stalled && error > io::largest_stalled_error)) {
    study.status = status;
    add_warnings(study.warnings,
                 {fmt::format("{} ended as {} with max_error {:.1e}, which may pass for grid error",
                              label, name_of(status), error)});
  }
  study.add(rung, report);
}

int judge(const io::Study& study, std::optional<double> expected, bool speaks) {
  if (study.status != Status::converged) return exit_code::not_converged;
  const std::optional<double> order = study.order();
  if (!expected || (order ? std::fabs(*order - *expected) <= order_margin : study.is_settled()))
    return exit_code::done;
  if (!speaks) return exit_code::order_missed;
  io::console::error(
      Error("--expect-order",
            order ? fmt::format("the observed order is {:.2f}, not {:g}", *order, *expected)
                  : "no order can be observed",
            "the coarsest level may be too coarse; edges and point charges lower the order"));
  return exit_code::order_missed;
}

}  // namespace

int converge(const JobOptions& options, const StudyOptions& study_options) {
  io::Config config = start_job(options, fmt::format("converge --levels {}", study_options.levels));
  Requests& requests = config.output;
  requests = io::for_study(requests);
  if (options.output && config.output.is_kept)
    io::require_writable(config.output.file, config.inputs, "-o");
  if (config.settings.method == Method::jacobi)
    io::console::note(
        "the study uses 'method: auto', since jacobi would take too long to reach its tolerance");
  const Settings settings = io::for_study(config.settings);
  const std::vector<io::Rung> ladder = io::ladder_of(config.problem, study_options.levels);
  const Problem& finest = ladder.back().problem;
  Machine machine;
  try {
    machine = choose_machine(options, finest, settings, {config.workload().unit_solves});
  } catch (const InputError& error) {
    if (error.place() != config.problem.structure.grid_place) throw;
    throw InputError(error.place(),
                     fmt::format("at the finest level, of {} nodes, {}",
                                 fmt::join(finest.structure.grid.nodes(), " x "), error.what()),
                     "use fewer --levels or a coarser grid; at that level " + error.hint());
  }

  io::Study study;
  study.units = {config.length_unit};
  add_warnings(study.warnings, config.warnings);
  add_warnings(study.warnings, io::warnings_about_bars(config.problem.structure));
  if (const int parts = parts_to_resolve_expressions(config.problem, config.problem.structure.grid);
      parts > std::exp2(study_options.levels - 1)) {
    add_warnings(study.warnings,
                 {fmt::format("an expression has a peak or a layer that even the finest level may "
                              "miss, and then the uncertainties are too small; start with {} times "
                              "the cells, or use 'accuracy'",
                              parts)});
  }
  for (const io::Rung& rung : ladder)
    solve_rung(rung, machine.plan.settings, requests, *machine.backend, study);
  if (options.output && config.output.is_kept)
    io::write_study(config.output.file, study, config.resolved);
  if (options.json || !options.quiet)
    io::console::print(options.json ? io::study_json(study) : io::study_text(study));
  return judge(study, study_options.expected_order, options.team->is_root());
}

}  // namespace poisson3d::app
