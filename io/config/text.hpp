#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

namespace poisson3d::io {

/// Throws an `InputError` for a file that cannot be read, or cannot be a config.
std::string read_config_bytes(const std::filesystem::path& file);
/// From an open stream, which messages call `file`.
std::string read_config_bytes(std::FILE* stream, const std::string& file);

}  // namespace poisson3d::io
