#pragma once

#include <vector>

#include "solver/system/system.hpp"

namespace poisson3d {

/// How each level merges into the next, down to one that is small enough to invert.
std::vector<Pairing> plan_levels(const Box& unknowns, const Vec3& cell_shape);

/// The matrices of a multigrid cycle.
struct Hierarchy {
  struct Level {
    Slabs slabs;  ///< Not split, where every process holds the whole level.
    /// On the first level that is whole again: which process works out which of its planes.
    Slabs makers;
    Domain domain;
    Pairing pairing{};  ///< Into the next level.
    /// Empty on the coarsest level, and on a finest level that the constant stencil serves.
    Field<std::uint32_t> xy{}, z_ground{};
    Field<int> shared_rows{};

    template <class Real>
    static Level finest_of(const System<Real>& system, bool is_packed = true);
    /// Some of a network's unknowns. The rest of the domain's layout has `contents`.
    template <class Real>
    static Level packed_on(const System<Real>& system, const Domain& domain, Contents contents);

    PackedOperator op() const { return {xy.view(), z_ground.view(), {shared_rows.view()}}; }
    /// The nodes that this process makes from the level above.
    Domain made() const { return Domain::over(domain.layout, makers.owned(domain.box)); }
  };

  template <class Real>
  static Hierarchy of(const System<Real>& system, bool packs_finest);

  std::vector<Level> levels;
  Field<double> inverse;  ///< Of the last.
};

}  // namespace poisson3d
