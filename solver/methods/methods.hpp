#pragma once

#include <functional>
#include <memory>

#include "solver/methods/monitor.hpp"
#include "solver/system/equations.hpp"

namespace poisson3d {

/// One solve: takes `u` from `progress` on, until `settings` or the monitor end it.
template <class Real>
struct Task {
  const Equations<Real>& equations;
  const Settings& settings;
  Monitor& monitor;
  Vector<Real>& u;
  Progress progress{};
  /// Optional: what Gauss's law leaves over for `u`, which should be small too.
  std::function<double()> imbalance{};
  /// Optional: the excitation again, where the one in use lacks its float32 remainder.
  std::function<Excitation<Real>()> exact_excitation{};
};

/// A method's tables for one system. They serve any number of solves.
template <class Real>
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  virtual Outcome solve(const Task<Real>& task) = 0;
};

template <class Real>
std::unique_ptr<Solver<Real>> make_jacobi();
template <class Real>
std::unique_ptr<Solver<Real>> make_krylov(System<Real>& system, Method method);
template <class Real>
std::unique_ptr<Solver<Real>> make_direct(System<Real>& system);

template <class Real>
inline constexpr double epsilon = std::numeric_limits<Real>::epsilon();

/// value / reference, where nothing over nothing is 0.
inline double ratio(double value, double reference) { return value == 0 ? 0 : value / reference; }

/// Turns residuals into the figure that `stop: residual` compares.
class ResidualGauge {
 public:
  ResidualGauge() = default;
  /// A solve from zero may pass its first residual to `relative` instead, and save a pass.
  template <class Real>
  explicit ResidualGauge(const Equations<Real>& equations)
      : first_(equations.residual(equations.start())) {}

  double relative(const ResidualSize& size) {
    if (std::isnan(first_.norm)) first_ = size;
    return ratio(size.norm, first_.norm) * (first_.scale / size.scale);
  }

 private:
  ResidualSize first_{1, not_a_number};
};

/// The node where |values| is largest; of equal ones, the first.
template <class Real>
std::optional<Int3> largest_at(const System<Real>& system, const AnyPrecision<Values>& values) {
  const Box& box = system.free_box;
  const std::optional<Extremes> found = system.slabs.extremes(box, values);
  if (!found) return std::nullopt;
  const bool low =
      -found->min > found->max || (-found->min == found->max && found->min_rank < found->max_rank);
  return box.node(low ? found->min_rank : found->max_rank);
}

}  // namespace poisson3d
