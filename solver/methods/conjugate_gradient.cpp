#include "solver/methods/conjugate_gradient.hpp"

namespace poisson3d {
namespace {

constexpr std::size_t most_lanczos_rows = 500;

/// Sturm's test on a symmetric tridiagonal matrix; `squares[i]` joins rows i - 1 and i.
bool has_eigenvalue_below(const std::vector<double>& diagonal, const std::vector<double>& squares,
                          double bound) {
  double pivot = 1;
  for (std::size_t i = 0; i < diagonal.size() && pivot > 0; ++i)
    pivot = diagonal[i] - bound - squares[i] / pivot;
  return pivot <= 0;
}

}  // namespace

template <class Real>
ConjugateGradient<Real>::ConjugateGradient(const Equations<Real>& equations,
                                           Preconditioner<Real>& preconditioner)
    : equations_(&equations),
      preconditioner_(&preconditioner),
      r_{Field<Real>(equations.backend(), equations.system().layout(), Contents::unset),
         std::vector<double>(equations.excitation().electrodes.size())},
      p_(preconditioner.rounded_residual() ? AnyPrecision<Vector>(equations.template zeros<float>())
                                           : AnyPrecision<Vector>(equations.zeros())) {}

template <class Real>
ResidualSize ConjugateGradient<Real>::restart(const Vector<Real>& u, double scale) {
  const ResidualSize size =
      equations_->residual(u, &r_, scale, preconditioner_->rounded_residual());
  scale_ = size.scale;
  begin();
  if (equations_->is_singular()) remove_sum(size.sum);
  return size;
}

template <class Real>
void ConjugateGradient<Real>::begin() {
  least_eigenvalue();
  lanczos_diagonal_.clear();
  lanczos_squares_.clear();
  last_product_ = 0;
  exhausted_ = false;
}

template <class Real>
double ConjugateGradient<Real>::add_diagonal(Real keep, double factor) {
  double sum = equations_
                   ->run([&]<class Operator>(const Operator& op) {
                     return AddDiagonal<Operator, Real>{op, keep, static_cast<Real>(factor),
                                                        r_.nodes.view()};
                   })
                   .sum[0];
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
  if (const View<float> rounded = preconditioner_->rounded_residual()) {
    equations_->backend().run(equations_->system().domain, Round<Real>{r_.nodes.view(), rounded});
  }
}

template <class Real>
std::optional<double> ConjugateGradient<Real>::precondition() {
  if (exhausted_) return std::nullopt;
  Team& team = equations_->system().team();
  Totals totals = team.merge(preconditioner_->apply(r_.nodes));
  if (totals.sum[0] < 0 && preconditioner_->fall_back()) {
    begin();
    totals = team.merge(preconditioner_->apply(r_.nodes));
  }
  product_ = totals.sum[0];
  double largest = totals.max[0];
  for (const int e : equations_->floating()) {
    const double z = over_diagonal(r_.electrodes[e], equations_->electrode_diagonal(e));
    product_ += r_.electrodes[e] * z;
    largest = larger(largest, magnitude(z));
  }
  require_finite(largest);
  // The residual started near 1. So far down, its products with conductances would underflow.
  const double floor =
      std::is_same_v<Real, float> || preconditioner_->rounded_residual() ? 1e-26 : 1e-120;
  if (product_ <= 0 || largest < floor) return std::nullopt;
  return largest / scale_;
}

template <class Real>
typename ConjugateGradient<Real>::Step ConjugateGradient<Real>::advance(Vector<Real>& x) {
  if (auto* rounded = std::get_if<Vector<float>>(&p_)) return advance_along(*rounded, x);
  return advance_along(std::get<Vector<Real>>(p_), x);
}

template <class Real>
template <class Rough>
typename ConjugateGradient<Real>::Step ConjugateGradient<Real>::advance_along(Vector<Rough>& p,
                                                                              Vector<Real>& x) {
  const Equations<Real>& equations = *equations_;
  const double beta = last_product_ > 0 ? product_ / last_product_ : 0;
  preconditioner_->extend(beta, p.nodes.view());
  for (const int e : equations.floating()) {
    p.electrodes[e] =
        over_diagonal(r_.electrodes[e], equations.electrode_diagonal(e)) + beta * p.electrodes[e];
  }

  double curvature = equations
                         .run(p,
                              [&]<class Operator>(const Operator& op) {
                                return Curvature<Operator, Real, Rough>{op, p.nodes.view()};
                              })
                         .sum[0];
  const std::vector<ContactSums> flows = equations.electrode_flows(p);
  for (const int e : equations.floating()) curvature += p.electrodes[e] * flows[e].flow;
  exhausted_ = require_finite(curvature) <= 0;
  const double alpha = exhausted_ ? 0 : product_ / curvature;

  const Totals totals = equations.run([&]<class Operator>(const Operator& op) {
    return Advance<Operator, Real, Rough>{op,
                                          static_cast<Real>(alpha),
                                          alpha / scale_,
                                          p.nodes.view(),
                                          x.nodes.view(),
                                          r_.nodes.view(),
                                          preconditioner_->rounded_residual()};
  });
  Step step{totals.max[0], totals.max[1], {scale_, totals.sum[0], totals.sum[1]}};
  for (const int e : equations.floating()) {
    const double change = alpha / scale_ * p.electrodes[e];
    x.electrodes[e] += change;
    r_.electrodes[e] -= alpha * flows[e].flow;
    step.change = larger(step.change, magnitude(change));
    step.largest = larger(step.largest, magnitude(x.electrodes[e]));
    step.residual.norm += r_.electrodes[e] * r_.electrodes[e];
    step.residual.sum += r_.electrodes[e];
  }
  require_finite(step.largest);
  step.residual.norm = std::sqrt(step.residual.norm);
  if (equations.is_singular() && std::fabs(step.residual.sum) > 1e-4 * step.residual.norm) {
    remove_sum(step.residual.sum);
  }
  if (!exhausted_) note_coefficients(alpha, beta);
  return step;
}

template <class Real>
void ConjugateGradient<Real>::note_coefficients(double alpha, double beta) {
  if (lanczos_diagonal_.size() < most_lanczos_rows) {
    lanczos_diagonal_.push_back(1 / alpha + ratio(beta, last_alpha_));
    lanczos_squares_.push_back(ratio(beta, last_alpha_ * last_alpha_));
  }
  last_alpha_ = alpha;
  last_product_ = product_;
}

template <class Real>
double ConjugateGradient<Real>::least_eigenvalue() {
  while (least_eigenvalue_ > 1e-20 &&
         has_eigenvalue_below(lanczos_diagonal_, lanczos_squares_, least_eigenvalue_)) {
    least_eigenvalue_ *= 0.95;
  }
  return least_eigenvalue_;
}

template <class Real>
double ConjugateGradient<Real>::relative_residual() const {
  double largest = equations_
                       ->run([&]<class Operator>(const Operator& op) {
                         return DivideByDiagonal<Operator, Real>{op, 1, r_.nodes.view(), {}};
                       })
                       .max[0];
  for (const int e : equations_->floating()) {
    largest = larger(largest,
                     magnitude(over_diagonal(r_.electrodes[e], equations_->electrode_diagonal(e))));
  }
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

// The inverse of A has no negative entry, so any w with A w >= diagonal / 2 gives K = 2 max w. In
// a singular system one node takes all that the others give, and errors count from that node.
template <class Real>
double ConjugateGradient<Real>::error_gain(const Monitor& monitor) {
  const System<Real>& system = equations_->system();
  const bool singular = equations_->is_singular();
  r_.nodes.clear();
  std::ranges::fill(r_.electrodes, 0);
  diagonal_sum_ = add_diagonal(0, 1);
  if (singular && system.first_unknown) {
    const Int3 sink = *system.first_unknown;
    const double weight = system.network ? 1 : system.lattice.share(sink);
    add_terms(equations_->backend(), {{sink, -diagonal_sum_ / weight}}, r_.nodes.view());
  } else if (singular) {
    r_.electrodes.front() -= diagonal_sum_;
  }
  round_residual();
  scale_ = 1;
  begin();
  Vector<Real> w = equations_->zeros();
  for (Index i = 0; relative_residual() >= 0.5; ++i) {
    if (i == most_side_iterations || monitor.wants_stop() || !precondition()) return infinity;
    advance(w);
  }
  return std::max((singular ? 4 : 2) * equations_->spread(w), 1.0);
}

template class ConjugateGradient<float>;
template class ConjugateGradient<double>;

}  // namespace poisson3d
