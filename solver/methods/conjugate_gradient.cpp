// A vector has an entry for each node, which kernels work on, and one for each floating electrode,
// which the host does. So each formula below is followed by its twin for the electrodes.

#include "solver/methods/conjugate_gradient.hpp"

namespace poisson3d {

template <class Real>
bool ConjugateGradient<Real>::iterate(Vector<Real>& x, Supervisor& supervisor,
                                      const std::function<bool()>& is_done) {
  while (!is_done()) {
    if (!precondition() || !supervisor.allows_step()) return false;
    auto* rounded = std::get_if<Vector<float>>(&p_);
    last_step_ = rounded ? step_along(*rounded, x) : step_along(std::get<Vector<Real>>(p_), x);
    supervisor.note(*last_step_);
  }
  return true;
}

// z = M r
template <class Real>
std::optional<double> ConjugateGradient<Real>::precondition() {
  if (is_preconditioned_) return largest_z_;

  Totals totals = apply_preconditioner();
  if (totals.total() < 0 && preconditioner_->fall_back()) {
    forget_directions();
    totals = apply_preconditioner();
  }
  r_dot_z_ = totals.total();
  double largest = totals.largest();
  for (const int e : equations_->floating()) {
    r_dot_z_ += r_.electrodes[e] * electrode_z_[e];
    largest = larger(largest, magnitude(electrode_z_[e]));
  }
  // The residual started near 1. So far down, its products with conductances would underflow.
  const double floor = std::holds_alternative<Vector<float>>(p_) ? 1e-26 : 1e-120;
  const bool has_direction = require_finite(largest) >= floor && r_dot_z_ > 0;
  largest_z_ = has_direction ? std::optional(largest / scale_) : std::nullopt;
  is_preconditioned_ = true;
  return largest_z_;
}

template <class Real>
template <class Rough>
Step ConjugateGradient<Real>::step_along(Vector<Rough>& p, Vector<Real>& x) {
  const Equations<Real>& equations = *equations_;
  // p = z + beta p
  const double beta = find_beta(p);
  preconditioner_->extend(beta, p.nodes.view());
  for (const int e : equations.floating())
    p.electrodes[e] = electrode_z_[e] + beta * p.electrodes[e];

  // alpha = r.z / p.Ap
  flows_ = equations.electrode_flows(p);
  if (CutCells* cut = equations.system().cut_cells.get()) cut->find_flows(p.nodes, cut_flows_);
  curvature_ = product_with<Rough>(p.nodes.view(), p.electrodes, p);
  const bool is_sound = require_finite(curvature_) > 0;
  const double alpha = is_sound ? r_dot_z_ / curvature_ : 0;
  if (is_sound) lanczos_.add_step(alpha, beta);
  last_r_dot_z_ = r_dot_z_;
  // Where rounding has left p no curvature, no later direction is any better.
  is_preconditioned_ = !is_sound;
  largest_z_.reset();
  return move(x, alpha, p);
}

// beta = r.z / (the last r.z). Where M changes with r, that no longer makes the new direction
// conjugate to the last, and beta = -z.Ap / p.Ap does: see Notay, SIAM J. Sci. Comput. 22 (2000)
// 1444. But a step that all but solves the problem leaves mostly the error of its own length, from
// products in float32. The next z then lies along p, so that second form would cancel it, and the
// steps would grow without end.
template <class Real>
template <class Rough>
double ConjugateGradient<Real>::find_beta(const Vector<Rough>& p) const {
  if (last_r_dot_z_ <= 0) return 0;
  const std::optional<AnyPrecision<View>> z = preconditioner_->z_if_nonlinear();
  const bool was_nearly_exact = r_dot_z_ < 1e-6 * last_r_dot_z_;
  if (!z || was_nearly_exact) return r_dot_z_ / last_r_dot_z_;
  return -product_with<Rough>(std::get<View<Rough>>(*z), electrode_z_, p) / curvature_;
}

/// q.Ap, for the q that has these entries.
template <class Real>
template <class Rough>
double ConjugateGradient<Real>::product_with(View<const Rough> nodes,
                                             const std::vector<double>& electrodes,
                                             const Vector<Rough>& p) const {
  const auto product_of = [&]<class Operator>(const Operator& op) {
    return Curvature<Operator, Real, Rough>{op, nodes, p.nodes.view()};
  };
  double product = equations_->run(p, product_of).total();
  if (const auto& cut = equations_->system().cut_cells) product += cut->product(nodes, cut_flows_);
  for (const int e : equations_->floating()) product += electrodes[e] * flows_[e].flow;
  return product;
}

// x += alpha p,  r -= alpha A p
template <class Real>
template <class Rough>
Step ConjugateGradient<Real>::move(Vector<Real>& x, double alpha, const Vector<Rough>& p) {
  if (const auto& cut = equations_->system().cut_cells)
    cut->subtract(alpha, cut_flows_, r_.nodes.view());
  const auto totals = ResidualTotals::of(equations_->run([&]<class Operator>(const Operator& op) {
    return Advance<Operator, Real, Rough>{op,
                                          static_cast<Real>(alpha),
                                          alpha / scale_,
                                          p.nodes.view(),
                                          x.nodes.view(),
                                          r_.nodes.view(),
                                          preconditioner_->rounded_residual()};
  }));
  Step step{totals.largest_step,
            totals.largest_value,
            {scale_, 0, totals.sum},
            alpha * r_dot_z_ / scale_ / scale_};
  double squares = totals.squares;
  for (const int e : equations_->floating()) {
    const double change = alpha / scale_ * p.electrodes[e];
    x.electrodes[e] += change;
    r_.electrodes[e] -= alpha * flows_[e].flow;
    step.change = larger(step.change, magnitude(change));
    step.largest = larger(step.largest, magnitude(x.electrodes[e]));
    squares += r_.electrodes[e] * r_.electrodes[e];
    step.residual.sum += r_.electrodes[e];
  }
  require_finite(step.largest);
  step.residual.norm = std::sqrt(squares);
  if (equations_->is_singular() && std::fabs(step.residual.sum) > 1e-4 * step.residual.norm)
    remove_sum(step.residual.sum);
  return step;
}

template <class Real>
ConjugateGradient<Real>::ConjugateGradient(const Equations<Real>& equations,
                                           Preconditioner<Real>& preconditioner)
    : equations_(&equations),
      preconditioner_(&preconditioner),
      r_{Field<Real>(equations.backend(), equations.system().layout(), Contents::unset),
         std::vector<double>(equations.rhs().electrodes.size())},
      p_(preconditioner.rounded_residual() ? AnyPrecision<Vector>(equations.template zeros<float>())
                                           : AnyPrecision<Vector>(equations.zeros())) {}

template <class Real>
ResidualSize ConjugateGradient<Real>::restart(const Vector<Real>& u, double scale) {
  const ResidualSize size =
      equations_->residual(u, &r_, scale, preconditioner_->rounded_residual());
  scale_ = size.scale;
  forget_directions();
  last_step_.reset();
  if (equations_->is_singular()) remove_sum(size.sum);
  return size;
}

template <class Real>
void ConjugateGradient<Real>::restart_on_diagonal() {
  const System<Real>& system = equations_->system();
  r_.nodes.clear();
  std::ranges::fill(r_.electrodes, 0);
  diagonal_sum_ = add_diagonal(0, 1);
  if (equations_->is_singular() && system.first_unknown) {
    const Int3 sink = *system.first_unknown;
    const double weight = system.has_constant_stencil() ? system.lattice.share(sink) : 1;
    add_terms(equations_->backend(), std::array{PointTerm{sink, -diagonal_sum_ / weight}},
              r_.nodes.view());
  } else if (equations_->is_singular()) {
    r_.electrodes.front() -= diagonal_sum_;
  }
  round_residual();
  scale_ = 1;
  forget_directions();
  last_step_.reset();
}

template <class Real>
void ConjugateGradient<Real>::forget_directions() {
  lanczos_.start_anew();
  last_r_dot_z_ = 0;
  is_preconditioned_ = false;
}

template <class Real>
Totals ConjugateGradient<Real>::apply_preconditioner() {
  electrode_z_.resize(r_.electrodes.size());
  for (const int e : equations_->floating()) electrode_z_[e] = relative_residual_of(e);
  return equations_->system().team().merge(preconditioner_->apply(r_, electrode_z_));
}

template <class Real>
double ConjugateGradient<Real>::relative_residual_of(int electrode) const {
  return over_diagonal(r_.electrodes[electrode], equations_->electrode_diagonal(electrode));
}

/// r = keep r + factor diagonal. Returns the sum of the diagonal.
template <class Real>
double ConjugateGradient<Real>::add_diagonal(Real keep, double factor) {
  const auto add = [&]<class Operator>(const Operator& op) {
    return AddDiagonal<Operator, Real>{op, keep, static_cast<Real>(factor), r_.nodes.view()};
  };
  double sum = equations_->run(add).total();
  for (const int e : equations_->floating()) {
    r_.electrodes[e] = keep * r_.electrodes[e] + factor * equations_->electrode_diagonal(e);
    sum += equations_->electrode_diagonal(e);
  }
  return sum;
}

// A singular system has a solution only for a residual that sums to zero, which rounding upsets.
template <class Real>
void ConjugateGradient<Real>::remove_sum(double sum) {
  if (diagonal_sum_ == 0) diagonal_sum_ = add_diagonal(1, 0);
  add_diagonal(1, diagonal_sum_ > 0 ? -sum / diagonal_sum_ : 0);
  round_residual();
}

template <class Real>
void ConjugateGradient<Real>::round_residual() {
  if (const View<float> rounded = preconditioner_->rounded_residual())
    equations_->backend().run(equations_->system().domain, Round<Real>{r_.nodes.view(), rounded});
}

template <class Real>
double ConjugateGradient<Real>::relative_residual() const {
  const auto divide = [&]<class Operator>(const Operator& op) {
    return DivideByDiagonal<Operator, Real>{op, 1, r_.nodes.view(), {}};
  };
  double largest = equations_->run(divide).largest();
  for (const int e : equations_->floating())
    largest = larger(largest, magnitude(relative_residual_of(e)));
  return largest / scale_;
}

template <class Real>
std::optional<Int3> ConjugateGradient<Real>::largest_change_at() const {
  return std::visit(
      [&]<class Rough>(const Vector<Rough>& p) {
        return largest_at(equations_->system(), Values<Rough>{p.nodes.view(), {}});
      },
      p_);
}

template class ConjugateGradient<float>;
template class ConjugateGradient<double>;

}  // namespace poisson3d
