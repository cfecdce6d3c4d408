#pragma once

#include <array>
#include <optional>
#include <span>

namespace poisson3d {

/// What a quantity does as the spacing is halved, judged by its last three values.
struct Trend {
  enum class Kind { unknown, settled, converging, oscillating, diverging };

  Kind kind = Kind::unknown;
  std::optional<double> order;
  std::optional<double> extrapolated;  ///< By Richardson's method.
  std::optional<double> uncertainty;   ///< The grid convergence index, as an absolute figure.

  /// Changes up to `noise` are the solver's own error.
  static Trend of(std::span<const double> values, double noise);
  /// For grids whose counts of cells are in the proportions of `parts`. It gives only the kind and
  /// the order.
  static Trend along(std::span<const int> parts, std::span<const double> values, double noise);
  bool converges() const { return kind == Kind::settled || kind == Kind::converging; }
};

constexpr auto names_of(Trend::Kind /*kind*/) {
  return std::array{"unknown", "settled", "converging", "oscillating", "diverging"};
}

/// The limit of a quantity, with a bar that is meant to cover its error.
struct Estimate {
  double value = 0;
  double uncertainty = 0;

  /// From its values on grids with 1, 2, 3 and 4 times some count of cells. Three grids cannot tell
  /// chance agreement from convergence, so a `Trend`'s own bar often falls short.
  static Estimate of(const std::array<double, 4>& values);
  /// How the errors fall from grid to grid. They scatter where a surface lies between the nodes.
  enum class Fall { smooth, scattered };
  /// From three or more grids that follow one map. Their counts of cells are in the proportions of
  /// `parts`. It gives extrapolation credit, so its bar is far narrower.
  static Estimate along(std::span<const int> parts, std::span<const double> values, Fall fall);
};

/// The order at which an error falls over the last halving; nothing if it is down to `noise`.
std::optional<double> order_of_errors(std::span<const double> errors, double noise);

}  // namespace poisson3d
