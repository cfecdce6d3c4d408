#pragma once

#include "io/result/frames.hpp"

namespace poisson3d::io {

/// Writes the group `slices`, with the frames, of which the last is that of `iteration`.
void write_slices(const hdf5::Group& parent, const Config& config, Solution& solution,
                  Frames& frames, Index iteration);
/// The same for a unit potential, which has no frames and no density.
void write_unit_slices(const hdf5::Group& parent, const Config& config, Solution& solution);

}  // namespace poisson3d::io
