#include "solver/analysis/polynomial_fit.hpp"

#include <numeric>

namespace poisson3d {

PolynomialFit::Terms PolynomialFit::derivatives(const Vec3& place, int axis, int order) const {
  Terms values{};
  int term = 0;
  for_each_node(Box::of({5, 5, 5}), [&](Int3 powers) {
    if (powers[0] + powers[1] + powers[2] > degree_) return;
    double value = 1;
    for (int i = 0; i < order; ++i) value *= powers[axis]--;
    for (int along = 0; along < 3; ++along) {
      for (int i = 0; i < powers[along]; ++i) value *= place[along];
    }
    values[term++] = value;
  });
  return values;
}

void PolynomialFit::add_value(const Vec3& place, double value, double weight) {
  rows_.push_back({derivatives(place, 0, 0), value, weight});
}

void PolynomialFit::add_laplacian(const Vec3& place, const Vec3& second, const Vec3& first,
                                  double value, double weight) {
  Row row{{}, value, weight};
  for (int axis = 0; axis < 3; ++axis) {
    const Terms bends = derivatives(place, axis, 2);
    const Terms slopes = derivatives(place, axis, 1);
    for (int i = 0; i < terms; ++i)
      row.basis[i] += second[axis] * bends[i] + first[axis] * slopes[i];
  }
  rows_.push_back(row);
}

PolynomialFit::Result PolynomialFit::solve() const {
  Cholesky<terms>::Matrix matrix{};
  Terms pull{};
  for (const auto& [basis, value, weight] : rows_) {
    Cholesky<terms>::add_square(matrix, weight, basis);
    for (int i = 0; i < terms; ++i) pull[i] += weight * value * basis[i];
  }
  Terms floor{};
  floor.fill(1e4);
  const Terms coefficients = Cholesky<terms>(matrix, floor).solve(pull);
  const auto evaluate = [&](const Terms& basis) {
    return std::inner_product(basis.begin(), basis.end(), coefficients.begin(), 0.0);
  };
  double missed = 0;
  double all = 0;
  for (const auto& [basis, value, weight] : rows_) {
    missed += weight * std::pow(evaluate(basis) - value, 2);
    all += weight * value * value;
  }
  Result result{{}, missed == 0 ? 0 : std::sqrt(missed / all)};
  for (int axis = 0; axis < 3; ++axis) result.slope[axis] = evaluate(derivatives({}, axis, 1));
  return result;
}

}  // namespace poisson3d
