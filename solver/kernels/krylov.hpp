#pragma once

// The passes of conjugate gradients. Products are formed and added in float64.

#include <variant>

#include "solver/core/tally.hpp"
#include "solver/kernels/graded_operator.hpp"
#include "solver/kernels/operators.hpp"

namespace poisson3d {

/// What a pass that forms the residual r finds out on its way.
struct ResidualTotals {
  double squares;        ///< Of r, in the symmetric scaling.
  double sum;            ///< Likewise.
  double largest_step;   ///< The largest change that Jacobi's step would make, or that CG's made.
  double largest_value;  ///< Of the iterate.

  POISSON_HD Tally<2, 2> tally() const { return {{squares, sum}, {largest_step, largest_value}}; }
  static ResidualTotals of(const Totals& all) {
    return {all.sum[0], all.sum[1], all.max[0], all.max[1]};
  }
};

/// r = scale (b - A u), formed in float64 and optionally stored.
template <class Operator, class Real>
struct Residual {
  Operator op;
  Load<Real> load;
  View<const Real> u;
  double scale;
  View<Real> r;
  View<float> rounded_r;

  POISSON_HD bool rounds() const { return std::is_same_v<Real, double> && r && rounded_r; }
  POISSON_HD std::array<bool, 3> options() const {
    return {bool(load.dense), bool(r), load.has_remainder() || rounds()};
  }

  POISSON_HD Tally<2, 2> operator()(const Node& n) const {
    prefetch(n, u, load.dense, load.remainder);
    const double value = load[n] - op.template apply<double>(u, n);
    if (r) r[n] = static_cast<Real>(scale * value);
    if (rounds()) rounded_r[n] = static_cast<float>(scale * value);
    const double weighted = op.template weight<double>(n) * scale * value;
    const double relative = over_diagonal(value, op.template diagonal<double>(n));
    return ResidualTotals{weighted * weighted, weighted, magnitude(relative), magnitude(u[n])}
        .tally();
  }
};

/// r = keep r + factor diagonal, where r is optional; yields the symmetric system's diagonal.
template <class Operator, class Real>
struct AddDiagonal {
  Operator op;
  Real keep;
  Real factor;
  View<Real> r;

  POISSON_HD std::array<bool, 1> options() const { return {bool(r)}; }

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    const Real diagonal = op.template diagonal<Real>(n);
    if (r) r[n] = keep * r[n] + factor * diagonal;
    return {{op.template weight<double>(n) * diagonal}, {}};
  }
};

/// z = factor r / diagonal, where z is optional; yields r z and |z|.
template <class Operator, class Real>
struct DivideByDiagonal {
  Operator op;
  Real factor;
  View<const Real> r;
  View<Real> z;

  POISSON_HD std::array<bool, 1> options() const { return {bool(z)}; }

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    r.prefetch(n);
    const Real value = factor * over_diagonal(r[n], op.template diagonal<Real>(n));
    if (z) z[n] = value;
    return {{op.template weight<double>(n) * r[n] * value}, {magnitude(value)}};
  }
};

/// p = z + beta p. Any p will do for a step, so it has only the preconditioner's precision.
template <class Real>
struct Direction {
  View<const Real> z;
  Real beta;
  View<Real> p;

  POISSON_HD void operator()(const Node& n) const {
    prefetch(n, z, p);
    p[n] = z[n] + beta * p[n];
  }
};

/// Yields q A p, where q is mostly p itself. `Advance` forms A p again, which costs less than
/// storing it and reading it back.
template <class Operator, class Real, class Rough>
struct Curvature {
  Operator op;
  View<const Rough> q;
  View<const Rough> p;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    p.prefetch(n);
    return {{op.template weight<double>(n) * q[n] * op.template apply<Real>(p, n)}, {}};
  }
};

/// x += stride p and r -= alpha A p, with a copy of r if `Rough` is not `Real`.
template <class Operator, class Real, class Rough>
struct Advance {
  Operator op;
  Real alpha;
  double stride;
  View<const Rough> p;
  View<Real> x;
  View<Real> r;
  View<float> rounded_r;

  POISSON_HD Tally<2, 2> operator()(const Node& n) const {
    prefetch(n, p, x, r);
    Real own_x = x[n];
    Real own_r = r[n];
    const Tally<2, 2> tally =
        update(own_x, own_r, p[n], op.template apply<Real>(p, n), op.template weight<Real>(n));
    x[n] = own_x;
    r[n] = own_r;
    if constexpr (!std::is_same_v<Real, Rough>) rounded_r[n] = static_cast<float>(own_r);
    return tally;
  }

  /// For one node, whose entry of A p is `flow`.
  POISSON_HD Tally<2, 2> update(Real& own_x, Real& own_r, Rough own_p, Real flow,
                                Real weight) const {
    const Real before = own_x;
    own_x += static_cast<Real>(stride * own_p);
    own_r -= alpha * flow;
    const double weighted = weight * own_r;
    return ResidualTotals{weighted * weighted, weighted, magnitude(own_x - before),
                          magnitude(own_x)}
        .tally();
  }
};

template <class Real>
using KrylovKernel =
    std::variant<Residual<UniformOperator, Real>, Residual<GradedOperator, Real>,
                 Residual<NetworkOperator<Real>, Real>, AddDiagonal<UniformOperator, Real>,
                 AddDiagonal<GradedOperator, Real>, AddDiagonal<NetworkOperator<Real>, Real>,
                 DivideByDiagonal<UniformOperator, Real>, DivideByDiagonal<GradedOperator, Real>,
                 DivideByDiagonal<NetworkOperator<Real>, Real>, Direction<Real>>;

template <class Real, class Rough>
using StepKernel =
    std::variant<Curvature<UniformOperator, Real, Rough>, Curvature<GradedOperator, Real, Rough>,
                 Curvature<NetworkOperator<Real>, Real, Rough>,
                 Advance<UniformOperator, Real, Rough>, Advance<GradedOperator, Real, Rough>,
                 Advance<NetworkOperator<Real>, Real, Rough>>;

}  // namespace poisson3d
