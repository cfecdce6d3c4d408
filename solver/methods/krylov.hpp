#pragma once

#include "solver/methods/methods.hpp"

namespace poisson3d {

/// The error of `u` over its largest magnitude, with a safety margin, from a rough solve for it by
/// diagonally preconditioned CG. `gain` is as `ConjugateGradient::error_gain` gives it.
template <class Real>
double estimate_error(const Equations<Real>& equations, Vector<Real>& u, double gain,
                      const Monitor& monitor);

/// `ConjugateGradient::error_gain`, for a caller that has no iteration of its own.
template <class Real>
double find_error_gain(const Equations<Real>& equations, const Monitor& monitor);

}  // namespace poisson3d
