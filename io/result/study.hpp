#pragma once

#include "io/hdf5/hdf5.hpp"
#include "io/result/summary.hpp"
#include "solver/analysis/refinement.hpp"

namespace poisson3d::io {

/// One problem on ever finer grids.
struct Study {
  struct Level {
    Int3 nodes{};
    double spacing = 0;  ///< The largest of the three.
    std::optional<Deviation> exact;
  };

  struct Series {
    std::string name;
    std::vector<double> values;
    double noise = 0;  ///< What the solver's own error may change it by.

    Trend trend() const { return Trend::of(values, noise); }
  };

  Status status = Status::converged;
  Units units;
  std::vector<Level> levels;
  double error_noise = 0;
  std::vector<Series> quantities;
  std::vector<std::string> warnings;

  bool has_exact() const { return !levels.empty() && levels.front().exact.has_value(); }
  /// Of the largest error against `exact`; without that, the median order of the quantities.
  std::optional<double> order() const;
  /// Whether the grid makes no difference beyond the solver's error, so that there is no order.
  bool is_settled() const;
};

void write_study(const std::filesystem::path& path, const Study& study,
                 const std::string& resolved_config);
Study read_study(const hdf5::Group& root);

std::string trend_name(Trend::Kind kind);

}  // namespace poisson3d::io
