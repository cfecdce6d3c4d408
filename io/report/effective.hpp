#pragma once

#include "io/config/image_job.hpp"
#include "solver/machine.hpp"

namespace poisson3d::io {

/// The work of `effective`. It shows its progress, and writes the fields if there is an `output`.
Effective run_effective(ImageRequest request, const MachineRequest& machine_request,
                        const std::optional<std::filesystem::path>& output);

std::string effective_text(const Effective& found);

}  // namespace poisson3d::io
