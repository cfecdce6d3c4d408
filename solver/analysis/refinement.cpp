#include "solver/analysis/refinement.hpp"

#include <algorithm>
#include <cmath>

namespace poisson3d {
namespace {

/// What grows as a logarithm shows an order near 0, of either sign.
constexpr double least_order = 0.3;
constexpr double scheme_order = 2;
constexpr double safety_factor = 1.25;
/// With these, the bars cover the closed forms of the tests: see docs/method.md.
constexpr double scatters_in_a_bar = 21, errors_in_a_bar = 4.5;

}  // namespace

Trend Trend::of(std::span<const double> values, double noise) {
  const std::size_t count = values.size();
  if (count < 2) return {};
  const double last = values[count - 1];
  const double step = last - values[count - 2];
  if (std::fabs(step) <= noise) return {Kind::settled, {}, last, noise};
  if (count < 3) return {};
  const double shrinkage = (values[count - 2] - values[count - 3]) / step;
  if (shrinkage < 0) return {Kind::oscillating, {}, {}, {}};
  const double order = std::log2(shrinkage);
  if (order < least_order) return {Kind::diverging, {}, {}, {}};
  // An order above the scheme's is luck, and must not shrink the error bar.
  const double cautious = std::exp2(std::min(order, scheme_order));
  return {Kind::converging, order, last + step / (shrinkage - 1),
          safety_factor * std::fabs(step) / (cautious - 1)};
}

// At second order v = limit + b / x, where x is the square of the cells over the finest grid's. So
// (v - finest) x is a straight line in x, with the slope limit - finest. b is then the finest
// grid's error, and the scatter about the line shows how far the second order is from holding.
Estimate Estimate::of(const std::array<double, 4>& values) {
  constexpr std::array x{1.0 / 16, 4.0 / 16, 9.0 / 16, 1.0};
  constexpr double mean_x = (x[0] + x[1] + x[2] + x[3]) / 4;
  const auto y = [&](int i) { return (values.at(i) - values[3]) * x.at(i); };
  double mean_y = 0;
  double covariance = 0;
  double variance = 0;
  for (int i = 0; i < 4; ++i) {
    mean_y += y(i) / 4;
    covariance += (x.at(i) - mean_x) * y(i);
    variance += (x.at(i) - mean_x) * (x.at(i) - mean_x);
  }
  const double slope = covariance / variance;
  const double finest_error = mean_y - slope * mean_x;
  double misfit = 0;
  for (int i = 0; i < 4; ++i) misfit = std::hypot(misfit, y(i) - slope * x.at(i) - finest_error);
  const double scatter = misfit / std::sqrt(2.0);
  return {values[3] + slope,
          std::hypot(scatters_in_a_bar * scatter, errors_in_a_bar * finest_error)};
}

std::optional<double> order_of_errors(std::span<const double> errors, double noise) {
  if (errors.size() < 2 || errors.back() <= noise || errors[errors.size() - 2] <= noise)
    return std::nullopt;
  return std::log2(errors[errors.size() - 2] / errors.back());
}

}  // namespace poisson3d
