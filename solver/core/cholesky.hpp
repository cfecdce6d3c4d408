#pragma once

#include <array>
#include <cmath>

#include "solver/core/portability.hpp"

namespace poisson3d {

/// The small symmetric matrix of a least-squares fit, as L L' with L lower triangular.
template <int Size>
class Cholesky {
 public:
  using Vector = std::array<double, Size>;
  using Matrix = std::array<Vector, Size>;

  Cholesky() = default;
  /// It reads the lower triangle. A trace of `floor` is added to the diagonal, so that a direction
  /// that the matrix says nothing of comes out as 0.
  POISSON_HD Cholesky(const Matrix& matrix, const Vector& floor) {
    for (int i = 0; i < Size; ++i) {
      for (int j = 0; j <= i; ++j) {
        double rest = matrix[i][j];
        for (int k = 0; k < j; ++k) rest -= lower_[i][k] * lower_[j][k];
        lower_[i][j] = j < i ? rest / lower_[j][j]
                             : std::sqrt(larger(rest, 0.0) + 1e-14 * (matrix[i][i] + floor[i]));
      }
    }
  }

  /// Adds weight v v' to a lower triangle.
  static POISSON_HD void add_square(Matrix& matrix, double weight, const Vector& v) {
    for (int i = 0; i < Size; ++i) {
      for (int j = 0; j <= i; ++j) matrix[i][j] += weight * v[i] * v[j];
    }
  }

  /// Of L.
  POISSON_HD Vector column(int j) const {
    Vector entries{};
    for (int i = j; i < Size; ++i) entries[i] = lower_[i][j];
    return entries;
  }
  /// The inverse of L times a vector.
  POISSON_HD Vector solve_lower(Vector vector) const {
    for (int i = 0; i < Size; ++i) {
      for (int j = 0; j < i; ++j) vector[i] -= lower_[i][j] * vector[j];
      vector[i] /= lower_[i][i];
    }
    return vector;
  }
  /// The inverse of the whole matrix times a vector.
  POISSON_HD Vector solve(const Vector& vector) const {
    Vector result = solve_lower(vector);
    for (int i = Size - 1; i >= 0; --i) {
      for (int j = i + 1; j < Size; ++j) result[i] -= lower_[j][i] * result[j];
      result[i] /= lower_[i][i];
    }
    return result;
  }

 private:
  Matrix lower_{};
};

}  // namespace poisson3d
