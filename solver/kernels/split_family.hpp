#pragma once

// The kernels of a split scheme, as the family that a back end compiles.

#include "solver/kernels/split_loads.hpp"
#include "solver/kernels/split_results.hpp"

namespace poisson3d {

template <class Real>
using SplitKernel =
    std::variant<CountGroups<SplitScheme<Real>>, CountSiteEdges<SplitScheme<Real>>,
                 WriteSiteRows<SplitScheme<Real>>, TieGroups<Real>, WriteRemainders<Real>,
                 FindNodeCharges<Real>, OfferCharges<Real>, ShareCharges<Real>, AddDrives<Real>,
                 StoreMeans<Real>, SplitExcess<Real>, ContactExcess<Real>, SumDrops<Real>>;

}  // namespace poisson3d
