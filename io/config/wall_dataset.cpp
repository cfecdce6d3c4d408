#include <fmt/format.h>

#include "io/config/datasets.hpp"
#include "io/config/readers.hpp"

namespace poisson3d::io {
namespace {

double at_nodes(const Grid& grid, const std::vector<double>& values, const Vec3& point) {
  double sum = 0;
  grid.for_each_corner(
      point, [&](Int3 at, double weight) { sum += weight * values[grid.box().linear_index(at)]; });
  return sum;
}

/// On the border between cells, it is their mean.
double in_cells(const Grid& grid, const std::vector<double>& values, const Vec3& point) {
  const Box all = Box::of(grid.cell_counts());
  Box around;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [below, fraction] = grid[axis].locate(point[axis]);
    around = around.with(axis, fraction == 0 ? below - 1 : below, below + 1);
  }
  around = around.intersection(all);
  double sum = 0;
  for_each_node(around, [&](Int3 cell) { sum += values[all.linear_index(cell)]; });
  return sum / static_cast<double>(around.size());
}

}  // namespace

Scalar read_wall_dataset(const Value& value, const Grid& grid, int axis) {
  Grid wall = grid;
  wall.axes.at(axis) = Axis::flat(1, 0);
  const Dataset data = read_array_on(dataset_section(value), wall, {.lies_on_a_wall = true});
  const Box all = Box::of(data.counts());
  const auto values = std::make_shared<std::vector<double>>(static_cast<std::size_t>(all.size()));
  data.read(all, *values);
  const auto bad = std::ranges::find_if(*values, [](double x) { return !std::isfinite(x); });
  if (bad != values->end()) {
    const Int3 at = all.node(bad - values->begin());
    const auto [fast, slow] = axes_across(axis);
    value.fail(fmt::format("{} is {} at index ({}, {}){}", value.label(), number_text(*bad),
                           at[slow], at[fast], data.note_on_missing),
               "replace the dataset's missing values with numbers");
  }
  const auto interpolate = data.centering == Dataset::Centering::cells ? in_cells : at_nodes;
  return {0,
          [own = data.grid, values, interpolate](const Vec3& point) {
            return interpolate(own, *values, Bounds::of(own).nearest_to(point));
          },
          value.place()};
}

}  // namespace poisson3d::io
