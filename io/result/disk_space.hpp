#pragma once

#include "io/config/config.hpp"

namespace poisson3d::io {

/// Throws unless the disk has room for the frames and the volumes.
void require_disk_space(const Config& config, Method method);

}  // namespace poisson3d::io
