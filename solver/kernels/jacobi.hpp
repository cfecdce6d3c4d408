#pragma once

#include <variant>

#include "solver/core/tally.hpp"
#include "solver/kernels/graded_operator.hpp"
#include "solver/kernels/operators.hpp"
#include "solver/kernels/traits.hpp"

namespace poisson3d {

/// The face terms of all the walls that a node lies on.
template <class Real>
struct WallTerm {
  Real ground = 0;
  Real inflow = 0;

  // The inflows lie as the grounds do, and a node is on at most one wall of an axis. With any
  // longer loop than this, the GPU's tuned sweeps run out of registers and lose a third of their
  // speed.
  static POISSON_HD WallTerm at(const Load<Real>& load, const Faces& walls, const Node& n,
                                Int3 node) {
    const unsigned touched = walls.touched(node);
    double grounds = 0;
    double inflows = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if ((touched & axis_bits(axis)) == 0) continue;
      const int lower = lower_side(axis);
      const Index to_upper = walls.first[upper_side(axis)] - walls.first[lower];
      const Index place = walls.place(node, lower) + (has_side(touched, lower) ? 0 : to_upper);
      grounds += walls.terms.item(n, place);
      if (load.inflow.sides != 0) inflows += load.inflow.terms.item(n, place);
    }
    return {static_cast<Real>(grounds), static_cast<Real>(inflows)};
  }
};

/// The arithmetic of one weighted Jacobi update in a uniform medium. Every loop, generic or tuned,
/// calls these functions and no others, and the compilers contract nothing, so all give the same
/// bits. Opposite neighbours are added first, so a mirror image gives its original's bits too.
template <class Real>
struct Relaxation {
  Real keep = 0;    ///< 1 - weight.
  Real weight = 1;  ///< 1 for the plain iteration.
  Real x = 0, y = 0, z = 0;
  Real background = 0;

  static Relaxation of(const UniformOperator& op, double weight, double background) {
    const auto weighted = [&](double value) { return static_cast<Real>(weight * value); };
    return {static_cast<Real>(1 - weight), weighted(1),          weighted(op.link[0]),
            weighted(op.link[1]),          weighted(op.link[2]), weighted(background)};
  }

  /// The arguments are the node, and the sums of its two neighbours along each axis.
  POISSON_HD Real blend(Real centre, Real x_sum, Real y_sum, Real z_sum) const {
    return add_neighbours(own_part(centre), x_sum, y_sum, z_sum);
  }
  /// With a weight of 1 this is `background`, for any finite node.
  POISSON_HD Real own_part(Real centre) const { return std::fma(keep, centre, background); }
  POISSON_HD Real add_neighbours(Real own, Real x_sum, Real y_sum, Real z_sum) const {
    return std::fma(x, x_sum, std::fma(y, y_sum, std::fma(z, z_sum, own)));
  }

  POISSON_HD Real add_source(Real value, Real source) const {
    return std::fma(weight, source, value);
  }

  /// Adds the point charges and wall terms of an irregular node.
  POISSON_HD Real add_irregular(const Load<Real>& load, const Faces& walls, const Node& n, Int3 at,
                                Real value, Real centre) const {
    load.points.for_each_at(n, at, [&](const PointTerm& term) {
      value = add_source(value, static_cast<Real>(term.value));
    });
    if (walls.touched(at) == 0) return value;
    return add_wall_term(load, WallTerm<Real>::at(load, walls, n, at), value, centre);
  }

  POISSON_HD Real add_wall_term(const Load<Real>& load, const WallTerm<Real>& term, Real value,
                                Real centre) const {
    if (load.inflow.sides != 0) value = add_source(value, term.inflow);
    return std::fma(keep * term.ground, centre, value) / (1 + term.ground);
  }
};

/// One sweep in a uniform medium; yields |next - u|. Moves 2 values a node, or 3 with a density.
template <class Real>
struct UniformSweep {
  Relaxation<Real> step;
  Load<Real> load;
  Faces walls;
  View<const Real> u;  ///< Empty for a field of zeros.
  View<Real> next;

  POISSON_HD std::array<bool, 2> options() const { return {bool(u), bool(load.dense)}; }

  POISSON_HD Tally<0, 1> operator()(const Node& n) const {
    const Real centre = u ? u[n] : 0;
    const auto pair = [&](int axis) {
      return u ? u.beside(n, lower_side(axis)) + u.beside(n, upper_side(axis)) : 0;
    };
    Real value = step.blend(centre, pair(0), pair(1), pair(2));
    if (load.dense) value = step.add_source(value, load.dense[n]);
    if (n.is_irregular()) value = step.add_irregular(load, walls, n, n.at(), value, centre);
    next[n] = value;
    return {{}, {magnitude(value - centre)}};
  }
};

/// next = u + weight (b - A u) / diagonal; yields |next - u|. On a network it moves 7 values a
/// node.
template <class Operator, class Real>
struct Relax {
  Operator op;
  Real weight;
  View<const Real> b;
  View<const Real> u;
  View<Real> next;

  POISSON_HD Tally<0, 1> operator()(const Node& n) const {
    const Real centre = u[n];
    const Real residual = b[n] - op.template apply<Real>(u, n);
    const Real value = centre + weight * over_diagonal(residual, op.template diagonal<Real>(n));
    next[n] = value;
    return {{}, {magnitude(value - centre)}};
  }
};

/// Runs a kernel and drops its tally, so that the host need not wait for it.
template <class Kernel>
struct Untallied {
  Kernel kernel;

  POISSON_HD auto options() const { return options_of(kernel); }
  POISSON_HD void operator()(const Node& n) const { kernel(n); }
};

using JacobiKernel = std::variant<UniformSweep<float>, UniformSweep<double>,
                                  Untallied<UniformSweep<float>>, Untallied<UniformSweep<double>>>;

template <class Real>
using RelaxKernel =
    std::variant<Relax<NetworkOperator<Real>, Real>, Untallied<Relax<NetworkOperator<Real>, Real>>,
                 Relax<GradedOperator, Real>, Untallied<Relax<GradedOperator, Real>>>;

}  // namespace poisson3d
