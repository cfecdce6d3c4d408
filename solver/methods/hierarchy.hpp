#pragma once

#include <vector>

#include "solver/system/system.hpp"

namespace poisson3d {

/// How each level merges into the next, down to one that is small enough to invert.
std::vector<Pairing> plan_levels(const Box& unknowns, const Vec3& spacing);

/// The matrices of a multigrid cycle.
struct Hierarchy {
  struct Level {
    Domain domain;
    Pairing pairing;  ///< Into the next level.
    /// Empty on the finest level of a uniform system.
    Field<std::uint32_t> xy, z_ground;
    Field<int> shared_rows;

    PackedOperator op() const { return {xy.view(), z_ground.view(), {shared_rows.view()}}; }
  };

  template <class Real>
  static Hierarchy of(const System<Real>& system);

  std::vector<Level> levels;  ///< All but the coarsest.
  Domain coarsest;
  Field<double> inverse;
};

}  // namespace poisson3d
