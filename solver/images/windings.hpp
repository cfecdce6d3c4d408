#pragma once

#include <map>
#include <vector>

#include "solver/kernels/pieces.hpp"

namespace poisson3d {

/// In a periodic image whose potential falls by 1 in each period along an axis: the one potential
/// of each part that meets a seam, by its root. It is NaN for the parts of a piece that goes on for
/// ever along that axis.
std::map<int, float> levels_across_seams(const std::vector<Seam>& seams, int axis);

}  // namespace poisson3d
