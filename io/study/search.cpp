#include "io/study/search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/text.hpp"
#include "solver/backend/team.hpp"
#include "solver/core/errors.hpp"
#include "solver/model/padding.hpp"

namespace poisson3d::io {
namespace {

/// The solver's tolerance is lowered where its error takes more than this part of the target.
constexpr double share_of_noise = 0.1;
/// A coarse grid may take a rod for a thin wire, so a floor must show on so many grids in a row.
constexpr int grids_to_trust_a_floor = 3;
/// A grid of more nodes is not worth solving on only to grade it.
constexpr Index most_nodes_to_regrade = 1 << 21;

double padded_size(Structure structure, const Grid& grid) {
  structure.grid = grid;
  return static_cast<double>(with_solved_grid(std::move(structure)).grid.box().size());
}

}  // namespace

Search::Search(const Config& config, const MachineRequest& request, Stopwatch clock)
    : config_(config),
      stated_(config.problem),
      accuracy_(config.accuracy.value()),
      request_(request),
      clock_(clock),
      verdict_{accuracy_.target},
      first_tolerance_(config.settings.tolerance),
      parts_(accuracy_.ladder.first_parts()) {
  config_.problem = accuracy_.ladder.on_grid(stated_, parts_);
  config_.output.limits = true;
  verdict_.study.units = {config.length_unit};
}

void Search::resume(Verdict earlier) {
  std::vector<Study::Level>& levels = earlier.study.levels;
  // The first grid may yet be graded anew, so a search that got no further starts again.
  if (earlier.last_parts() <= parts_) return;
  resumed_ = earlier;
  parts_ = levels.back().parts;
  levels.pop_back();
  for (Study::Series& series : earlier.study.quantities) series.values.pop_back();
  accuracy_.ladder.take_up(earlier.base);
  config_.problem = accuracy_.ladder.on_grid(stated_, parts_);
  verdict_ = std::move(earlier);
}

Machine Search::take_machine() {
  if (!machine_)
    machine_ = Machine::choose(request_, config_.problem, config_.settings, config_.workload());
  Machine machine = std::move(*machine_);
  machine_.reset();
  on_this_grid_ = {};
  return machine;
}

bool Search::is_out_of_time() const {
  return has_result_ && accuracy_.max_seconds < infinity &&
         request_.team->any(clock_.seconds() > accuracy_.max_seconds);
}

void Search::add(Job& job, Report& report) {
  has_result_ = true;
  verdict_.base = accuracy_.ladder.base();
  resumed_.reset();
  if (parts_ < accuracy_.ladder.least_parts()) report.limits.misses_a_part = true;
  verdict_.add(config_.problem, parts_, report);
  // What a stalled solve lacks is in the bars.
  has_failed_ = report.status == Status::max_iterations || !(report.largest_error < infinity);
  if (has_failed_) verdict_.reached = verdict_.is_met() ? not_a_number : verdict_.reached;
  if (!has_failed_) {
    report.status = verdict_.is_met() ? Status::converged : Status::unresolved;
    std::erase_if(report.warnings,
                  [](const std::string& text) { return text.ends_with("at 1 ended as stalled"); });
  }

  const Structure& structure = config_.problem.structure;
  next_parts_ = GridLadder::parts_after(parts_);
  // Beside a point charge the solution's error is that of an infinite energy, and says nothing.
  if (parts_ == accuracy_.ladder.first_parts() && accuracy_.ladder.may_regrade() &&
      !job.solution().has_zeros() && report.limits.energy &&
      structure.grid.box().size() <= most_nodes_to_regrade &&
      accuracy_.ladder.regrade(starts_.step_errors(structure, job.solution(), job.team()))) {
    next_parts_ = parts_;
  }
  grids_at_the_floor_ = verdict_.hints.is_at_its_floor ? grids_at_the_floor_ + 1 : 0;
  last_seconds_ = job.team().largest(on_this_grid_.seconds());
}

double Search::tolerance_kept(const Report& report) const {
  return has_failed_ ? config_.settings.tolerance : larger(first_tolerance_, report.largest_error);
}

Grid Search::next_grid() const { return accuracy_.ladder.grid(next_parts_); }

double Search::seconds_ahead() const {
  const Structure& structure = config_.problem.structure;
  return last_seconds_ * padded_size(structure, next_grid()) /
         padded_size(structure, structure.grid);
}

bool Search::survives(const std::function<void()>& work) {
  if (!has_result_ || request_.team->size() > 1) {
    work();
    return true;
  }
  try {
    work();
    return true;
  } catch (const Error& error) {
    give_up("the next grid failed: " + place_and_cause(error));
  } catch (const std::bad_alloc&) {
    give_up("the next grid ran out of memory");
  }
  return false;
}

void Search::give_up_for_time() {
  give_up(
      fmt::format("the next grid would not be done within max_seconds, which is {:g}; raise that, "
                  "and --resume from the result",
                  accuracy_.max_seconds));
}

bool Search::advance() {
  if (has_failed_ || verdict_.is_met()) return false;
  if (grids_at_the_floor_ >= grids_to_trust_a_floor) {
    give_up(
        "finer grids do not lower the error that free space, a thin wire or rounding leaves; ask "
        "for less, or 'refine' around a wire down to its radius");
    return false;
  }
  if (2.0 * std::ranges::max(config_.problem.structure.grid.nodes()) >
      most_nodes_on_an_uneven_axis) {
    give_up("the next grid would have too many nodes on an axis");
    return false;
  }
  if (request_.team->any(clock_.seconds() + seconds_ahead() > accuracy_.max_seconds)) {
    give_up_for_time();
    return false;
  }
  if (next_parts_ == parts_) verdict_.study.quantities.clear();
  parts_ = next_parts_;
  config_.problem = accuracy_.ladder.on_grid(stated_, parts_);
  const double excess = verdict_.hints.noise / (share_of_noise * accuracy_.target);
  double& tolerance = config_.settings.tolerance;
  // In whole decades, so that the solver's noise does not show in it.
  if (excess > 1)
    tolerance = larger(tolerance / std::pow(10, std::ceil(std::log10(excess))),
                       smaller(tolerance, study_tolerance));
  return find_room();
}

bool Search::find_room() {
  request_.fails_together = true;
  try {
    machine_ = Machine::choose(request_, config_.problem, config_.settings, config_.workload());
  } catch (const InputError& error) {
    give_up(fmt::format("on the next grid, of {} nodes, {}",
                        fmt::join(config_.problem.structure.grid.nodes(), " x "), error.what()));
  }
  return machine_.has_value();
}

std::vector<std::string> Search::warnings() const {
  std::vector<std::string> all = warnings_about_bars(config_.problem.structure);
  if (!ending_.empty()) all.push_back(verdict_.shortfall(ending_));
  return all;
}

}  // namespace poisson3d::io
