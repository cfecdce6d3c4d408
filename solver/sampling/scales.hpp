#pragma once

#include <numbers>

#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// SI sizes leave float32's range, so the system is scaled. Potentials keep their unit, and
/// conductances and charges are divided by `charge`. The rest are the scaled sizes of a
/// cell that has each axis's largest step.
struct Scales {
  double charge = 1;
  Vec3 link{};      ///< For each unit of permittivity.
  Vec3 gap{};       ///< The same for a link that ends on an electrode, which every axis can have.
  Vec3 face{};      ///< For each unit of permittivity times dphi/dn.
  double leak = 0;  ///< For each unit of permittivity over lambda squared.
  double density = 0;  ///< For each unit of charge density.

  /// The diagonal is 1 where the permittivity is `reference`.
  static Scales of(const Scene& scene, double reference) {
    const Vec3 h = scene.grid.each(&Axis::largest_step);
    const double volume = h[0] * h[1] * h[2];
    const double metres = scene.metres();
    Vec3 link{};
    double diagonal = volume / (scene.screening_length * scene.screening_length);
    for (int axis = 0; axis < 3; ++axis) {
      // The only node of a periodic axis would be linked to itself.
      if (scene.distinct_nodes().count[axis] > 1) link[axis] = volume / (h[axis] * h[axis]);
      diagonal += 2 * link[axis] * scene.background_anisotropy()[axis];
    }
    const double unit = reference * (diagonal > 0 ? diagonal : h[0]);
    Scales scales{scene.vacuum_permittivity() * metres * unit};
    for (int axis = 0; axis < 3; ++axis) {
      scales.link[axis] = link[axis] / unit;
      scales.face[axis] = volume / h[axis] * metres / unit;
    }
    scales.leak = volume / unit;
    for (int axis = 0; axis < 3; ++axis) scales.gap[axis] = scales.leak / (h[axis] * h[axis]);
    scales.density = volume * metres * metres * metres / scales.charge;
    // The grid that is solved on is one step thick along a flat axis, and stands for all of it.
    for (int axis = 0; axis < 3; ++axis) {
      const Grid& stated = scene.stated.grid;
      const double depth = stated.is_axial() && axis == 1 ? 2 * std::numbers::pi * stated[0].end()
                                                          : stated[axis].length();
      if (stated[axis].is_flat()) scales.charge *= depth / h[axis];
    }
    return scales;
  }
};

}  // namespace poisson3d
