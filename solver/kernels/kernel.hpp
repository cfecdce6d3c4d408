#pragma once

#include <variant>

#include "solver/kernels/analysis.hpp"
#include "solver/kernels/charges.hpp"
#include "solver/kernels/coarsening.hpp"
#include "solver/kernels/cut_cells.hpp"
#include "solver/kernels/cycle.hpp"
#include "solver/kernels/jacobi.hpp"
#include "solver/kernels/krylov.hpp"
#include "solver/kernels/media.hpp"
#include "solver/kernels/merging.hpp"
#include "solver/kernels/network.hpp"
#include "solver/kernels/pieces.hpp"
#include "solver/kernels/points.hpp"
#include "solver/kernels/separable.hpp"
#include "solver/kernels/split_family.hpp"
#include "solver/kernels/transfers.hpp"
#include "solver/kernels/vectors.hpp"
#include "solver/kernels/voxel_blocks.hpp"
#include "solver/kernels/weighing.hpp"

namespace poisson3d {

/// Any kernel: a struct whose call operator takes a `Node` and yields a `Tally` or nothing. They
/// are grouped in families, each of which a back end compiles in a file of its own.
using Kernel = std::variant<
    VectorKernel, JacobiKernel, NetworkKernel<float>, NetworkKernel<double>, KrylovKernel<float>,
    KrylovKernel<double>, StepKernel<float, float>, StepKernel<double, float>,
    StepKernel<double, double>, CycleKernel<float>, CycleKernel<double>, CoarseningKernel,
    SeparableKernel<float>, SeparableKernel<double>, AnalysisKernel<float>, AnalysisKernel<double>,
    RelaxKernel<float>, RelaxKernel<double>, GradedCycleKernel<float>, GradedCycleKernel<double>,
    GraphKernel, MergingKernel, TransferKernel, BlockKernel<GradedOperator>,
    BlockKernel<NetworkOperator<float>>, BlockKernel<NetworkOperator<double>>, CutCellKernel,
    SamplingKernel, MediaKernel, ChargeKernel, WeighingKernel, PointKernel, PieceKernel,
    VoxelKernel, VoxelBlockKernel<CellScheme>, VoxelBlockKernel<NodeScheme>, GroupKernel,
    SplitKernel<float>, SplitKernel<double>>;

/// The kernel itself if its tally is wanted, and else one that the host need not wait for.
template <class K>
Kernel tallied_if(bool is_wanted, const K& kernel) {
  return is_wanted ? Kernel(kernel) : Kernel(Untallied<K>{kernel});
}

}  // namespace poisson3d
