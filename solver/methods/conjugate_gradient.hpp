#pragma once

#include "solver/methods/methods.hpp"
#include "solver/methods/preconditioner.hpp"

namespace poisson3d {

/// The limit on a solve that only serves to judge another.
inline constexpr Index most_side_iterations = 200'000;

/// Preconditioned conjugate gradients, a half-step at a time: `precondition`, then `advance`.
template <class Real>
class ConjugateGradient {
 public:
  struct Step {
    double change = 0;   ///< The largest change of x.
    double largest = 0;  ///< The largest |x| among the unknowns.
    ResidualSize residual;
  };

  ConjugateGradient(const Equations<Real>& equations, Preconditioner<Real>& preconditioner);

  /// Starts on A x = b - A u. `scale` is a guess at the inverse of that residual's size.
  ResidualSize restart(const Vector<Real>& u, double scale = 1);
  /// Returns the largest |M r|, or nothing when rounding leaves no direction to go in.
  std::optional<double> precondition();
  Step advance(Vector<Real>& x);

  /// The largest |r| / diagonal.
  double relative_residual() const;
  /// The least Lanczos value so far, which falls towards the least eigenvalue of M A.
  double least_eigenvalue();
  std::optional<Int3> largest_change_at() const;

  /// A number K for which |error| <= K max(|r| / diagonal) for any r. It spoils the iteration in
  /// hand. Infinite if the monitor stops the search, or if rounding defeats it.
  double error_gain(const Monitor& monitor);

 private:
  template <class Rough>
  Step advance_along(Vector<Rough>& p, Vector<Real>& x);
  void begin();
  void round_residual();
  void note_coefficients(double alpha, double beta);
  void remove_sum(double sum);
  double add_diagonal(Real keep, double factor);

  const Equations<Real>* equations_;
  Preconditioner<Real>* preconditioner_;
  Vector<Real> r_;
  AnyPrecision<Vector> p_;

  double scale_ = 1;
  double diagonal_sum_ = 0;
  double product_ = 0, last_product_ = 0, last_alpha_ = 0;
  bool exhausted_ = false;
  std::vector<double> lanczos_diagonal_, lanczos_squares_;
  double least_eigenvalue_ = 1;
};

}  // namespace poisson3d
