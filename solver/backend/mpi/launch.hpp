#pragma once

#include <cstdlib>
#include <initializer_list>

namespace poisson3d {

/// Whether mpirun or srun started more than this one process.
inline bool launched_with_others() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* size = std::getenv(name)) return std::strtol(size, nullptr, 10) > 1;
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

}  // namespace poisson3d
