#pragma once

#include "io/config/input_array.hpp"
#include "solver/images/image.hpp"

namespace poisson3d::io {

/// For an image of one or two labels in a box of its voxels: the lower is 0, and the higher 1.
Labels labels_by_default(const InputArray& source, const Box& box);

/// A phase for each label, and the voxels of that box.
Image read_phases(const InputArray& source, const Box& box, const Labels& labels);

}  // namespace poisson3d::io
