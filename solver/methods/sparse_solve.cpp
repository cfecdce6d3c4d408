#include "solver/methods/sparse_solve.hpp"

#include "solver/methods/error_bound.hpp"

namespace poisson3d {

SparseSolve::SparseSolve(Backend& backend, SparseCg& cg, const Field<double>& b, Field<double>& x,
                         Rules rules, Check last)
    : backend_(&backend),
      cg_(&cg),
      b_(&b),
      x_(&x),
      rules_(std::move(rules)),
      last_(last),
      reported_(last.iteration) {
  cg.r().copy_from(b);
  norm_of_b_ = cg.restart(x).norm;
  last_.max_error = not_a_number;
  if (last_.iteration == 0) last_.max_change = 0;
}

Outcome SparseSolve::run(std::optional<double>& bound) {
  const Stop stop = rules_.settings.stop;
  if (norm_of_b_ == 0) x_->clear();
  if (stop == Stop::max_error && !bound && norm_of_b_ > 0) bound = find_bound();
  const Status status = ending_                    ? *ending_
                        : stop == Stop::residual   ? reduce_residual()
                        : stop == Stop::max_change ? reduce_change()
                                                   : reduce_error(bound.value_or(infinity));
  restart();
  report();
  return {status, {last_}, {}, side_iterations_};
}

SparseCg::Figures SparseSolve::restart() {
  cg_->r().copy_from(*b_);
  cg_->subtract_product(*x_);
  const SparseCg::Figures now = cg_->restart(*x_);
  last_.residual = ratio(now.norm, norm_of_b_);
  return now;
}

void SparseSolve::report() {
  if (last_.iteration > reported_) rules_.monitor.checked(last_);
  reported_ = last_.iteration;
}

bool SparseSolve::iterate(Field<double>& on,
                          const std::function<bool(const SparseCg::Figures&)>& is_done) {
  while (true) {
    if (last_.iteration >= rules_.settings.max_iterations) ending_ = Status::max_iterations;
    if (ending_) return false;
    report();
    if (&on == x_) rules_.store();
    rules_.monitor.paused({last_});
    if (rules_.monitor.wants_stop()) ending_ = Status::interrupted;
    const std::optional<SparseCg::Figures> step = ending_ ? std::nullopt : cg_->step(on);
    if (!step) return false;
    last_ = {last_.iteration + 1, step->change, not_a_number, ratio(step->norm, norm_of_b_)};
    if (is_done(*step)) return true;
  }
}

Status SparseSolve::reduce_residual() {
  const double tolerance = rules_.settings.tolerance;
  for (double before = infinity;;) {
    restart();
    const double now = last_.residual;
    if (now <= tolerance) return Status::converged;
    if (now > before / 2) return Status::stalled;
    iterate(*x_, [&](const auto& /*step*/) {
      return last_.residual <= larger(tolerance / 2, now * epsilon<double>);
    });
    if (ending_) return *ending_;
    before = now;
  }
}

Status SparseSolve::reduce_change() {
  restart();
  const bool is_small = iterate(
      *x_, [&](const SparseCg::Figures& step) { return step.change <= rules_.settings.tolerance; });
  if (!is_small && !ending_) last_.max_change = 0;
  return ending_.value_or(Status::converged);
}

// A z = diagonal, to within half of it, so the true z is at most twice this one.
std::optional<double> SparseSolve::find_bound() {
  Field<double> z(*backend_, x_->layout());
  backend_->run(Domain::over(z.layout()),
                CopyDiagonals{cg_->matrix().rows.view(), cg_->r().view()});
  SparseCg::Figures now = cg_->restart(z);
  SideSolves side(rules_.settings, rules_.monitor);
  while (now.relative > 0.5 && side.allows_step()) {
    const std::optional<SparseCg::Figures> step = cg_->step(z);
    if (!step) break;
    now = *step;
    side.note({});
  }
  side_iterations_ = side.taken();
  if (side.was_interrupted()) ending_ = Status::interrupted;
  return now.relative <= 0.5 ? std::optional(now.largest / (1 - now.relative)) : std::nullopt;
}

// As `ErrorTest`: each round solves for the error of x, and bounds what that solve still lacks.
Status SparseSolve::reduce_error(double bound) {
  const double tolerance = rules_.settings.tolerance;
  const double reachable = larger(tolerance, epsilon<double>);
  restart();
  iterate(*x_, [&](const SparseCg::Figures& step) {
    return step.change <= reachable * larger(step.largest, rules_.largest_given);
  });
  Field<double> error(*backend_, x_->layout());
  for (double before = infinity; !ending_;) {
    const SparseCg::Figures start = restart();
    const double largest = larger(start.largest, rules_.largest_given);
    double size = 0;
    const auto is_known = [&](double relative_residual) {
      const double lacking = ratio(error_bound(bound, relative_residual), largest);
      last_.max_error = 2 * size + lacking + rules_.rounding;
      return last_.max_error <= tolerance || lacking <= larger(size, epsilon<double>);
    };
    error.clear();
    if (!is_known(start.relative)) {
      iterate(error, [&](const SparseCg::Figures& step) {
        size = ratio(step.largest, largest);
        return is_known(step.relative);
      });
    }
    backend_->run(Domain::over(error.layout()), Combine{1, 1, error.view(), x_->view()});
    if (last_.max_error <= tolerance) return Status::converged;
    if (!ending_ && (size >= before / 2 || size <= rules_.rounding)) return Status::stalled;
    before = size;
  }
  return *ending_;
}

}  // namespace poisson3d
