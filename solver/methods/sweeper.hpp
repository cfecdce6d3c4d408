#pragma once

#include "solver/methods/methods.hpp"

namespace poisson3d {

/// Jacobi's iteration itself: a sweep into a second buffer, and a swap.
template <class Real>
class Sweeper {
 public:
  Sweeper(const Equations<Real>& equations, Vector<Real>& u);

  /// 1, unless the plain iteration would keep the checkerboard mode for ever.
  double weight() const { return weight_; }

  /// Runs up to `checks` times `count` sweeps, and returns the max change after each `count`. It
  /// ends early at one that is at most `threshold`, or is not finite.
  std::vector<double> run(int count, int checks, double threshold);

  /// Where the last sweep changed the most.
  std::optional<Int3> largest_change_at();

 private:
  std::vector<double> run_uniform(int count, int checks, double threshold);
  double sweep_network(bool measure);
  double relax_nodes(bool measure);
  void mend_cut_rows(CutCells& cut);

  const Equations<Real>* equations_;
  Vector<Real>* u_;
  Field<Real> spare_;
  double weight_;
  Field<double> cut_flows_, cut_damping_;
  int lag_ = 0;  ///< How many sweeps older than u the spare buffer is.
};

}  // namespace poisson3d
