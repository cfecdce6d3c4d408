#include "solver/analysis/refinement.hpp"

#include <algorithm>
#include <cmath>

namespace poisson3d {
namespace {

/// What grows as a logarithm shows an order near 0, of either sign.
constexpr double least_order = 0.3;
constexpr double scheme_order = 2;
constexpr double safety_factor = 1.25;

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

std::optional<double> order_of_errors(std::span<const double> errors, double noise) {
  if (errors.size() < 2 || errors.back() <= noise || errors[errors.size() - 2] <= noise)
    return std::nullopt;
  return std::log2(errors[errors.size() - 2] / errors.back());
}

}  // namespace poisson3d
