#pragma once

#include "solver/backend/cuda/sweep.cuh"

namespace poisson3d::gpu {

/// The marching kernel knows no face terms, and is fastest between fixed x and y walls. So it takes
/// other walls for plain or fixed ones, and the layers that this gets wrong are swept once more.
struct Shell {
  static constexpr int thickness = 4;  ///< The deepest pass.

  unsigned sides = 0;
  Box nodes;  ///< Along those sides, it ends where the whole grid does.

  /// Nothing, where the domain needs none, or is too small for one.
  template <class Real>
  static std::optional<Shell> of(const Context& context, const Domain& domain, const Faces& walls);

  /// The least index of the layer on one side.
  int first_of_layer(int side) const {
    return is_upper(side) ? nodes.hi[axis_of(side)] - thickness : nodes.lo[axis_of(side)];
  }
  /// The part of a box that lies in that layer.
  Box layer(int side, const Box& box) const {
    if (!has_side(sides, side)) return {};
    return box.intersection(
        box.with(axis_of(side), first_of_layer(side), first_of_layer(side) + thickness));
  }

  /// The part of a box that lies in no layer, of the axes from `first_axis` on.
  Box inside(const Box& box, int first_axis = 0) const {
    Box core = box;
    for (int axis = first_axis; axis < 3; ++axis) {
      if (has_side(sides, lower_side(axis))) core.lo[axis] = nodes.lo[axis] + thickness;
      if (has_side(sides, upper_side(axis))) core.hi[axis] = nodes.hi[axis] - thickness;
    }
    return box.intersection(core);
  }

  /// With the outermost nodes along x and y held as fixed walls.
  Domain with_fixed_walls(Domain domain) const {
    for (int axis = 0; axis < 2; ++axis) {
      if (has_side(sides, lower_side(axis)))
        domain.beyond[lower_side(axis)] = domain.box.lo[axis]++;
      if (has_side(sides, upper_side(axis)))
        domain.beyond[upper_side(axis)] = --domain.box.hi[axis];
    }
    return domain;
  }
};

template <class Real>
void launch_shell_pass(Context& context, const Domain& domain, const Shell& shell,
                       const Pass<Real>& pass, const CheckSlot& slot);

}  // namespace poisson3d::gpu
