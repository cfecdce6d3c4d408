#pragma once

// Names and numbers, as messages give them.

#include <string>

#include "solver/core/grid.hpp"

namespace poisson3d {

inline constexpr std::array<const char*, 3> axis_names{"x", "y", "z"};
inline constexpr std::array<const char*, side_count> wall_names{"x_min", "x_max", "y_min",
                                                                "y_max", "z_min", "z_max"};

std::string number_text(double value);
/// "(x, y, z)".
std::string point_text(const Vec3& point);
/// "1.5 GiB".
std::string bytes_text(double bytes);
/// "the grid runs from (0, 0, 0) to (1, 1, 2)".
std::string extent_text(const Grid& grid);
/// "z runs from 0 to 2".
std::string extent_text(const Grid& grid, int axis);

}  // namespace poisson3d
