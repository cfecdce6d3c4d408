#pragma once

#include "io/config/config.hpp"
#include "io/study/study.hpp"
#include "solver/machine.hpp"

namespace poisson3d::io {

inline constexpr int fewest_levels = 2, most_levels = 30;

/// The study of `converge`. It shows its progress and its warnings as it goes.
Study solve_levels(Config config, int levels, const MachineRequest& request);

}  // namespace poisson3d::io
