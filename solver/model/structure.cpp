#include "solver/model/structure.hpp"

#include <algorithm>
#include <utility>

namespace poisson3d {

Lattice Structure::distinct_nodes() const {
  Lattice result;
  for (int axis = 0; axis < 3; ++axis) {
    result.periodic[axis] = is_periodic(axis);
    result.count[axis] = grid[axis].nodes() - (is_periodic(axis) ? 1 : 0);
  }
  return result;
}

unsigned Structure::sides_of(Wall::Kind kind) const {
  unsigned sides = 0;
  for (int side = 0; side < side_count; ++side) {
    if (walls[side].kind == kind) sides |= side_bit(side);
  }
  return sides;
}

unsigned Structure::fixed_walls_at(Int3 at) const {
  unsigned sides = 0;
  for (int side = 0; side < side_count; ++side) {
    const int wall = is_upper(side) ? grid[axis_of(side)].cells() : 0;
    if (at[axis_of(side)] == wall && walls[side].kind == Wall::Kind::fixed) sides |= side_bit(side);
  }
  return sides;
}

Box Structure::free_box() const {
  Box box = distinct_nodes().box();
  for (int axis = 0; axis < 3; ++axis) {
    if (walls[lower_side(axis)].kind == Wall::Kind::fixed) ++box.lo[axis];
    if (walls[upper_side(axis)].kind == Wall::Kind::fixed) --box.hi[axis];
  }
  return box;
}

bool Structure::has_constant_stencil() const {
  return has_one_medium() && grid.has_like_cells() && sides_of(Wall::Kind::free_space) == 0;
}

bool Structure::has_one_medium() const {
  return constant_of(permittivity) && materials.empty() && electrodes.empty();
}

bool Structure::is_screened() const {
  return screening_length < infinity ||
         std::ranges::any_of(materials, [](const Material& material) {
           return material.screening_length.value_or(infinity) < infinity;
         });
}

bool Structure::is_anisotropic() const {
  return along_axes || std::ranges::any_of(materials, [](const Material& material) {
           return material.along_axes.has_value();
         });
}

void Structure::take_permittivities_along(int axis) {
  if (const AxisPermittivities own = std::exchange(along_axes, {})) permittivity = own->at(axis);
  for (Material& material : materials) {
    if (const AxisPermittivities own = std::exchange(material.along_axes, {}))
      material.permittivity = own->at(axis);
  }
}

Vec3 Structure::background_anisotropy() const {
  const std::optional<double> mean = constant_of(permittivity);
  Vec3 ratios{1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (along_axes && mean) ratios[axis] = along_axes->at(axis).constant / *mean;
  }
  return ratios;
}

std::vector<std::string> Structure::conductor_names() const {
  std::vector<std::string> names;
  names.reserve(electrodes.size() + side_count);
  for (const Electrode& electrode : electrodes) names.push_back(electrode.name);
  for (int side = 0; side < side_count; ++side) {
    if (walls[side].kind == Wall::Kind::fixed) names.emplace_back(wall_names[side]);
  }
  return names;
}

std::optional<Vec3> Structure::inside(Vec3 point) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (is_periodic(axis) || grid[axis].is_flat()) point[axis] = grid[axis].wrapped(point[axis]);
    if (!grid[axis].spans(point[axis])) return std::nullopt;
  }
  return point;
}

}  // namespace poisson3d
