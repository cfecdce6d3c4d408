// The method `jacobi`: its batches of sweeps, and the rules by which they stop.

#include <bit>

#include "solver/methods/error_bound.hpp"
#include "solver/methods/sweeper.hpp"

namespace poisson3d {
namespace {

constexpr Index most_checks_in_a_batch = 1024;

template <class Real>
class JacobiSolve {
 public:
  /// `inverse_norm_bound` is NaN where the stopping rule does not need it.
  JacobiSolve(const Task<Real>& task, double inverse_norm_bound)
      : task_(&task),
        equations_(&task.equations),
        settings_(&task.settings),
        progress_(task.progress),
        gauge_(task.equations, false),
        bound_(inverse_norm_bound) {
    const System<Real>& system = equations_->system();
    if (equations_->rhs().lacks_remainder()) {
      const Measure<Real> measure{system.volumes(), equations_->rhs().dense.view()};
      load_rounding_ =
          epsilon<Real> *
          system.team().largest(equations_->backend().run(system.domain, measure).largest());
    }
    // The host should hear from the loop a few times a second.
    const Index work = equations_->backend().is_gpu() ? Index{1} << 37 : Index{1} << 31;
    const Index nodes = system.free_box.size() / system.team().size() + 1;
    sweeps_in_a_batch_ = std::max<Index>(
        work / (system.has_constant_stencil() ? nodes : 8 * nodes + (work >> 13)), 24);
  }

  Outcome run() {
    Outcome outcome;
    {
      Sweeper<Real> sweeper(*equations_, task_->u);
      measure();
      outcome.status = iterate(sweeper);
      outcome.change_at = sweeper.largest_change_at();
    }
    measure();
    outcome.progress = progress_;
    return outcome;
  }

 private:
  Status iterate(Sweeper<Real>& sweeper) {
    Check& last = progress_.last;
    const Index every = settings_->check_every;
    if (last.iteration > 0 && last.iteration % every == 0 && is_met(sweeper.weight()))
      return Status::converged;
    while (last.iteration < settings_->max_iterations) {
      task_->monitor.paused(progress_);
      if (task_->monitor.wants_stop()) return Status::interrupted;
      const Index first = last.iteration;
      const Index room =
          std::min(task_->monitor.next_pause(first), settings_->max_iterations) - first;
      const Index count = std::min({every - first % every, room, sweeps_in_a_batch_});
      const Index checks = count == every ? std::min(checks_from(first / every), room / every) : 1;
      const std::vector<double> changes =
          sweeper.run(static_cast<int>(count), static_cast<int>(checks),
                      threshold(sweeper.weight(), count * checks));
      last = {first + count * std::ssize(changes), require_finite(changes.back())};
      if (last.iteration % every != 0 && last.iteration < settings_->max_iterations) continue;
      measure();
      report(changes, count, sweeper.weight());
      if (is_met(sweeper.weight())) return Status::converged;
      if (has_stalled()) return Status::stalled;
    }
    return Status::max_iterations;
  }

  /// Batches end at the same sweeps in every run, whatever was resumed. For `max_error` they start
  /// small, since the largest potential is known only between them.
  Index checks_from(Index done) const {
    if (settings_->stop == Stop::residual) return 1;
    Index most = std::min(sweeps_in_a_batch_ / settings_->check_every, most_checks_in_a_batch);
    if (settings_->stop == Stop::max_error) most = std::min(most, done);
    const auto period =
        static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(most, 1))));
    return period - done % period;
  }

  /// The largest max change at which any of the next `sweeps` could meet the tolerance.
  double threshold(double weight, Index sweeps) const {
    if (settings_->stop != Stop::max_error) return settings_->tolerance;
    const double growth = relative_residual_ * std::min(bound_, static_cast<double>(sweeps));
    const double change = settings_->tolerance * (largest_ + growth) * weight / bound_;
    return change > 0 ? change : 0;
  }

  /// Works out the figures of the present iterate from its true residual.
  void measure() {
    const ResidualSize size = equations_->residual(task_->u);
    relative_residual_ = size.relative;
    largest_ = equations_->is_singular() ? equations_->spread(task_->u) / 2
                                         : std::max(size.largest, equations_->rhs().largest_given);
    progress_.last.residual = gauge_.relative(size);
    progress_.last.max_error = error_for(size.relative + load_rounding_);
  }

  double error_for(double relative_residual) const {
    return std::isnan(bound_)
               ? bound_
               : error_bound(bound_, ratio(relative_residual, largest_)) + epsilon<Real>;
  }

  void report(const std::vector<double>& changes, Index count, double weight) {
    for (Index i = 0; i < std::ssize(changes); ++i) {
      const Index back = std::ssize(changes) - 1 - i;
      const Check check{progress_.last.iteration - back * count, changes[i],
                        error_for(changes[i] / weight)};
      task_->monitor.checked(back == 0 ? progress_.last : check);
      if (changes[i] >= progress_.least_change) continue;
      progress_.least_change = changes[i];
      progress_.least_change_at = check.iteration;
    }
  }

  /// For `max_error` the change must agree, since only such checks end a batch.
  bool is_met(double weight) const {
    const Check& last = progress_.last;
    return last.figure(settings_->stop) <= settings_->tolerance &&
           (settings_->stop != Stop::max_error ||
            error_for(last.max_change / weight) <= settings_->tolerance);
  }

  /// The change is of the size of rounding, and has set no new low for a quarter of the run.
  bool has_stalled() const {
    const Check& last = progress_.last;
    const double change = ratio(last.max_change, largest_);
    const bool is_noise =
        change <= 8 * epsilon<Real> ||
        (change <= 1000 * epsilon<Real> && change * static_cast<double>(last.iteration) <= 0.1);
    return change == 0 || (is_noise && last.iteration > progress_.least_change_at +
                                                            progress_.least_change_at / 4 + 100);
  }

  const Task<Real>* task_;
  const Equations<Real>* equations_;
  const Settings* settings_;
  Progress progress_;
  ResidualGauge gauge_;
  double bound_;
  double load_rounding_ = 0;  ///< What the residual may lack, where b was rounded to float32.
  Index sweeps_in_a_batch_ = 1;
  double relative_residual_ = 0;
  double largest_ = 0;
};

template <class Real>
class Jacobi final : public Algorithm<Real> {
 public:
  Outcome solve(const Task<Real>& task) override {
    SideSolves side(task.settings, task.monitor);
    Outcome outcome = JacobiSolve<Real>(task, bound_for(task, side)).run();
    outcome.bound_iterations = side.taken();
    return outcome;
  }

  // The bound from the residual has a floor that the true error does not have. So a run that
  // stalls makes the test that CG makes, once. That takes four fields, and an exact b two more.
  bool can_examine(const Task<Real>& task, const Outcome& outcome) override {
    if (outcome.status != Status::stalled || task.settings.stop != Stop::max_error) return false;
    const bool lacks_memory = task.equations.backend().available_bytes() < 6 * task.u.nodes.bytes();
    return !task.equations.system().team().any(lacks_memory) &&
           outcome.progress.last.max_error < infinity;
  }

  void examine(const Task<Real>& task, Outcome& outcome) override {
    SideSolves side(task.settings, task.monitor, outcome.bound_iterations);
    double& error = outcome.progress.last.max_error;
    error = std::min(error, estimate_error(task.equations, task.u, bound_for(task, side), side));
    outcome.bound_iterations = side.taken();
    if (side.was_interrupted()) outcome.status = Status::interrupted;
    if (error <= task.settings.tolerance) outcome.status = Status::converged;
  }

 private:
  double bound_for(const Task<Real>& task, SideSolves& side) {
    const System<Real>& system = task.equations.system();
    const double closed_form =
        system.has_constant_stencil() ? uniform_inverse_norm_bound(system) : not_a_number;
    if (std::isfinite(closed_form) || task.settings.stop != Stop::max_error) return closed_form;
    return bounds_.inverse_norm_bound(task.equations, side);
  }

  InverseNormBounds<Real> bounds_;
};

}  // namespace

template <class Real>
std::unique_ptr<Algorithm<Real>> make_jacobi() {
  return std::make_unique<Jacobi<Real>>();
}

// The sweeps take one spare field. Before them, a bound that has no closed form takes CG's four.
Memory jacobi_memory(const Footprint& size) {
  const Structure& structure = *size.structure;
  // A ground that varies along a wall may be 0 somewhere, and only `open` is known not to be.
  const auto may_lack_ground = [](const Wall& wall) {
    if (wall.kind == Wall::Kind::robin) return wall.a.varies();
    return wall.has_face_terms() && wall.kind != Wall::Kind::open && !wall.has_given_flux();
  };
  const bool has_closed_form =
      structure.has_constant_stencil() && std::ranges::none_of(structure.walls, may_lack_ground);
  return {(has_closed_form || size.settings->stop != Stop::max_error ? 1 : 4) * size.field()};
}

template std::unique_ptr<Algorithm<float>> make_jacobi();
template std::unique_ptr<Algorithm<double>> make_jacobi();

}  // namespace poisson3d
