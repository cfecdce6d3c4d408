#include "solver/model/irregular_nodes.hpp"

#include <bit>

namespace poisson3d {

Box nodes_near(const Grid& grid, const Bounds& bounds, double margin) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const auto clamped = [&](double index) {
      return static_cast<int>(std::clamp(index, 0.0, static_cast<double>(grid[axis].nodes())));
    };
    box.lo[axis] = clamped(std::ceil(grid[axis].index(bounds.lo[axis]) - margin));
    box.hi[axis] = clamped(std::floor(grid[axis].index(bounds.hi[axis]) + margin) + 1);
  }
  return box;
}

Box nodes_near_materials(const Structure& structure) {
  const Lattice lattice = structure.distinct_nodes();
  Box hull;
  for (const Material& material : structure.materials)
    hull = hull.hull(nodes_near(structure.grid, material.shape->bounds(), 1));
  for (int axis = 0; axis < 3; ++axis) {
    const bool meets_seam = hull.lo[axis] == 0 || hull.hi[axis] > lattice.count[axis];
    if (lattice.periodic[axis] && meets_seam && !hull.empty())
      hull = hull.with(axis, 0, lattice.count[axis]);
  }
  return hull;
}

std::optional<Box> irregular_medium(const Structure& structure) {
  const unsigned plain =
      structure.sides_of(Wall::Kind::fixed) | structure.sides_of(Wall::Kind::periodic);
  if (!constant_of(structure.permittivity) || !structure.grid.has_like_cells() ||
      std::popcount(plain) < side_count)
    return std::nullopt;
  // A node's row also holds the links from the nodes below it, and a sliver may go one further.
  const Box materials = nodes_near_materials(structure);
  return materials.empty() ? Box{} : materials.grown(2);
}

std::optional<Box> irregular_nodes_at_most(const Structure& structure) {
  constexpr double reach_of_shunts = 5;
  std::optional<Box> hull = irregular_medium(structure);
  for (const Electrode& electrode : structure.electrodes) {
    if (hull)
      hull = hull->hull(nodes_near(structure.grid, electrode.shape->bounds(), reach_of_shunts));
  }
  return hull;
}

}  // namespace poisson3d
