#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "solver/backend/backend.hpp"

namespace poisson3d {

std::unique_ptr<Backend> make_cpu_backend();

/// Throws an `InputError` that names the cause if that GPU cannot be used.
std::unique_ptr<Backend> make_cuda_backend(int device);

/// Holds no memory and runs nothing. Assembling on it checks a problem of any size.
std::unique_ptr<Backend> make_dry_backend();

bool built_with_cuda();
int cuda_device_count();

/// The threads of the CPU back end and of assembly: by default one for each core that the process
/// may use.
void set_thread_count(int threads);
int thread_count();

/// The host memory that this process may still take, within its control group's and its own limits.
std::size_t available_host_bytes();

}  // namespace poisson3d
