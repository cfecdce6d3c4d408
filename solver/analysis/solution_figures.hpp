#pragma once

#include "solver/analysis/inputs.hpp"
#include "solver/system/equations.hpp"

namespace poisson3d {

/// The conductors' charges, the energy and the extremes of a solution, and its error against
/// `exact`. The electrodes' nodes of `u` must be filled.
template <class Real>
Analysis analyse_solution(const Inputs& inputs, const Equations<Real>& equations,
                          const Vector<Real>& u, const std::optional<Scalar>& exact);

}  // namespace poisson3d
