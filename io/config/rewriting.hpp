#pragma once

// Changes to a resolved config, for storing it and for reading it back. Each returns YAML.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace poisson3d::io {

/// Each of `sources` is the YAML of one more.
std::string with_changes(const std::string& resolved, const std::vector<std::string>& settings,
                         const std::vector<std::string>& sources);

/// Each `array` that `store(name)` gives a dataset for becomes that dataset of `file`.
std::string with_arrays_stored(
    const std::string& resolved, const std::filesystem::path& file,
    const std::function<std::optional<std::string>(const std::string&)>& store);

/// A config of the same structure. Its sources need no file and no array. Each other dataset that
/// `is_held(dataset)` accepts becomes an `array` of that name.
std::string with_structure_alone(const std::string& resolved,
                                 const std::function<bool(const std::string&)>& is_held);

}  // namespace poisson3d::io
