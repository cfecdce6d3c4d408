#pragma once

#include <vector>

#include "solver/core/cholesky.hpp"
#include "solver/core/vectors.hpp"

namespace poisson3d {

/// A polynomial of degree 4 or less around the origin, fitted by least squares to values and
/// Laplacians.
class PolynomialFit {
 public:
  explicit PolynomialFit(int degree) : degree_(degree) {}

  void add_value(const Vec3& place, double value, double weight);
  /// Of the sum over the axes of `second` times the second derivative, and `first` times the first.
  void add_laplacian(const Vec3& place, const Vec3& second, const Vec3& first, double value,
                     double weight);

  struct Result {
    Vec3 slope{};       ///< At the origin.
    double misfit = 0;  ///< The root mean square of what it misses, over that of the values.
  };
  Result solve() const;

 private:
  static constexpr int terms = 35;
  using Terms = Cholesky<terms>::Vector;

  struct Row {
    Terms basis;
    double value, weight;
  };

  /// Of each monomial, along one axis.
  Terms derivatives(const Vec3& place, int axis, int order) const;

  int degree_;
  std::vector<Row> rows_;
};

}  // namespace poisson3d
