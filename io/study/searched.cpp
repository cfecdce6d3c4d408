#include "io/study/searched.hpp"

namespace poisson3d::io {
namespace {

constexpr std::size_t grids_in_a_bar = 4;

/// Stops the solves when the search's time is up.
class Timekeeper final : public JobObserver, Watcher {
 public:
  explicit Timekeeper(const Search& search) : search_(&search) {}

  Watcher& watch_main_solve() override { return *this; }
  Watcher& watch_unit_solve(const std::string& /*electrode*/) override { return *this; }
  bool wants_stop() const override { return search_->is_out_of_time(); }

 private:
  const Search* search_;
};

}  // namespace

Searched::OnGrid::OnGrid(const Config& config, Machine given, int own_parts)
    : problem(config.problem),
      machine(std::move(given)),
      job(*machine.backend, problem, machine.plan.settings, config.output),
      parts(own_parts) {}

Searched::Searched(const Config& config, const MachineRequest& request, bool solves_again) {
  Search search(config, request);
  Timekeeper timekeeper(search);
  do {
    std::unique_ptr<OnGrid> grid;
    Report report;
    const auto solve_grid = [&] {
      grid = std::make_unique<OnGrid>(search.config(), search.take_machine(), search.parts());
      grid->job.use(&search.starts());
      report = grid->job.run(timekeeper);
      grid->job.use(nullptr);
    };
    if (!search.survives(solve_grid)) break;
    if (report.status == Status::interrupted) {
      search.give_up_for_time();
      break;
    }
    search.add(grid->job, report);
    grid->misses_a_part = report.limits.misses_a_part;
    report_ = std::move(report);
    verdict_ = search.verdict();
    grids_.push_back(std::move(grid));
    while (grids_.size() >
           (solves_again ? std::min(grids_in_a_bar, verdict_.study.levels.size()) : 1))
      grids_.pop_front();
  } while (search.advance());
  std::ranges::copy(search.warnings(), std::back_inserter(report_.warnings));
}

void Searched::solve(const Sources& sources, const Guess& guess) {
  Verdict verdict{.target = verdict_.target, .base = verdict_.base};
  Report report;
  for (const auto& grid : grids_) {
    JobObserver silent;
    report = grid->job.run(sources, silent, grid == grids_.back() ? guess : Guess());
    if (grid->misses_a_part) report.limits.misses_a_part = true;
    verdict.add({grid->problem.structure, sources, {}}, grid->parts, report);
  }
  if (report.status != Status::max_iterations)
    report.status = verdict.is_met() ? Status::converged : Status::unresolved;
  std::ranges::copy(warnings_about_bars(problem().structure), std::back_inserter(report.warnings));
  if (!verdict.is_met())
    report.warnings.push_back(verdict.shortfall("a solver keeps the grids of its first search"));
  report_ = std::move(report);
  verdict_ = std::move(verdict);
}

}  // namespace poisson3d::io
