// The methods `cg` and `multigrid`: conjugate gradients, with the rules by which they stop.

#include "solver/methods/energy_test.hpp"
#include "solver/methods/error_test.hpp"
#include "solver/model/contrast.hpp"

namespace poisson3d {
namespace {

/// Above this contrast the Lanczos value can miss a weakly held island for too long.
constexpr double highest_estimated_contrast = 1e5;

/// Each floating electrode costs the plain levels some four iterations, and up to this many cost
/// less than building the aggregates.
constexpr int most_plain_islands = 5;

template <class Real>
class KrylovSolve {
 public:
  KrylovSolve(const Task<Real>& task, Preconditioner<Real>& preconditioner)
      : task_(&task), solve_(task), cg_(task.equations, preconditioner) {}

  /// With `bounds`, the test of `max_error` rests on those, and not on an estimate.
  Outcome run(InverseNormBounds<Real>* bounds) {
    const Stop stop = task_->settings.stop;
    SideSolves side(task_->settings, task_->monitor);
    std::optional<double> bound;
    if (stop == Stop::max_error && bounds != nullptr)
      bound = bounds->inverse_norm_bound(task_->equations, side, &cg_);
    Check& last = solve_.last();
    last.max_error = not_a_number;
    if (last.iteration == 0) last.max_change = 0;
    restart(1);
    const Status status = task_->start_energy        ? reduce_energy(*task_->start_energy)
                          : stop == Stop::residual   ? reduce_residual()
                          : stop == Stop::max_change ? reduce_change()
                                                     : reduce_error(bound);
    last.residual =
        true_residual_ ? *true_residual_ : solve_.relative(task_->equations.residual(task_->u));
    solve_.report();
    const bool has_moved = last.iteration > task_->progress.last.iteration;
    return {status, {last}, has_moved ? cg_.largest_change_at() : std::nullopt, side.taken()};
  }

 private:
  void restart(double scale) { true_residual_ = solve_.relative(cg_.restart(task_->u, scale)); }

  bool improve_u(const std::function<bool()>& is_done) {
    const bool is_reached = cg_.iterate(task_->u, solve_, is_done);
    if (cg_.last_step()) true_residual_.reset();
    return is_reached;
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
      solve_.last().residual = now;
      improve_u([&] { return solve_.last().residual <= goal; });
      if (const auto ending = solve_.ending()) return *ending;
      before = now;
      const double scale =
          cg_.last_step().value_or(Step{}).residual.scale * inverse_scale(goal / now);
      // The true one mostly agrees, and takes half as long if it is not stored for a restart.
      true_residual_ = solve_.relative(task_->equations.residual(task_->u, nullptr, scale));
      if (*true_residual_ <= tolerance) return Status::converged;
      restart(scale);
    }
  }

  /// Goes on until a step changes no node by more than `limit(step)`, or there is no step to take.
  bool improve_until_change(const std::function<double(const Step&)>& limit) {
    const std::optional<Step>& step = cg_.last_step();
    return improve_u([&] { return step && step->change <= limit(*step); });
  }

  Status reduce_change() {
    if (improve_until_change([&](const Step&) { return task_->settings.tolerance; }))
      return Status::converged;
    if (const auto ending = solve_.ending()) return *ending;
    if (cg_.relative_residual() > 0) return Status::stalled;
    solve_.last().max_change = 0;
    return Status::converged;
  }

  Status reduce_energy(double energy) {
    EnergyTest test(energy);
    improve_u([&] {
      if (!cg_.last_step()) return false;
      test.note(cg_.last_step()->energy_gain);
      return test.error() <= task_->settings.tolerance * test.energy();
    });
    true_residual_ = solve_.last().residual;  // So far from rounding, CG's own has not drifted.
    return solve_.ending().value_or(Status::converged);
  }

  /// The test of the error costs a further solve, so it waits until the steps have become small.
  Status reduce_error(std::optional<double> bound) {
    const Equations<Real>& equations = task_->equations;
    const double tolerance = std::max(task_->settings.tolerance, epsilon<Real>);
    const bool is_small = improve_until_change([&](const Step& step) {
      return tolerance * std::max(step.largest, equations.rhs().largest_given);
    });
    ErrorTest<Real> test(*task_, cg_, solve_, bound);
    if (solve_.ending() == Status::max_iterations) {
      const double lacking = test.lacking();
      solve_.last().max_error = ratio(lacking, equations.remove_mean(task_->u)) + epsilon<Real>;
    }
    if (const auto ending = solve_.ending()) return *ending;
    if (!is_small) solve_.last().max_change = 0;
    const Status status = test.run([&](double scale) { restart(scale); });
    // With no bound, it was the limit on the side solve that kept the test from passing.
    return status == Status::stalled && bound == infinity && is_short_of_iterations()
               ? Status::max_iterations
               : status;
  }

  bool is_short_of_iterations() const {
    return task_->settings.max_iterations < SideSolves::most_iterations;
  }

  const Task<Real>* task_;
  MainSolve<Real> solve_;
  ConjugateGradient<Real> cg_;
  std::optional<double> true_residual_;  ///< Of u, unless that has changed since.
};

template <class Real>
class Krylov final : public Algorithm<Real> {
 public:
  Krylov(Method method, bool aggregates)
      : is_multigrid_(method == Method::multigrid), aggregates_(is_multigrid_ && aggregates) {}

  Outcome solve(const Task<Real>& task) override {
    prepare(task.equations);
    const double contrast = task.equations.system().contrast;
    const bool is_estimated = aggregates_
                                  ? task.settings.may_estimate && contrast < least_hard_contrast
                                  : is_multigrid_ && contrast <= highest_estimated_contrast;
    const bool needs_bound =
        !task.start_energy && (!is_estimated || !task.equations.floating().empty());
    return KrylovSolve<Real>(task, *preconditioner_).run(needs_bound ? &bounds_ : nullptr);
  }

 private:
  /// The floating electrodes are among the aggregates, which are therefore built anew when others
  /// float.
  void prepare(const Equations<Real>& equations) {
    if (aggregates_ && equations.floating() != floating_) preconditioner_.reset();
    if (preconditioner_) return;
    floating_ = equations.floating();
    const System<Real>& system = equations.system();
    preconditioner_ = aggregates_     ? make_aggregated_multigrid(system, floating_)
                      : is_multigrid_ ? make_multigrid(system)
                                      : make_diagonal(system);
  }

  bool is_multigrid_, aggregates_;
  std::vector<int> floating_;
  std::unique_ptr<Preconditioner<Real>> preconditioner_;
  InverseNormBounds<Real> bounds_;
};

/// Whether the only material is one ball, or one box with its faces on node planes.
bool is_one_plain_body(const Structure& structure) {
  if (!constant_of(structure.permittivity) || structure.materials.size() != 1) return false;
  const Material& material = structure.materials.front();
  const Shape& shape = *material.shape;
  const std::string& kind = shape.recipe().kind;
  if ((kind != "box" && kind != "sphere" && kind != "cylinder") ||
      (material.permittivity && material.permittivity->varies()))
    return false;
  int round_axes = 0;
  int fitting_axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = structure.grid[axis];
    const auto fits = [&](double face) {
      return !along.spans(face) || along.locate(face).fraction == 0;
    };
    const bool is_round = shape.radius_along(axis) < infinity;
    round_axes +=
        static_cast<int>(is_round && 2.01 * shape.radius_along(axis) > shape.bounds().width(axis));
    fitting_axes += static_cast<int>(!is_round && fits(shape.bounds().lo[axis]) &&
                                     fits(shape.bounds().hi[axis]));
  }
  return round_axes == 3 || fitting_axes == 3;
}

}  // namespace

template <class Real>
std::unique_ptr<Algorithm<Real>> make_krylov(Method method, bool aggregates) {
  return std::make_unique<Krylov<Real>>(method, aggregates);
}

bool takes_aggregates(const Structure& structure, const Settings& settings, double contrast) {
  if (!structure.grid.has_like_cells()) return true;
  if (!settings.may_aggregate) return false;
  // Plain levels follow one anisotropy, as they do the shape of the cells.
  if (structure.is_anisotropic() &&
      (!structure.materials.empty() || !constant_of(structure.permittivity)))
    return true;
  if (std::ranges::count_if(structure.electrodes, &Electrode::floats) > most_plain_islands)
    return true;
  return contrast >= least_hard_contrast && !is_one_plain_body(structure);
}

Memory krylov_memory(const Footprint& size, Method method) {
  // r; and x, for the test of the error. Plain CG adds z and the search direction.
  const Memory own{(size.settings->stop == Stop::max_error ? 2 : 1) * size.field()};
  if (method != Method::multigrid) return own + Memory{2 * size.field()};
  const bool aggregates =
      takes_aggregates(*size.structure, *size.settings, contrast_to_plan_for(*size.structure));
  return own + (aggregates ? aggregated_multigrid_memory(size) : multigrid_memory(size));
}

template std::unique_ptr<Algorithm<float>> make_krylov(Method, bool);
template std::unique_ptr<Algorithm<double>> make_krylov(Method, bool);

}  // namespace poisson3d
