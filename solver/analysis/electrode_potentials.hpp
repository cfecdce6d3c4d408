#pragma once

#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// The potentials that a solution's electrodes have. All that it points to must outlive it.
struct ElectrodePotentials {
  const Scene* scene;
  const Sources* sources;
  const std::vector<double>* solved;  ///< Of those that have one value.

  bool varies(int electrode) const { return sources->electrodes[electrode].pattern.varies(); }
  /// At a point of the electrode, or of its image beyond a wall.
  double at(int electrode, const Vec3& point) const {
    if (!varies(electrode)) return (*solved)[electrode];
    return sources->electrodes[electrode].pattern.function(
        scene->stated.grid.flattened(scene->folded(point)));
  }
};

}  // namespace poisson3d
