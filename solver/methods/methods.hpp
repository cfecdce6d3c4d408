#pragma once

#include <memory>

#include "solver/methods/monitor.hpp"
#include "solver/system/equations.hpp"
#include "solver/system/footprint.hpp"

namespace poisson3d {

/// One solve: takes `u` from `progress` on, until `settings` or the monitor end it.
template <class Real>
struct Task {
  const Equations<Real>& equations;
  const Settings& settings;
  Monitor& monitor;
  Vector<Real>& u;
  Progress progress{};
  bool from_zero = true;  ///< Whether `u` is `Equations::start`, and not a guess.
  /// For a column of a `ColumnBlock`: u'Au at the start. The solve then ends once the error of that
  /// is within the tolerance.
  std::optional<double> start_energy{};
};

/// A method, with its tables for one system. They serve any number of solves.
template <class Real>
class Algorithm {
 public:
  Algorithm() = default;
  Algorithm(const Algorithm&) = delete;
  Algorithm& operator=(const Algorithm&) = delete;
  virtual ~Algorithm() = default;

  virtual Outcome solve(const Task<Real>& task) = 0;

  /// Whether a solve that ended so may yet prove to have converged, and there is the memory to find
  /// out. `examine` then does, for a task whose right-hand side has all of its digits.
  virtual bool can_examine(const Task<Real>& /*task*/, const Outcome& /*outcome*/) { return false; }
  virtual void examine(const Task<Real>& /*task*/, Outcome& /*outcome*/) {}
};

// Each method's memory is what it takes besides the system, the right-hand side and u.

template <class Real>
std::unique_ptr<Algorithm<Real>> make_jacobi();
Memory jacobi_memory(const Footprint& size);

/// `cg` or `multigrid`.
template <class Real>
std::unique_ptr<Algorithm<Real>> make_krylov(Method method, bool aggregates);
Memory krylov_memory(const Footprint& size, Method method);

/// How a method names things to the user.
struct Wording {
  std::function<std::string(Int3)> node;
  std::function<std::string(int)> electrode;
  double charge_unit = 1;
};

/// `multigrid`, for a system with split nodes.
template <class Real>
std::unique_ptr<Algorithm<Real>> make_split_multigrid(Wording wording);
Memory split_multigrid_memory(const Footprint& size);

/// From this contrast up, a medium may hold islands that slow multigrid's plain levels, or that
/// hide from CG for some steps.
inline constexpr double least_hard_contrast = 100;

/// Whether multigrid is to coarsen by aggregates, for a structure on the grid that is solved on.
/// Its plain levels cost half as much for each iteration, but take hundreds of those on a hard
/// problem.
bool takes_aggregates(const Structure& structure, const Settings& settings, double contrast);

template <class Real>
std::unique_ptr<Algorithm<Real>> make_direct(System<Real>& system);
Memory direct_memory(const Footprint& size);
/// What rules out `direct`; empty if nothing does.
std::string direct_obstacle(const Structure& structure, int ranks);

template <class Real>
inline constexpr double epsilon = std::numeric_limits<Real>::epsilon();

/// value / reference, where nothing over nothing is 0.
inline double ratio(double value, double reference) { return value == 0 ? 0 : value / reference; }

/// Turns residuals into the figure that `stop: residual` compares.
class ResidualGauge {
 public:
  /// The figure is relative to the residual at zero. A solve from zero may leave that to its first
  /// call of `relative`, and save a pass.
  template <class Real>
  ResidualGauge(const Equations<Real>& equations, bool is_next_at_zero) {
    if (!is_next_at_zero) first_ = equations.residual(equations.start());
  }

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
  const bool low = -found->min > found->max ||
                   (-found->min == found->max && found->min_index < found->max_index);
  return box.node(low ? found->min_index : found->max_index);
}

}  // namespace poisson3d
