#include "io/study/searched.hpp"

namespace poisson3d::io {
namespace {

constexpr std::size_t grids_in_a_bar = 4;

}  // namespace

Searched::Searched(const Config& config, const MachineRequest& request, bool solves_again, Run run)
    : run_(std::move(run)) {
  Search search(config, request);
  do {
    std::shared_ptr<GridJob> grid;
    Report report;
    const auto solve_grid = [&] {
      grid = std::make_shared<GridJob>(search.config(), search.take_machine());
      grid->job.use(&search.starts());
      report =
          run_(*grid, grid->config.problem.sources, {}, [&] { return search.is_out_of_time(); });
      grid->job.use(nullptr);
    };
    if (!search.survives(solve_grid)) break;
    if (report.status == Status::interrupted) {
      search.give_up_for_time();
      break;
    }
    search.add(grid->job, report);
    grids_.push_back({std::move(grid), search.parts(), report.limits.misses_a_part});
    tolerance_ = search.tolerance_kept(report);
    report_ = std::move(report);
    verdict_ = search.verdict();
    while (grids_.size() >
           (solves_again ? std::min(grids_in_a_bar, verdict_.study.levels.size()) : 1))
      grids_.pop_front();
  } while (search.advance());
  std::ranges::copy(search.warnings(), std::back_inserter(report_.warnings));
}

void Searched::solve(const Sources& sources, const Guess& guess) {
  Verdict verdict{.target = verdict_.target, .base = verdict_.base};
  Report report;
  for (const auto& [grid, parts, misses_a_part] : grids_) {
    grid->machine.backend->use_on_this_thread();
    report = run_(*grid, sources, grid == finest() ? guess : Guess(), {});
    if (misses_a_part) report.limits.misses_a_part = true;
    verdict.add({grid->config.problem.structure, sources, {}}, parts, report);
  }
  if (report.status != Status::max_iterations)
    report.status = verdict.is_met() ? Status::converged : Status::unresolved;
  std::ranges::copy(warnings_about_bars(finest()->config.problem.structure),
                    std::back_inserter(report.warnings));
  if (!verdict.is_met())
    report.warnings.push_back(verdict.shortfall("a solver keeps the grids of its first search"));
  report_ = std::move(report);
  verdict_ = std::move(verdict);
}

}  // namespace poisson3d::io
