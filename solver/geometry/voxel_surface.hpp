#pragma once

#include <functional>
#include <optional>

#include "solver/geometry/triangles.hpp"

namespace poisson3d {

/// The closed surface of some voxels, whose faces lie at the `places` along each axis. `read(k,
/// set)` says which of plane k are set, row by row. There is none if it has more than `most`
/// triangles.
std::optional<Triangles> surface_of_voxels(const std::array<std::vector<double>, 3>& places,
                                           const std::function<void(int, std::vector<bool>&)>& read,
                                           Index most);

}  // namespace poisson3d
