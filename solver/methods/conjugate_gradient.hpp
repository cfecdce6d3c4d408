#pragma once

#include "solver/methods/lanczos.hpp"
#include "solver/methods/methods.hpp"
#include "solver/methods/preconditioner.hpp"

namespace poisson3d {

/// What one iteration of CG did.
struct Step {
  double change = 0;   ///< The largest change of x.
  double largest = 0;  ///< The largest |x| among the unknowns.
  ResidualSize residual;
  double energy_gain = 0;  ///< By how much e'Ae has fallen, where e is the error.
};

/// Counts CG's iterations, and ends them for reasons other than success.
class Supervisor {
 public:
  Supervisor() = default;
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  virtual ~Supervisor() = default;

  virtual bool allows_step() = 0;
  virtual void note(const Step& step) = 0;
};

/// Preconditioned conjugate gradients: Hestenes and Stiefel, J. Res. Natl. Bur. Stand. 49 (1952)
/// 409. It does not know when to stop: see krylov.cpp for that.
template <class Real>
class ConjugateGradient {
 public:
  ConjugateGradient(const Equations<Real>& equations, Preconditioner<Real>& preconditioner);

  /// Starts on A x = b - A u. `scale` is a guess at the inverse of that residual's size.
  ResidualSize restart(const Vector<Real>& u, double scale = 1);
  /// Starts on A x = diagonal. In a singular system one node takes all that the others give.
  void restart_on_diagonal();

  /// Improves x until `is_done()`, and then returns true. It returns false if the supervisor ends
  /// it, or if rounding leaves no direction to go in.
  bool iterate(Vector<Real>& x, Supervisor& supervisor, const std::function<bool()>& is_done);

  // What a stopping rule may ask.

  /// The largest |M r|, or nothing when there is no direction left. Each r is preconditioned once.
  std::optional<double> precondition();
  /// The largest |r| / diagonal.
  double relative_residual() const;
  double least_eigenvalue() { return lanczos_.least_eigenvalue(); }
  /// The last one since the restart.
  const std::optional<Step>& last_step() const { return last_step_; }
  std::optional<Int3> largest_change_at() const;

 private:
  template <class Rough>
  Step step_along(Vector<Rough>& p, Vector<Real>& x);
  template <class Rough>
  Step move(Vector<Real>& x, double alpha, const Vector<Rough>& p);
  template <class Rough>
  double find_beta(const Vector<Rough>& p) const;
  template <class Rough>
  double product_with(View<const Rough> nodes, const std::vector<double>& electrodes,
                      const Vector<Rough>& p) const;
  Totals apply_preconditioner();
  double relative_residual_of(int electrode) const;
  void forget_directions();
  void round_residual();
  void remove_sum(double sum);
  double add_diagonal(Real keep, double factor);

  const Equations<Real>* equations_;
  Preconditioner<Real>* preconditioner_;
  Vector<Real> r_;  ///< Times `scale_`.
  AnyPrecision<Vector> p_;
  double scale_ = 1;

  bool is_preconditioned_ = false;
  std::optional<double> largest_z_;
  double r_dot_z_ = 0, last_r_dot_z_ = 0;
  std::vector<double> electrode_z_;
  std::vector<ContactSums> flows_;  ///< The electrodes' entries of A p.
  Field<double> cut_flows_;         ///< What the cut cells add to the nodes' entries.
  double curvature_ = 0;            ///< p A p.
  std::optional<Step> last_step_;
  double diagonal_sum_ = 0;
  Lanczos lanczos_;
};

}  // namespace poisson3d
