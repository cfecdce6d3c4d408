#pragma once

// Converting and combining fields.

#include <variant>

#include "solver/core/tally.hpp"
#include "solver/kernels/spacings.hpp"
#include "solver/kernels/terms.hpp"

namespace poisson3d {

template <class Real>
struct Round {
  View<const Real> from;
  View<float> to;

  POISSON_HD void operator()(const Node& n) const { to[n] = static_cast<float>(from[n]); }
};

/// u += factor x + shift, where x is optional; yields |u|.
template <class Real>
struct Add {
  View<const Real> x;
  double factor;
  Real shift;
  View<Real> u;

  POISSON_HD Tally<0, 1> operator()(const Node& n) const {
    prefetch(n, x, u);
    const Real value = u[n] + (x ? static_cast<Real>(factor * x[n]) + shift : shift);
    u[n] = value;
    return {{}, {magnitude(value)}};
  }
};

/// Yields u times the node's volume; and |u|.
template <class Real>
struct Measure {
  Volumes volumes;
  View<const Real> u;

  POISSON_HD std::array<bool, 1> options() const { return {bool(volumes.spacings)}; }

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    u.prefetch(n);
    return {{volumes[n] * u[n]}, {magnitude(u[n])}};
  }
};

/// Yields r times each of three fields.
struct ThreeProducts {
  View<const float> r;
  std::array<View<const float>, 3> fields;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    prefetch(n, r, fields[0], fields[1], fields[2]);
    const double own = r[n];
    return {{own * fields[0][n], own * fields[1][n], own * fields[2][n]}, {}};
  }
};

/// Over a list that names no node twice: adds each term to a field.
template <class Real>
struct AddTerms {
  View<const PointTerm> terms;
  View<Real> field;
  View<float> remainder;

  POISSON_HD void operator()(const Node& n) const {
    const PointTerm term = terms[n];
    add_with_remainder(n, term.at, term.value, field, remainder);
  }
};

using VectorKernel =
    std::variant<Round<float>, Round<double>, Add<float>, Add<double>, Measure<float>,
                 Measure<double>, ThreeProducts, AddTerms<float>, AddTerms<double>>;

}  // namespace poisson3d
