#include "solver/methods/error_bound.hpp"

#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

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

// The inverse of A has no negative entry, so any w with A w >= diagonal / 2 gives K = 2 max w: see
// Axelsson and Kolotilina, SIAM J. Numer. Anal. 27 (1990) 1591. In a singular system errors count
// from the one node that takes up all the charge, which doubles the bound.
//
// Cut cells, and shunts to a floating electrode, may give the inverse a few negative entries beside
// a surface. The sum of a row's magnitudes is then no longer its plain sum. The tests compare the
// two in dense inverses, and hold their ratio under this margin.
constexpr double margin_for_negative_entries = 4;

template <class Real>
double solve_for_bound(const Equations<Real>& equations, SideSolves& side,
                       ConjugateGradient<Real>& cg) {
  cg.restart_on_diagonal();
  Vector<Real> w = equations.zeros();
  try {
    if (!cg.iterate(w, side, [&] { return cg.relative_residual() < 0.5; })) return infinity;
  } catch (const OverflowError&) {
    return infinity;  // In float32, w may pass the range that the potential itself keeps well
                      // within.
  }
  const double margin = equations.has_only_resistors() ? 1 : margin_for_negative_entries;
  return margin * std::max((equations.is_singular() ? 4 : 2) * equations.spread(w), 1.0);
}

}  // namespace

template <class Real>
double InverseNormBounds<Real>::inverse_norm_bound(const Equations<Real>& equations,
                                                   SideSolves& side, ConjugateGradient<Real>* cg) {
  if (const auto found = known_.find(equations.floating()); found != known_.end())
    return found->second;
  double bound = infinity;
  if (cg != nullptr) {
    bound = solve_for_bound(equations, side, *cg);
  } else {
    const auto diagonal = make_diagonal(equations.system());
    ConjugateGradient<Real> plain(equations, *diagonal);
    bound = solve_for_bound(equations, side, plain);
  }
  if (!side.was_interrupted()) known_[equations.floating()] = bound;
  return bound;
}

// What holds along one axis bounds the whole box.
template <class Real>
double uniform_inverse_norm_bound(const System<Real>& system) {
  double held = 1 / system.uniform.screening;
  double loose = 0;
  for (const Chain& chain : system.chains) {
    held = std::min(held, chain_peak(chain));
    if (chain.link > 0) loose += static_cast<double>(chain.count) * chain.count / (3 * chain.link);
  }
  return 1 + (system.grounded ? held : loose);
}

template <class Real>
double estimate_error(const Equations<Real>& equations, Vector<Real>& u, double inverse_norm_bound,
                      SideSolves& side) {
  const auto diagonal = make_diagonal(equations.system());
  ConjugateGradient<Real> cg(equations, *diagonal);
  Vector<Real> error = equations.zeros();
  const double largest = equations.remove_mean(u);
  const auto still_unknown = [&] {
    return error_bound(inverse_norm_bound, cg.relative_residual());
  };
  cg.restart(u);
  cg.iterate(error, side, [&] { return still_unknown() <= equations.spread(error) / 4; });
  return ratio(2 * equations.spread(error) + still_unknown(), largest) + epsilon<Real>;
}

template class InverseNormBounds<float>;
template class InverseNormBounds<double>;
template double uniform_inverse_norm_bound(const System<float>&);
template double uniform_inverse_norm_bound(const System<double>&);
template double estimate_error(const Equations<float>&, Vector<float>&, double, SideSolves&);
template double estimate_error(const Equations<double>&, Vector<double>&, double, SideSolves&);

}  // namespace poisson3d
