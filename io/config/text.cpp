#include "io/config/text.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <fstream>

#include "solver/core/errors.hpp"

namespace poisson3d::io {

std::string read_config_bytes(const std::filesystem::path& file) {
  constexpr std::size_t largest_config = std::size_t{16} << 20;
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored))
    throw InputError(file, "this is a folder, not a config", "name a YAML file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream)
    throw InputError(file, fmt::format("cannot read the config: {}", std::strerror(errno)),
                     "check the path");
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (stream.read(block.data(), block.size()).gcount() > 0) {
    bytes.append(block.data(), static_cast<std::size_t>(stream.gcount()));
    if (bytes.starts_with("\x89HDF"))
      throw InputError(file, "this is an HDF5 file, not a config",
                       "look at a result with 'poisson3d inspect'");
    if (bytes.size() > largest_config) {
      throw InputError(file, "the config is larger than the limit of 16 MiB",
                       "keep long lists of charges in an HDF5 table, with 'charges'");
    }
  }
  if (stream.bad())
    throw InputError(file, fmt::format("cannot read the config: {}", std::strerror(errno)));
  return bytes;
}

}  // namespace poisson3d::io
