#pragma once

#include "io/study/ladder.hpp"
#include "io/study/units.hpp"
#include "solver/analysis/refinement.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {

/// One problem on ever finer grids.
struct Study {
  struct Level {
    Int3 nodes{};
    double spacing = 0;  ///< The largest along any axis that is not flat.
    std::optional<Deviation> exact;
    double least_spacing = not_a_number;  ///< The first release did not store it.
    int parts = 0;  ///< In a search, those that it splits each step of the base grid into.
  };

  struct Series {
    std::string name;
    std::vector<double> values;
    /// What the solver's own error, and the scheme's remainder, may change it by.
    double noise = 0;
    /// On the grid between the last two levels. The first release did not solve on that.
    std::optional<double> between{};
    bool has_limit = true;
    std::optional<Trend> judged{};  ///< By a search, whose levels do not halve the spacing.
    double first_order = 0;         ///< What the finest level may be off by, whatever the trend.

    /// With `between`, its limit and its bar are those of an `Estimate`.
    Trend trend() const;
  };

  Status status = Status::converged;
  Units units;
  std::vector<Level> levels;
  double error_noise = 0;
  std::vector<Series> quantities;
  std::vector<std::string> warnings;

  /// The report must be of a job with `for_study`'s requests.
  void add(const Rung& rung, Report report);
  Level& add_level(const Grid& grid, const Analysis& analysis);

  /// Each level's difference from `exact`.
  std::vector<double> errors(double Deviation::*norm) const;
  bool has_exact() const { return !levels.empty() && levels.front().exact.has_value(); }
  /// Of the largest error against `exact`; without that, the median order of the quantities.
  std::optional<double> order() const;
  /// Whether the grid makes no difference beyond the solver's error, so that there is no order.
  bool is_settled() const;
};

/// Of the errors that are the same on every grid, and that no bar holds.
std::vector<std::string> warnings_about_bars(const Structure& structure);

}  // namespace poisson3d::io
