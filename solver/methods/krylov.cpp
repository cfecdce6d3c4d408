// When conjugate gradients stop. See docs/method.md for the test of `max_error`.

#include "solver/methods/krylov.hpp"

#include "solver/methods/conjugate_gradient.hpp"

namespace poisson3d {
namespace {

/// Above this contrast the Lanczos value can miss a weakly held island for too long.
constexpr double highest_estimated_contrast = 1e5;

template <class Real>
class KrylovSolve {
 public:
  KrylovSolve(const Task<Real>& task, Preconditioner<Real>& preconditioner, bool bounds_error)
      : task_(&task),
        last_(task.progress.last),
        gauge_(last_.iteration > 0 ? ResidualGauge(task.equations) : ResidualGauge()),
        cg_(task.equations, preconditioner),
        bounds_error_(bounds_error),
        reported_(last_.iteration) {}

  Outcome run() {
    const Stop stop = task_->settings.stop;
    last_.max_error = not_a_number;
    if (stop == Stop::max_error && bounds_error_) gain_ = cg_.error_gain(task_->monitor);
    restart(1);
    if (last_.iteration == 0) last_.max_change = 0;
    Status status = stop == Stop::residual ? reduce_residual() : reduce_change();
    if (stop == Stop::max_error && status == Status::converged) status = reduce_error();
    if (stop == Stop::max_error && status == Status::max_iterations &&
        std::isnan(last_.max_error)) {
      last_.max_error =
          ratio(tail(cg_.precondition()), task_->equations.settle(task_->u)) + epsilon<Real>;
    }
    if (!true_residual_) true_residual_ = gauge_.relative(task_->equations.residual(task_->u));
    last_.residual = *true_residual_;
    report();
    return {status, {last_}, has_moved_ ? cg_.largest_change_at() : std::nullopt};
  }

 private:
  void restart(double scale) { true_residual_ = gauge_.relative(cg_.restart(task_->u, scale)); }

  void report() {
    if (last_.iteration > reported_) task_->monitor.checked(last_);
    reported_ = last_.iteration;
  }

  /// One iteration on `x`, unless the solve must end; then returns why.
  std::optional<Status> advance(Vector<Real>& x) {
    if (last_.iteration >= task_->settings.max_iterations) return Status::max_iterations;
    report();
    task_->monitor.paused({last_});
    if (task_->monitor.wants_stop()) return Status::interrupted;
    step_ = cg_.advance(x);
    last_ = {last_.iteration + 1, step_.change, not_a_number, gauge_.relative(step_.residual)};
    has_moved_ = true;
    if (&x == &task_->u) true_residual_.reset();
    return std::nullopt;
  }

  /// The residual that CG carries along drifts from the true one, so the true one has the last
  /// word.
  Status reduce_residual() {
    const double tolerance = task_->settings.tolerance;
    for (double before = infinity;;) {
      const double now = true_residual_.value_or(infinity);
      if (now <= tolerance) return Status::converged;
      if (now > before / 2) return Status::stalled;
      const double goal =
          std::max(before < infinity ? tolerance / 2 : tolerance, now * epsilon<Real>);
      for (last_.residual = now; last_.residual > goal && cg_.precondition();) {
        if (const auto end = advance(task_->u)) return *end;
      }
      before = now;
      restart(step_.residual.scale * inverse_scale(goal / now));
    }
  }

  Status reduce_change() {
    const Settings& settings = task_->settings;
    const bool relative = settings.stop == Stop::max_error;
    while (cg_.precondition()) {
      if (const auto end = advance(task_->u)) return *end;
      const double scale = std::max(step_.largest, task_->equations.excitation().largest_given);
      if (step_.change <=
          (relative ? std::max(settings.tolerance, epsilon<Real>) * scale : settings.tolerance)) {
        return Status::converged;
      }
    }
    if (!relative && cg_.relative_residual() > 0) return Status::stalled;
    last_.max_change = 0;
    return Status::converged;
  }

  /// How far the solve in hand may still be from its answer, given the largest |M r|.
  double tail(std::optional<double> preconditioned) {
    const System<Real>& system = task_->equations.system();
    if (!bounds_error_ && preconditioned) {
      return std::max(10 / cg_.least_eigenvalue(), system.contrast / 10) * *preconditioned;
    }
    // With no direction left the residual is minute, and a crude gain will do.
    const double gain = bounds_error_ ? gain_ : system.contrast * system.lattice.cells();
    const double left = cg_.relative_residual();
    return left > 0 ? gain * left : 0;
  }

  /// Solves roughly for the error x of u, and adds it while u is not good enough.
  Status reduce_error() {
    const Equations<Real>& equations = task_->equations;
    const double tolerance = task_->settings.tolerance;
    Vector<Real> x = equations.zeros();
    double goal = tolerance;
    for (double before = infinity;; x.nodes.clear(), std::ranges::fill(x.electrodes, 0)) {
      const double largest = equations.settle(task_->u);
      restart(inverse_scale(largest * std::max(goal, epsilon<Real>)));
      double size = 0;
      for (bool judged = false;;) {
        const std::optional<double> preconditioned = cg_.precondition();
        const double rest = ratio(tail(preconditioned), largest);
        last_.max_error = 2 * size + rest + epsilon<Real>;
        if (!judged && last_.max_error <= goal &&
            (rest <= 10 * size || rest <= epsilon<Real> || !preconditioned)) {
          const double excess = imbalance_excess();
          if (excess <= 1) return Status::converged;
          goal = std::min(goal, last_.max_error) / (2 * excess);
          judged = true;
        }
        if (!preconditioned || rest <= std::min(size, std::max(goal, epsilon<Real>) / 2)) break;
        if (const auto end = advance(x))
          return is_met() && *end == Status::max_iterations ? Status::converged : *end;
        size = ratio(equations.is_singular() ? equations.spread(x) : step_.largest, largest);
      }
      if (size >= before / 2 || size == 0) return is_met() ? Status::converged : Status::stalled;
      before = size;
      equations.add(task_->u, x, 1);
    }
  }

  bool is_met() const { return last_.max_error <= task_->settings.tolerance; }

  /// The imbalance over what is allowed. At high contrast a conductor's charge is a small part of
  /// the fluxes around it, so less is allowed.
  double imbalance_excess() const {
    if (!task_->imbalance) return 0;
    const double allowed = task_->equations.system().contrast > 1e3 ? 10 : 100;
    return task_->imbalance() / (allowed * task_->settings.tolerance);
  }

  const Task<Real>* task_;
  Check last_;
  ResidualGauge gauge_;
  ConjugateGradient<Real> cg_;
  bool bounds_error_;
  Index reported_;
  double gain_ = infinity;
  typename ConjugateGradient<Real>::Step step_;
  std::optional<double> true_residual_;  ///< Of u, unless that has changed since.
  bool has_moved_ = false;
};

template <class Real>
class Krylov final : public Solver<Real> {
 public:
  Krylov(System<Real>& system, Method method)
      : multigrid_(method == Method::multigrid),
        preconditioner_(multigrid_ ? make_multigrid(system) : make_diagonal(system)) {}

  Outcome solve(const Task<Real>& task) override {
    const bool bounds_error = !multigrid_ || !task.equations.floating().empty() ||
                              task.equations.system().contrast > highest_estimated_contrast;
    return KrylovSolve<Real>(task, *preconditioner_, bounds_error).run();
  }

 private:
  bool multigrid_;
  std::unique_ptr<Preconditioner<Real>> preconditioner_;
};

}  // namespace

template <class Real>
std::unique_ptr<Solver<Real>> make_krylov(System<Real>& system, Method method) {
  return std::make_unique<Krylov<Real>>(system, method);
}

template <class Real>
double find_error_gain(const Equations<Real>& equations, const Monitor& monitor) {
  const auto diagonal = make_diagonal(equations.system());
  return ConjugateGradient<Real>(equations, *diagonal).error_gain(monitor);
}

template <class Real>
double estimate_error(const Equations<Real>& equations, Vector<Real>& u, double gain,
                      const Monitor& monitor) {
  const auto diagonal = make_diagonal(equations.system());
  ConjugateGradient<Real> cg(equations, *diagonal);
  Vector<Real> x = equations.zeros();
  const double largest = equations.settle(u);
  cg.restart(u);
  for (Index i = 0;
       i < most_side_iterations && gain * cg.relative_residual() > equations.spread(x) / 4; ++i) {
    if (monitor.wants_stop() || !cg.precondition()) break;
    cg.advance(x);
  }
  return ratio(2 * equations.spread(x) + gain * cg.relative_residual(), largest) + epsilon<Real>;
}

template std::unique_ptr<Solver<float>> make_krylov(System<float>&, Method);
template std::unique_ptr<Solver<double>> make_krylov(System<double>&, Method);
template double find_error_gain(const Equations<float>&, const Monitor&);
template double find_error_gain(const Equations<double>&, const Monitor&);
template double estimate_error(const Equations<float>&, Vector<float>&, double, const Monitor&);
template double estimate_error(const Equations<double>&, Vector<double>&, double, const Monitor&);

}  // namespace poisson3d
