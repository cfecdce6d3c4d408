#include "solver/spacing/alignment.hpp"

#include "solver/spacing/value_demands.hpp"

namespace poisson3d {
namespace {

/// What lies beyond a wall counts as on it.
bool is_on_a_node(const Grid& grid, const Vec3& point) {
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    if (along.is_flat()) continue;
    const double index = along.index(std::clamp(point[axis], along.start(), along.end()));
    if (index != std::round(index)) return false;
  }
  return true;
}

bool has_faces_on_nodes(const Grid& grid, const Shape& shape) {
  bool has = true;
  shape.for_each_primitive(
      Frame::of(grid).with_slack(), Shape::Holes::visited, [&](const Shape& part) {
        for (int axis = 0; axis < 3; ++axis) {
          has = has && (grid[axis].is_flat() || has_flat_faces(grid, part, axis));
          Vec3 point = Bounds::of(grid).lo;
          for (const double plane : part.planes(axis)) {
            point[axis] = plane;
            has = has && is_on_a_node(grid, point);
          }
        }
        has = has && is_on_a_node(grid, part.bounds().lo) && is_on_a_node(grid, part.bounds().hi);
      });
  return has;
}

}  // namespace

bool lies_on_nodes(const Problem& problem, const std::vector<Vec3>& probes, const Grid& grid) {
  const Structure& structure = problem.structure;
  const auto has_aligned_shape = [&](const auto& entry) {
    return !entry.shape || has_faces_on_nodes(grid, *entry.shape);
  };
  const auto is_aligned = [&](const Vec3& point) {
    return is_on_a_node(grid, structure.inside(point).value_or(point));
  };
  for (const auto& space_charge : problem.sources.space_charges) {
    for (const Density& density : space_charge->densities) {
      if (!constant_of(density.value) || !has_aligned_shape(density)) return false;
    }
    for (const Charges& list : space_charge->charges) {
      if (!std::ranges::all_of(list.points, is_aligned, &PointCharge::at)) return false;
    }
  }
  return constant_of(structure.permittivity) && !has_expressions(problem) &&
         std::ranges::none_of(structure.electrodes, &Electrode::varies) &&
         std::ranges::all_of(probes, is_aligned) &&
         std::ranges::all_of(structure.electrodes, has_aligned_shape) &&
         std::ranges::all_of(structure.materials, has_aligned_shape);
}

}  // namespace poisson3d
