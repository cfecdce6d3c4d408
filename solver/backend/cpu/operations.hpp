#pragma once

#include "solver/backend/passes.hpp"

namespace poisson3d::cpu {

/// Instantiated for each family of kernels in a file of its own.
template <class Family>
Totals run_family(const Domain& domain, const Family& family);

int pass_depth(const Domain& domain, const AnyPrecision<Sweeps>& sweeps);
SweepReport sweep(const Domain& domain, const AnyPrecision<Sweeps>& sweeps);
double run_pass(const Domain& domain, const AnyPrecision<Pass>& pass, bool measure);
Extremes extremes(const Box& box, const AnyPrecision<Values>& values);
void evaluate(const Box& box, const EvaluateFormula& formula);
void spread(const Spreading& spreading);
void multiply(const AnyPrecision<LineProduct>& product);

}  // namespace poisson3d::cpu
