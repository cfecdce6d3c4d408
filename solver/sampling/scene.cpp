#include "solver/sampling/scene.hpp"

#include <algorithm>

#include "solver/geometry/shapes.hpp"
#include "solver/model/padding.hpp"

namespace poisson3d {
namespace {

template <class Entry>
ShapeList shapes_of(const std::vector<Entry>& entries) {
  std::vector<ShapePtr> shapes(entries.size());
  std::ranges::transform(entries, shapes.begin(), &Entry::shape);
  return ShapeList(std::move(shapes));
}

std::optional<Vec3> search_both(const Grid& grid, const Shape& first, const Shape& second,
                                const Bounds& region, int& budget) {
  const Cover cover = std::min(first.covers(region), second.covers(region));
  if (cover == Cover::none || --budget < 0) return std::nullopt;
  Vec3 cells{};
  for (int axis = 0; axis < 3; ++axis)
    cells[axis] = grid[axis].index(region.hi[axis]) - grid[axis].index(region.lo[axis]);
  if (std::ranges::min(cells) <= snap_distance) return std::nullopt;
  if (cover == Cover::all) return region.lo;
  const auto axis = static_cast<int>(std::ranges::max_element(cells) - cells.begin());
  if (cells[axis] < 1.0 / 128) return std::nullopt;
  Bounds lower = region;
  Bounds upper = region;
  lower.hi[axis] = upper.lo[axis] = region.centre()[axis];
  const std::optional<Vec3> found = search_both(grid, first, second, lower, budget);
  return found ? found : search_both(grid, first, second, upper, budget);
}

double mirrored_coordinate(const Axis& along, int node) {
  const int wall = std::clamp(node, 0, along.cells());
  if (wall == node) return along.coordinate(node);
  return 2 * along.coordinate(wall) - mirrored_coordinate(along, 2 * wall - node);
}

unsigned flat_sides(const Grid& grid) {
  unsigned sides = 0;
  for (int axis = 0; axis < 3; ++axis) sides |= grid[axis].is_flat() ? axis_bits(axis) : 0;
  return sides;
}

/// Across the flat axes, and beyond some `more` sides.
Continuation continuation(const Grid& stated, const Grid& solved, unsigned more = 0) {
  return {stated, flat_sides(stated) | more,
          Bounds::of(solved).grown(solved.each(&Axis::largest_step))};
}

Scalar continued(Scalar value, const Continuation& onward) {
  if (!value.varies() || onward.sides == 0) return value;
  value.function = [own = value.function, core = onward.core()](const Vec3& point) {
    return own(core.nearest_to(point));
  };
  if (value.formula) {
    value.formula = std::make_shared<const Formula>(
        Formula{value.formula->instructions, onward.core().lo, onward.core().hi});
  }
  return value;
}

Distribution continued(const Distribution& value, const Continuation& onward,
                       const std::function<Dataset(const Dataset&)>& resample) {
  if (const auto* data = std::get_if<Dataset>(&value)) return resample(*data);
  return continued(std::get<Scalar>(value), onward);
}

/// The part of a shape that lies on the near side of the `free_space` walls.
ShapePtr clipped(const ShapePtr& shape, const Structure& stated, Bounds box) {
  bool is_cut = false;
  for (int side = 0; side < side_count; ++side) {
    if (stated.walls[side].kind != Wall::Kind::free_space) continue;
    const int axis = axis_of(side);
    if (is_upper(side)) {
      box.hi[axis] = stated.grid[axis].end();
      is_cut = is_cut || shape->bounds().hi[axis] > box.hi[axis];
    } else {
      box.lo[axis] = stated.grid[axis].start();
      is_cut = is_cut || shape->bounds().lo[axis] < box.lo[axis];
    }
  }
  if (!is_cut) return shape;
  return make_intersection({"intersection", {}, {shape, box_of(box)}});
}

Structure solved_structure(const Structure& stated) {
  Structure solved = with_solved_grid(stated);
  const Continuation across = continuation(stated.grid, solved.grid);
  const Continuation onward =
      continuation(stated.grid, solved.grid, stated.sides_of(Wall::Kind::free_space));
  solved.permittivity = continued(stated.permittivity, onward,
                                  [&](const Dataset& data) { return data.resampled(solved.grid); });
  const auto continue_each = [&](AxisPermittivities& values) {
    if (!values) return;
    for (Scalar& value : *values) value = continued(value, onward);
  };
  continue_each(solved.along_axes);
  for (Material& material : solved.materials) {
    continue_each(material.along_axes);
    material.shape = onward.of(material.shape);
    if (material.permittivity) material.permittivity = continued(*material.permittivity, onward);
  }
  for (Electrode& electrode : solved.electrodes)
    electrode.shape = clipped(across.of(electrode.shape), stated, across.reach);
  return solved;
}

}  // namespace

Scene::Scene(const Structure& structure)
    : Structure(solved_structure(structure)),
      stated(structure),
      window(stated.grid.box().moved(grid.stated_box().lo)),
      lattice(distinct_nodes()),
      frame(Frame::of(grid)),
      material_shapes(shapes_of(materials)),
      electrode_shapes(shapes_of(electrodes)) {
  if (!is_anisotropic()) return;
  std::vector<Scene> copies(3, *this);
  for (int axis = 0; axis < 3; ++axis) {
    copies[axis].take_permittivities_along(axis);
    copies[axis].stated.take_permittivities_along(axis);
  }
  axis_scenes = std::move(copies);
}

double Scene::whole_volume() const {
  if (grid.has_like_cells()) return lattice.cells();
  double total = 1;
  for (int axis = 0; axis < 3; ++axis) {
    double length = 0;
    for (int node = 0; node < lattice.count[axis]; ++node) length += width(axis, node);
    total *= length;
  }
  return total;
}

double Scene::width_beyond_face(Int3 at, int side, double way) const {
  const int axis = axis_of(side);
  const Axis& along = grid[axis];
  const int node =
      at[axis] == 0 && lattice.periodic[axis] && !is_upper(side) ? along.cells() : at[axis];
  return along.width_towards(node, is_upper(side), way) -
         along.width_towards(node, is_upper(side), 0.5);
}

Density Scene::on_grid(Density density) const {
  const Continuation across = continuation(stated.grid, grid);
  density.value = continued(density.value, across,
                            [&](const Dataset& data) { return data.resampled_as_density(grid); });
  density.shape = across.of(density.shape);
  return density;
}

Vec3 Scene::position_beyond(Int3 at) const {
  Vec3 point{};
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    point[axis] =
        lattice.periodic[axis] ? along.coordinate(at[axis]) : mirrored_coordinate(along, at[axis]);
  }
  return point;
}

Int3 Scene::folded(Int3 at) const {
  for (int axis = 0; axis < 3; ++axis) {
    const int count = lattice.count[axis];
    if (at[axis] >= 0 && at[axis] < count) continue;
    const int period = lattice.periodic[axis] ? count : 2 * (count - 1);
    at[axis] = (at[axis] % period + period) % period;
    if (at[axis] >= count) at[axis] = period - at[axis];
  }
  return at;
}

Vec3 Scene::folded(Vec3 point) const {
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    const double wall = std::clamp(point[axis], along.start(), along.end());
    if (wall == point[axis]) continue;
    point[axis] = lattice.periodic[axis] ? along.wrapped(point[axis]) : 2 * wall - point[axis];
  }
  return point;
}

Int3 Scene::seams_at(const Vec3& point) const {
  Int3 seams{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_periodic(axis)) continue;
    const double index = grid[axis].index(point[axis]);
    seams[axis] = static_cast<int>(index == 0 || index == grid[axis].cells());
  }
  return seams;
}

int Scene::last_containing(const ShapeList& shapes, const Vec3& point) const {
  int last = -1;
  for_each_image(point, [&](const Vec3& image) {
    shapes.for_each_meeting(Bounds::at(image).grown(frame.tolerance, sheet_reach), [&](int i) {
      if (i > last && shapes[i].contains(frame, image)) last = i;
    });
  });
  return last;
}

Bounds region_around(const Grid& grid, const Box& box, double below, double above) {
  Bounds region;
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    const int last = box.hi[axis] - 1;
    region.lo[axis] = below == 0.5 ? along.face(box.lo[axis] - 1)
                                   : along.coordinate(larger(box.lo[axis] - below, 0.0));
    region.hi[axis] = above == 0.5 ? along.face(last)
                                   : along.coordinate(smaller<double>(last + above, along.cells()));
  }
  return region;
}

std::optional<Vec3> common_point(const Grid& grid, const Shape& first, const Shape& second) {
  const Bounds region = first.bounds().intersection(second.bounds()).intersection(Bounds::of(grid));
  int budget = 20'000;
  return search_both(grid, first, second, region, budget);
}

}  // namespace poisson3d
