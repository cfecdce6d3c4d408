#include "solver/model/problem.hpp"

#include <algorithm>

#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

Dataset split(const Dataset& coarse) {
  const int spread = coarse.centering == Dataset::Centering::nodes ? 1 : 0;
  const auto parents = [spread](Int3 lo, Int3 last) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      box.lo[axis] = lo[axis] / 2;
      box.hi[axis] = (last[axis] + spread) / 2 + 1;
    }
    return box;
  };
  Dataset fine = coarse;
  fine.read = [parents, read = coarse.read](const Box& box, std::span<double> out) {
    const Box source = parents(box.lo, {box.hi[0] - 1, box.hi[1] - 1, box.hi[2] - 1});
    std::vector<double> values(static_cast<std::size_t>(source.size()));
    read(source, values);
    for_each_node(box, [&](Int3 at) {
      const Box own = parents(at, at);
      double sum = 0;
      for_each_node(own, [&](Int3 parent) { sum += values[source.rank(parent)]; });
      out[box.rank(at)] = sum / static_cast<double>(own.size());
    });
  };
  return fine;
}

void refine(Distribution& distribution) {
  if (const auto* data = std::get_if<Dataset>(&distribution)) distribution = split(*data);
}

}  // namespace

double Scalar::at(const Vec3& point) const {
  const double value = varies() ? function(point) : constant;
  if (std::isfinite(value)) return value;
  throw InputError(place, "the value is " + number_text(value) + " at " + point_text(point),
                   "keep it finite on the whole grid, for example with 'condition ? a : b'");
}

std::optional<double> constant_of(const Distribution& distribution) {
  const auto* scalar = std::get_if<Scalar>(&distribution);
  if (scalar == nullptr || scalar->varies()) return std::nullopt;
  return scalar->constant;
}

Lattice Problem::lattice() const {
  Lattice result;
  for (int axis = 0; axis < 3; ++axis) {
    result.periodic[axis] = is_periodic(axis);
    result.count[axis] = grid.nodes[axis] - (is_periodic(axis) ? 1 : 0);
  }
  return result;
}

unsigned Problem::sides_of(Wall::Kind kind) const {
  unsigned sides = 0;
  for (int side = 0; side < side_count; ++side) {
    if (walls[side].kind == kind) sides |= side_bit(side);
  }
  return sides;
}

Box Problem::free_box() const {
  Box box = lattice().box();
  for (int axis = 0; axis < 3; ++axis) {
    if (walls[lower_side(axis)].kind == Wall::Kind::fixed) ++box.lo[axis];
    if (walls[upper_side(axis)].kind == Wall::Kind::fixed) --box.hi[axis];
  }
  return box;
}

bool Problem::is_uniform() const {
  return constant_of(permittivity) && materials.empty() && electrodes.empty();
}

bool Problem::is_screened() const {
  return screening_length < infinity ||
         std::ranges::any_of(materials, [](const Material& material) {
           return material.screening_length.value_or(infinity) < infinity;
         });
}

std::vector<std::string> Problem::conductor_names() const {
  std::vector<std::string> names;
  names.reserve(electrodes.size() + side_count);
  for (const Electrode& electrode : electrodes) names.push_back(electrode.name);
  for (int side = 0; side < side_count; ++side) {
    if (walls[side].kind == Wall::Kind::fixed) names.emplace_back(wall_names[side]);
  }
  return names;
}

std::optional<Vec3> Problem::inside(Vec3 point) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (is_periodic(axis)) point[axis] = grid.wrapped(axis, point[axis]);
    if (!grid.spans(axis, point[axis])) return std::nullopt;
  }
  return point;
}

Int3 Problem::seams_at(const Vec3& point) const {
  Int3 seams{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_periodic(axis)) continue;
    const double index = grid.index(axis, point[axis]);
    seams[axis] = static_cast<int>(index == 0 || index == grid.nodes[axis] - 1);
  }
  return seams;
}

Problem Problem::refined() const {
  Problem fine = *this;
  for (int axis = 0; axis < 3; ++axis) {
    fine.grid.nodes[axis] = 2 * grid.nodes[axis] - 1;
    fine.grid.spacing[axis] /= 2;
  }
  refine(fine.permittivity);
  for (Density& density : fine.densities) refine(density.value);
  return fine;
}

}  // namespace poisson3d
