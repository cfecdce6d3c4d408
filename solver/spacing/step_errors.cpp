#include "solver/spacing/step_errors.hpp"

namespace poisson3d {

// The energy is off by the integral of eps h^2 (d^2 phi / dx^2)^2 / 24 for each axis. A line that
// meets a surface has a kink there, which the links allow for, so it is left out.
void add_step_errors(const Grid& grid, const std::vector<double>& potential,
                     const std::vector<double>& permittivity, GridLadder::StepErrors& errors) {
  constexpr double most_smooth_change = 0.2;
  const Box box = grid.box();
  GridLadder::StepErrors own;
  double energy = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    own[axis].resize(static_cast<std::size_t>(along.cells() / 2));
    Int3 one_up{};
    one_up[axis] = 1;
    const Index stride = box.linear_index(one_up);
    for_each_node(box.with(axis, 1, along.cells()), [&](Int3 at) {
      const Index i = box.linear_index(at);
      const double change = std::fabs(permittivity[i + stride] - permittivity[i]) +
                            std::fabs(permittivity[i] - permittivity[i - stride]);
      if (at[axis] % 2 == 0 || !(change <= most_smooth_change * permittivity[i])) return;
      const double before = (potential[i] - potential[i - stride]) / along.step(at[axis] - 1);
      const double after = (potential[i + stride] - potential[i]) / along.step(at[axis]);
      const double weight = permittivity[i] * grid.volume(at);
      own[axis][at[axis] / 2] += weight * (after - before) * (after - before);
      energy += weight * (after * after + before * before);
    });
  }
  for (int axis = 0; axis < 3; ++axis) {
    errors[axis].resize(own[axis].size());
    for (std::size_t step = 0; step < own[axis].size() && energy > 0; ++step)
      errors[axis][step] += own[axis][step] / energy;
  }
}

}  // namespace poisson3d
