#pragma once

#include <memory>

#include "solver/backend/backend.hpp"

namespace poisson3d {

std::unique_ptr<Backend> make_cpu_backend();

/// Throws an `InputError` that names the cause if that GPU cannot be used.
std::unique_ptr<Backend> make_cuda_backend(int device);

/// Holds no field of the grid, and runs only what samples the inputs. Assembling on it checks a
/// problem of any size.
std::unique_ptr<Backend> make_dry_backend();

bool built_with_cuda();
int cuda_device_count();

}  // namespace poisson3d
