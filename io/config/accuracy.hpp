#pragma once

// What the key `accuracy` changes in a config.

#include "io/config/config.hpp"
#include "io/config/value.hpp"

namespace poisson3d::io {

double read_accuracy(const Value& value);

/// The solver's tolerance that a search starts with.
double tolerance_for(double accuracy);
/// Replaces the settings that cannot serve a search, and says so.
void fit_settings_to_search(Config& config, std::vector<std::string>& warnings);

/// For a config that was read on endless axes: the settings that give its grid a box around all
/// that it holds. Throws an `InputError` at `grid` if no box can stand for all of space.
std::vector<std::string> box_settings(const Config& config, const std::array<bool, 3>& open_axes,
                                      const Value& grid);

/// Sets the ladder, and puts the problem on its first grid.
void choose_first_grid(Config& config, const std::array<bool, 3>& open_axes);

}  // namespace poisson3d::io
