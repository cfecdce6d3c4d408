#include "io/config/text.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <memory>

#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

[[noreturn]] void refuse_unreadable(const std::string& file) {
  throw InputError(file, fmt::format("cannot read the config: {}", std::strerror(errno)),
                   "check the path");
}

}  // namespace

std::string read_config_bytes(const std::filesystem::path& file) {
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored))
    throw InputError(file, "this is a folder, not a config", "name a YAML file");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rbe"),
                                                               std::fclose);
  if (!stream) refuse_unreadable(file);
  return read_config_bytes(stream.get(), file);
}

std::string read_config_bytes(std::FILE* stream, const std::string& file) {
  constexpr std::size_t largest_config = std::size_t{16} << 20;
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (std::feof(stream) == 0 && std::ferror(stream) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stream));
    if (bytes.starts_with("\x89HDF"))
      throw InputError(file, "this is an HDF5 file, not a config",
                       "look at a result with 'poisson3d inspect'");
    if (bytes.size() > largest_config) {
      throw InputError(file, "the config is larger than the limit of 16 MiB",
                       "keep long lists of charges in an HDF5 table, with 'charges'");
    }
  }
  if (std::ferror(stream) != 0) refuse_unreadable(file);
  return bytes;
}

}  // namespace poisson3d::io
