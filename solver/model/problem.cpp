#include "solver/model/problem.hpp"

#include <bit>

namespace poisson3d {

double Sources::fixed_value(const Structure& structure, Int3 at) const {
  const unsigned sides = structure.fixed_walls_at(at);
  // Offsets from the first are averaged, so that equal values give exactly that value.
  const Vec3 point = structure.grid.position(at);
  const double first = walls[std::countr_zero(sides)].at(point);
  double offsets = 0;
  for (int side = std::countr_zero(sides) + 1; side < side_count; ++side) {
    if (has_side(sides, side)) offsets += walls[side].at(point) - first;
  }
  return first + offsets / std::popcount(sides);
}

Problem Problem::refined(int parts) const {
  Problem fine = *this;
  fine.structure.grid = structure.grid.refined(parts);
  return fine;
}

}  // namespace poisson3d
