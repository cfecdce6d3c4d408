#include "solver/model/padding.hpp"

#include <algorithm>

#include "solver/model/contrast.hpp"

namespace poisson3d {
namespace {

/// These reach 1e11 times the step at the wall.
constexpr int most_padding = 60;

/// The number of directions in which space is open.
int open_dimensions(const Structure& stated) {
  int count = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if ((stated.sides_of(Wall::Kind::free_space) & axis_bits(axis)) != 0)
      count += stated.grid[axis].is_radius() ? 2 : 1;
  }
  return count;
}

/// How far the padding has to reach. Its far wall puts a charge off by about 5e-4 times the grid's
/// size over that. Unless that error is given, the reach grows with the count of cells, so that it
/// falls with the grid's own.
double reach_of_padding(const Structure& stated) {
  const int dimensions = open_dimensions(stated);
  double size = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = stated.grid[axis];
    const bool is_open = (stated.sides_of(Wall::Kind::free_space) & axis_bits(axis)) != 0;
    if (dimensions > 1 || !is_open)
      size = larger(size, along.is_radius() ? 2 * along.end() : along.end() - along.start());
  }
  // A good layer guides the field as far as its contrast times its thickness. Along two axes a
  // dipole's field falls more slowly than along three. Along one, all that varies across it dies
  // exponentially.
  const double contrast = contrast_in_free_space(stated);
  const double sizes = stated.free_space_error > 0
                           ? larger(4.0, 1.2e-3 / stated.free_space_error)
                           : larger(32.0, std::ranges::max(stated.grid.nodes()) / 2.0);
  double reach = size * (dimensions == 1 ? 4 * std::sqrt(contrast)
                                         : sizes * contrast * (dimensions == 2 ? 16 : 1));

  const auto outrun = [&](double screening_length) {
    if (screening_length < infinity) reach = larger(reach, 20 * screening_length);
  };
  outrun(stated.screening_length);
  for (const Material& material : stated.materials) {
    if (touches_free_space(stated, *material.shape))
      outrun(material.screening_length.value_or(infinity));
  }
  return reach;
}

/// A faster growth saves a quarter of the padding's steps, and leaves an error of some 5e-5.
double growth_of_padding(const Structure& stated) {
  const bool may_be_rough = stated.free_space_error >= 1.5e-4 && !stated.grid.is_axial() &&
                            open_dimensions(stated) == 3 && contrast_in_free_space(stated) == 1;
  return may_be_rough ? 1.8 : Axis::usual_growth;
}

int steps_to_reach(double reach, double step_at_wall, double growth) {
  const double steps =
      std::log1p(reach * (growth - 1) / (step_at_wall * std::sqrt(growth))) / std::log(growth);
  return static_cast<int>(std::ceil(std::clamp<double>(steps, 1, most_padding)));
}

}  // namespace

unsigned endless_sides(const Structure& stated) {
  unsigned sides = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if ((stated.sides_of(Wall::Kind::free_space) & ~axis_bits(axis)) != 0) sides |= axis_bits(axis);
  }
  return sides;
}

bool touches_free_space(const Structure& stated, const Shape& shape) {
  const Frame frame = Frame::of(stated.grid);
  for (int side = 0; side < side_count; ++side) {
    if (stated.walls[side].kind != Wall::Kind::free_space) continue;
    const int axis = axis_of(side);
    const double depth = 10 * frame.tolerance[axis];
    Bounds skin = frame.bounds;
    skin.lo[axis] = is_upper(side) ? skin.hi[axis] - depth : skin.lo[axis];
    skin.hi[axis] = skin.lo[axis] + depth;
    if (shape.covers(skin) != Cover::none) return true;
  }
  return false;
}

Structure with_solved_grid(Structure stated) {
  const unsigned free = stated.sides_of(Wall::Kind::free_space);
  const double reach = free == 0 ? 0 : reach_of_padding(stated);
  const bool falls_as_one_over_r =
      open_dimensions(stated) == 3 &&
      (stated.sides_of(Wall::Kind::fixed) & endless_sides(stated)) == 0;
  const double growth = growth_of_padding(stated);
  const double thickness = stated.grid.least_step();

  Structure solved = std::move(stated);
  for (int axis = 0; axis < 3; ++axis) {
    Axis& along = solved.grid.axes[axis];
    const bool is_flat = along.is_flat();
    std::array<int, 2> padding{};
    for (int end = 0; end < 2; ++end) {
      Wall& wall = solved.walls[lower_side(axis) + end];
      if (is_flat) wall.kind = Wall::Kind::periodic;
      if (wall.kind != Wall::Kind::free_space) continue;
      padding.at(end) = steps_to_reach(reach, along.step(end * along.cells()), growth);
      if (!falls_as_one_over_r) wall.kind = Wall::Kind::insulating;
    }
    along = is_flat ? Axis::even(2, thickness, along.start())
                    : along.padded(padding[0], padding[1], growth);
  }
  return solved;
}

}  // namespace poisson3d
