#pragma once

#include "solver/model/problem.hpp"

namespace poisson3d {

/// SI sizes leave float32's range, so the system is scaled. Potentials keep their unit, and
/// conductances and charges are divided by `charge`. The rest are the scaled sizes of a whole cell.
struct Scales {
  double charge = 1;
  Vec3 link{};         ///< For each unit of permittivity.
  Vec3 face{};         ///< For each unit of permittivity times dphi/dn.
  double leak = 0;     ///< For each unit of permittivity over lambda squared.
  double density = 0;  ///< For each unit of charge density.

  /// The diagonal is 1 where the permittivity is `reference`.
  static Scales of(const Problem& problem, double reference) {
    const Vec3& h = problem.grid.spacing;
    const double volume = h[0] * h[1] * h[2];
    const double metres = problem.metres();
    Vec3 link{};
    double diagonal = volume / (problem.screening_length * problem.screening_length);
    for (int axis = 0; axis < 3; ++axis) {
      // The only node of a periodic axis would be linked to itself.
      if (problem.lattice().count[axis] > 1) link[axis] = volume / (h[axis] * h[axis]);
      diagonal += 2 * link[axis];
    }
    const double unit = reference * (diagonal > 0 ? diagonal : h[0]);
    Scales scales{problem.vacuum_permittivity() * metres * unit};
    for (int axis = 0; axis < 3; ++axis) {
      scales.link[axis] = link[axis] / unit;
      scales.face[axis] = volume / h[axis] * metres / unit;
    }
    scales.leak = volume / unit;
    scales.density = volume * metres * metres * metres / scales.charge;
    return scales;
  }
};

}  // namespace poisson3d
