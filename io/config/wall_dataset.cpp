#include <fmt/format.h>

#include "io/config/datasets.hpp"
#include "io/config/readers.hpp"

namespace poisson3d::io {
namespace {

struct Weight {
  int index;
  double weight;
};

/// Of a dataset's values along one axis, for a stretch around a place. Values that are finer than
/// the stretch, or stand for cells, are averaged over it, and the others are interpolated.
std::vector<Weight> weights_along(const Axis& own, bool is_on_cells, double place,
                                  Interval around) {
  if (own.is_flat()) return {{0, 1}};
  const auto [below, fraction] = own.locate(std::clamp(place, own.start(), own.end()));
  const double width = around.hi - around.lo;
  if (!is_on_cells && width <= 1.01 * own.step_at(place))
    return {{below, 1 - fraction}, {smaller(below + 1, own.cells()), fraction}};
  // On the border between cells, a mere point has their mean.
  if (width == 0) around = {place - own.tolerance(), place + own.tolerance()};
  const int count = is_on_cells ? own.cells() : own.nodes();
  const auto border = [&](int i) { return is_on_cells ? own.coordinate(i) : own.face(i - 1); };
  std::vector<Weight> weights;
  double total = 0;
  for (int i = larger(own.locate(larger(around.lo, own.start())).below - 1, 0);
       i < count && border(i) < around.hi; ++i) {
    const double overlap = smaller(border(i + 1), around.hi) - larger(border(i), around.lo);
    if (overlap > 0) total += weights.emplace_back(Weight{i, overlap}).weight;
  }
  for (Weight& entry : weights) entry.weight /= total;
  return weights;
}

struct WallValues {
  Grid grid;
  Box all;
  bool is_on_cells;
  std::vector<double> values;

  double around(const Vec3& point, const Bounds& region) const {
    std::array<std::vector<Weight>, 3> weights;
    for (int axis = 0; axis < 3; ++axis)
      weights.at(axis) =
          weights_along(grid[axis], is_on_cells, point[axis], {region.lo[axis], region.hi[axis]});
    double sum = 0;
    for (const Weight& z : weights[2]) {
      for (const Weight& y : weights[1]) {
        for (const Weight& x : weights[0])
          sum += x.weight * y.weight * z.weight *
                 values[all.linear_index({x.index, y.index, z.index})];
      }
    }
    return sum;
  }
};

}  // namespace

Scalar read_wall_dataset(const Value& value, const Grid& grid, int axis) {
  Grid wall = grid;
  wall.axes.at(axis) = Axis::flat(1, 0);
  const Dataset data = read_array_on(dataset_section(value), wall, {.lies_on_a_wall = true});
  const Box all = Box::of(data.counts());
  std::vector<double> values(static_cast<std::size_t>(all.size()));
  data.read(all, values);
  const auto bad = std::ranges::find_if(values, [](double x) { return !std::isfinite(x); });
  if (bad != values.end()) {
    const Int3 at = all.node(bad - values.begin());
    const auto [fast, slow] = axes_across(axis);
    value.fail(fmt::format("{} is {} at index ({}, {}){}", value.label(), number_text(*bad),
                           at[slow], at[fast], data.note_on_missing),
               "replace the dataset's missing values with numbers");
  }
  const auto held = std::make_shared<const WallValues>(
      WallValues{data.grid, all, data.centering == Dataset::Centering::cells, std::move(values)});
  const auto at_point = [held](const Vec3& point) {
    const Vec3 nearest = Bounds::of(held->grid).nearest_to(point);
    return held->around(nearest, Bounds::at(nearest));
  };
  const auto for_node = [held](const Grid& solved, Int3 node) {
    Bounds cell;
    for (int a = 0; a < 3; ++a) {
      cell.lo[a] = solved[a].face(node[a] - 1);
      cell.hi[a] = solved[a].face(node[a]);
    }
    const Bounds seen = Bounds::of(held->grid);
    return held->around(seen.nearest_to(solved.position(node)),
                        {seen.nearest_to(cell.lo), seen.nearest_to(cell.hi)});
  };
  return {0, at_point, value.place(), nullptr, for_node};
}

}  // namespace poisson3d::io
