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

/// Of the last three values, and at least 0. There is none unless their changes have one sign.
std::optional<double> order_along(std::span<const int> parts, std::span<const double> values) {
  const std::size_t last = values.size() - 1;
  const double shrinkage =
      (values[last - 1] - values[last - 2]) / (values[last] - values[last - 1]);
  if (!(shrinkage > 0)) return std::nullopt;
  const auto shrinkage_at = [&](double order) {
    const auto error = [&](std::size_t grid) { return std::pow(parts[grid], -order); };
    return (error(last - 2) - error(last - 1)) / (error(last - 1) - error(last));
  };
  double order = 0;
  for (double stride = 32; stride > 1e-7; stride /= 2)
    order += shrinkage_at(order + stride) <= shrinkage ? stride : 0;
  return order;
}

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

Trend Trend::along(std::span<const int> parts, std::span<const double> values, double noise) {
  if (values.size() < 2) return {};
  if (std::fabs(values.back() - values[values.size() - 2]) <= noise)
    return {Kind::settled, {}, {}, {}};
  if (values.size() < 3) return {};
  const std::optional<double> order = order_along(parts, values);
  if (!order) return {Kind::oscillating, {}, {}, {}};
  return *order < least_order ? Trend{Kind::diverging, {}, {}, {}}
                              : Trend{Kind::converging, order, {}, {}};
}

// Each two neighbouring grids give a limit, by Richardson's method at second order. The bar rests
// on how far the last three of those limits differ. They may agree by chance, so a part of what
// extrapolation has added is in it too. Where the values keep to a lower order, they go further
// than those limits do. The factors are fitted to the closed forms: see docs/method.md.
Estimate Estimate::along(std::span<const int> parts, std::span<const double> values, Fall fall) {
  const auto added_at = [&](std::size_t grid, double order) {
    const double ratio = 1.0 * parts[grid] / parts[grid - 1];
    return (values[grid] - values[grid - 1]) / (std::pow(ratio, order) - 1);
  };
  const auto limit_from = [&](std::size_t grid) {
    return values[grid] + added_at(grid, scheme_order);
  };
  const auto order_up_to = [&](std::size_t grid) {
    return order_along(parts, values.first(grid + 1)).value_or(scheme_order);
  };
  const std::size_t last = values.size() - 1;
  const double limit = limit_from(last);
  const double added = std::fabs(limit - values[last]);
  const double change = std::fabs(limit - limit_from(last - 1));
  double order = std::max(order_up_to(last), 0.1);
  double bar = 4 * change + 2 * added;
  if (values.size() > 3) {
    const double change_before = std::fabs(limit_from(last - 1) - limit_from(last - 2));
    bar = 2 * change + 0.5 * change_before + (fall == Fall::smooth ? 0.05 : 0.5) * added;
    order = std::max(order, order_up_to(last - 1));
  }
  // What falls as one over a logarithm has far further to go than its order says.
  const double margin = 1.5 + 5 * std::max(1 - order, 0.0);
  return {limit, std::max(bar, margin * (std::fabs(added_at(last, order)) - added))};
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
