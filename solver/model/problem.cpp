#include "solver/model/problem.hpp"

#include <bit>

#include "solver/core/parallel.hpp"

namespace poisson3d {

double Sources::fixed_value(const Structure& structure, Int3 at) const {
  const unsigned sides = structure.fixed_walls_at(at);
  // Offsets from the first are averaged, so that equal values give exactly that value.
  const auto value = [&](int side) {
    if (!walls[side].for_node) return walls[side].at(structure.grid.position(at));
    // A node on a periodic seam has half of its cell at each end.
    double sum = 0;
    int count = 0;
    for_each_image(structure.distinct_nodes(), Box::at(at), [&](const Box& image) {
      sum += walls[side].for_node(structure.grid, image.lo);
      ++count;
    });
    return sum / count;
  };
  const double first = value(std::countr_zero(sides));
  double offsets = 0;
  for (int side = std::countr_zero(sides) + 1; side < side_count; ++side) {
    if (has_side(sides, side)) offsets += value(side) - first;
  }
  return first + offsets / std::popcount(sides);
}

Problem Problem::refined(int parts) const {
  Problem fine = *this;
  fine.structure.grid = structure.grid.refined(parts);
  return fine;
}

}  // namespace poisson3d
