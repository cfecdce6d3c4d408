#include "solver/superposition.hpp"

#include <algorithm>

namespace poisson3d {
namespace {

/// Until so many solves have been alike there may be no sweep, and nothing is kept.
constexpr int solves_before_a_sweep = 3;
/// Drives that a sum misses by this part of their size count as met, and it adds to the error.
constexpr double rounding_of_drives = 1e-14;

bool differ_in_drives_alone(const Sources& a, const Sources& b) {
  const auto kind_of = [](const Drive& drive) {
    return std::pair{drive.is_charge, drive.pattern.varies()};
  };
  return a.space_charges == b.space_charges && a.neutralize == b.neutralize &&
         std::ranges::equal(a.electrodes, b.electrodes, {}, kind_of, kind_of) &&
         std::ranges::equal(a.walls, b.walls, {}, &Scalar::varies, &Scalar::varies);
}

/// The 1 in front stands for all that does not change.
std::vector<double> drives_of(const Sources& sources) {
  std::vector<double> drives{1};
  for (const Drive& drive : sources.electrodes) drives.push_back(drive.value);
  for (const Scalar& wall : sources.walls) drives.push_back(wall.constant);
  return drives;
}

}  // namespace

std::shared_ptr<Solution> Superposition::solve(engine::Solver& solver, const Sources& sources,
                                               Watcher& watcher, const Ordinary& ordinary) {
  if (!last_ || !differ_in_drives_alone(*last_, sources)) {
    kept_.clear();
    solves_alike_ = 0;
  }
  last_ = sources;
  if (solves_alike_ < solves_before_a_sweep) {
    ++solves_alike_;
    return ordinary();
  }
  std::vector<double> drives = drives_of(sources);
  const std::optional<std::vector<double>> factors = factors_for(drives);
  std::vector<Term> terms;
  for (std::size_t i = 0; factors && i < kept_.size(); ++i)
    terms.push_back({kept_[i].solution.get(), (*factors)[i], kept_[i].error});
  std::shared_ptr<Solution> solution =
      factors ? solver.superpose(sources, terms, watcher) : ordinary();
  const Check& last = solution->outcome().progress.last;
  if (solution->outcome().status != Status::converged || (factors && last.iteration == 0))
    return solution;

  // A sum that was not good enough replaces the term that brought most of its error.
  if (factors) {
    const auto worst = std::ranges::max_element(
        terms, {}, [](const Term& term) { return std::fabs(term.factor) * term.error; });
    kept_.erase(kept_.begin() + (worst - terms.begin()));
  }
  if (kept_.size() == most_kept_) return solution;
  const double error = (last.max_error + 100 * rounding_of_drives) * solution->largest_potential();
  kept_.push_back({std::move(drives), solution, error});
  return solution;
}

// Gauss-Jordan elimination. Each row is one drive, over the largest size that it has had.
std::optional<std::vector<double>> Superposition::factors_for(
    const std::vector<double>& drives) const {
  const std::size_t count = kept_.size();
  std::vector<std::vector<double>> rows(drives.size());
  for (std::size_t d = 0; d < drives.size(); ++d) {
    for (const Kept& kept : kept_) rows[d].push_back(kept.drives[d]);
    rows[d].push_back(drives[d]);
    const double size =
        std::fabs(std::ranges::max(rows[d], {}, [](double entry) { return std::fabs(entry); }));
    for (double& entry : rows[d]) entry /= size > 0 ? size : 1;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const auto first = rows.begin() + static_cast<Index>(i);
    std::iter_swap(first, std::ranges::max_element(first, rows.end(), {}, [&](const auto& row) {
                     return std::fabs(row[i]);
                   }));
    if (rows[i][i] == 0) return std::nullopt;
    for (std::size_t other = 0; other < rows.size(); ++other) {
      const double factor = other == i ? 0 : rows[other][i] / rows[i][i];
      for (std::size_t j = i; j <= count; ++j) rows[other][j] -= factor * rows[i][j];
    }
  }
  std::vector<double> factors;
  double size = 0;
  for (std::size_t i = 0; i < count; ++i)
    size += std::fabs(factors.emplace_back(rows[i][count] / rows[i][i]));
  const bool is_met = std::all_of(
      rows.begin() + static_cast<Index>(count), rows.end(),
      [&](const auto& row) { return std::fabs(row[count]) <= rounding_of_drives * size; });
  return is_met ? std::optional(factors) : std::nullopt;
}

}  // namespace poisson3d
