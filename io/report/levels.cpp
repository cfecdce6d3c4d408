#include "io/report/levels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <regex>
#include <set>

#include "io/report/console.hpp"
#include "io/report/progress.hpp"
#include "io/report/warnings.hpp"

namespace poisson3d::io {
namespace {

/// Shows each solve of one level.
class LevelObserver final : public JobObserver {
 public:
  LevelObserver(const Settings& settings, std::string label)
      : settings_(&settings), label_(std::move(label)) {}

  Watcher& watch_main_solve() override { return watcher_.emplace(*settings_, label_ + ": "); }
  Watcher& watch_unit_solve(const std::string& electrode) override {
    return watcher_.emplace(*settings_, electrode + " at 1: ");
  }

 private:
  const Settings* settings_;
  std::string label_;
  std::optional<ProgressWatcher> watcher_;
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

void solve_rung(const Rung& rung, const Settings& settings, const Requests& requests,
                Backend& backend, Study& study) {
  const std::size_t next = study.levels.size() + 1;
  const std::string label =
      fmt::format("{}, {} nodes",
                  rung.is_level ? fmt::format("level {}", next)
                                : fmt::format("between levels {} and {}", next - 1, next),
                  fmt::join(rung.problem.structure.grid.nodes(), " x "));
  if (!console::is_redirected()) console::progress(label);
  show_set_up_progress();
  LevelObserver observer(settings, label);
  const Report report = Job(backend, rung.problem, settings, requests).run(observer);
  add_new_warnings(study.warnings, report.warnings);
  const Status status = report.status;
  const double error = report.largest_error;
  if (status == Status::max_iterations ||
      (status == Status::stalled && error > largest_stalled_error)) {
    study.status = status;
    add_warnings(study.warnings,
                 {fmt::format("{} ended as {} with max_error {:.1e}, which may pass for grid error",
                              label, name_of(status), error)});
  }
  study.add(rung, report);
}

}  // namespace

Study solve_levels(Config config, int levels, const MachineRequest& request) {
  Requests& requests = config.output;
  requests = for_study(requests);
  if (config.settings.method == Method::jacobi)
    console::note(
        "the study uses 'method: auto', since jacobi would take too long to reach its tolerance");
  const Settings settings = for_study(config.settings);
  const std::vector<Rung> ladder = ladder_of(config.problem, levels);
  const Problem& finest = ladder.back().problem;
  Machine machine;
  try {
    machine = Machine::choose(request, finest, settings, {config.workload().unit_solves});
  } catch (const InputError& error) {
    if (error.place() != config.problem.structure.grid_place) throw;
    throw InputError(error.place(),
                     fmt::format("at the finest level, of {} nodes, {}",
                                 fmt::join(finest.structure.grid.nodes(), " x "), error.what()),
                     "use fewer --levels or a coarser grid; at that level " + error.hint());
  }
  note_machine(machine);

  Study study;
  study.units = {config.length_unit};
  add_warnings(study.warnings, config.warnings);
  add_warnings(study.warnings, warnings_about_bars(config.problem.structure));
  if (const int parts = parts_to_resolve_expressions(config.problem, config.problem.structure.grid);
      parts > std::exp2(levels - 1)) {
    add_warnings(study.warnings,
                 {fmt::format("an expression has a peak or a layer that even the finest level may "
                              "miss, and then the uncertainties are too small; start with {} times "
                              "the cells, or use 'accuracy'",
                              parts)});
  }
  for (const Rung& rung : ladder)
    solve_rung(rung, machine.plan.settings, requests, *machine.backend, study);
  return study;
}

}  // namespace poisson3d::io
