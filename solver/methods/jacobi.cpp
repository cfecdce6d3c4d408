// When Jacobi's iteration stops.

#include <bit>

#include "solver/methods/krylov.hpp"
#include "solver/methods/sweeper.hpp"

namespace poisson3d {
namespace {

constexpr Index most_checks_in_a_batch = 1024;

/// The peak of the parabola that a unit load raises on a chain. Its ends are those of an
/// extrapolated length beyond which the parabola is 0: none at a fixed wall.
double chain_peak(const Chain& chain) {
  const auto beyond = [&](int end) {
    return chain.share[end] == 1 ? 0 : chain.link / chain.ground[end];
  };
  if (chain.ground[0] == 0 && chain.ground[1] == 0) return infinity;
  const double near = std::min(beyond(0), beyond(1));
  const double far = std::max(beyond(0), beyond(1));
  const double length = chain.count - 1 + 2 * (chain.share[0] + chain.share[1] - 1);
  const double peak =
      far == infinity ? length : length * (length + 2 * far) / (2 * (length + near + far));
  return peak * (peak / 2 + near) / chain.link;
}

/// `ConjugateGradient::error_gain` in closed form: what holds along one axis bounds the whole box.
template <class Real>
double uniform_error_gain(const System<Real>& system) {
  double held = 1 / system.uniform.screening;
  double loose = 0;
  for (const Chain& chain : system.chains) {
    held = std::min(held, chain_peak(chain));
    if (chain.link > 0) loose += static_cast<double>(chain.count) * chain.count / (3 * chain.link);
  }
  return 1 + (system.grounded ? held : loose);
}

template <class Real>
class JacobiSolve {
 public:
  explicit JacobiSolve(const Task<Real>& task)
      : task_(&task),
        equations_(&task.equations),
        settings_(&task.settings),
        progress_(task.progress),
        gauge_(task.equations) {
    const System<Real>& system = equations_->system();
    if (!system.network) gain_ = uniform_error_gain(system);
    if (!std::isfinite(gain_) && settings_->stop == Stop::max_error) {
      gain_ = find_error_gain(*equations_, task.monitor);
    }
    const Excitation<Real>& excitation = equations_->excitation();
    if (task.exact_excitation) {
      const Measure<Real> measure{system.lattice, excitation.dense.view()};
      load_rounding_ =
          epsilon<Real> *
          system.team().largest(equations_->backend().run(system.domain, measure).max[0]);
    }
    // The host should hear from the loop a few times a second.
    const Index work = equations_->backend().is_gpu() ? Index{1} << 37 : Index{1} << 31;
    const Index nodes = system.free_box.size() / system.team().size() + 1;
    sweeps_in_a_batch_ =
        std::max<Index>(work / (system.network ? 8 * nodes + (work >> 13) : nodes), 24);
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
    if (outcome.status == Status::stalled && settings_->stop == Stop::max_error) {
      solve_for_error();
      if (task_->monitor.wants_stop()) outcome.status = Status::interrupted;
      if (progress_.last.max_error <= settings_->tolerance) outcome.status = Status::converged;
    }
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
    const double growth = relative_residual_ * std::min(gain_, static_cast<double>(sweeps));
    const double change = settings_->tolerance * (largest_ + growth) * weight / gain_;
    return change > 0 ? change : 0;
  }

  /// Works out the figures of the present iterate from its true residual.
  void measure() {
    const ResidualSize size = equations_->residual(task_->u);
    relative_residual_ = size.relative;
    largest_ = equations_->is_singular()
                   ? equations_->spread(task_->u) / 2
                   : std::max(size.largest, equations_->excitation().largest_given);
    progress_.last.residual = gauge_.relative(size);
    progress_.last.max_error = error_for(size.relative + load_rounding_);
  }

  double error_for(double relative_residual) const {
    return gain_ * ratio(relative_residual, largest_) + epsilon<Real>;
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

  /// The bound from the residual has a floor that the true error does not have.
  void solve_for_error() {
    const bool lacks_memory = equations_->backend().available_bytes() < 6 * task_->u.nodes.bytes();
    if (equations_->system().team().any(lacks_memory) || gain_ == infinity) return;
    std::optional<Excitation<Real>> exact;
    if (task_->exact_excitation) exact = task_->exact_excitation();
    const Equations<Real> equations(equations_->system(),
                                    exact ? *exact : equations_->excitation());
    progress_.last.max_error = std::min(progress_.last.max_error,
                                        estimate_error(equations, task_->u, gain_, task_->monitor));
  }

  const Task<Real>* task_;
  const Equations<Real>* equations_;
  const Settings* settings_;
  Progress progress_;
  ResidualGauge gauge_;
  double gain_ = not_a_number;
  double load_rounding_ = 0;
  Index sweeps_in_a_batch_ = 1;
  double relative_residual_ = 0;
  double largest_ = 0;
};

template <class Real>
class Jacobi final : public Solver<Real> {
 public:
  Outcome solve(const Task<Real>& task) override { return JacobiSolve<Real>(task).run(); }
};

}  // namespace

template <class Real>
std::unique_ptr<Solver<Real>> make_jacobi() {
  return std::make_unique<Jacobi<Real>>();
}

template std::unique_ptr<Solver<float>> make_jacobi();
template std::unique_ptr<Solver<double>> make_jacobi();

}  // namespace poisson3d
