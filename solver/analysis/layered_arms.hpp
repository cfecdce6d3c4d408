#pragma once

#include "solver/assembly/discretization.hpp"

namespace poisson3d {

/// The arms through flat layers that the field on a box of stored nodes needs: those that end on an
/// electrode under a coat, and those of a node that is alone in its layer. `flags` are the
/// network's, for that box. The result is in (z, y, x) order.
std::vector<LayeredArm> find_layered_arms(const Discretization& discretization, const Box& box,
                                          const std::vector<Flags>& flags);

/// Whether a structure may have any.
inline bool may_have_layers(const Structure& structure) {
  const auto* background = std::get_if<Scalar>(&structure.permittivity);
  return !structure.materials.empty() || (background != nullptr && background->varies());
}

}  // namespace poisson3d
