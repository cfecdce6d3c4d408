#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/plot/colours.hpp"
#include "io/plot/contours.hpp"
#include "io/plot/outlines.hpp"
#include "io/plot/plot.hpp"
#include "io/plot/sketch.hpp"

namespace poisson3d::io {
namespace {

constexpr double longer_side = 560;
constexpr std::size_t most_pixels = 1025;
constexpr std::size_t most_contour_nodes = 281;
/// With the largest image, this keeps the file under 2 MB.
constexpr std::size_t most_path_bytes = 250'000;

std::uint8_t shade(double position) {
  return static_cast<std::uint8_t>(position > 0 ? std::min(shades * position, shades - 1.0) : 0);
}

/// Each node colours its own cell, so the image reaches half a cell past the panel.
void draw_cells(Canvas& canvas, const Panel& panel, const Plane& plane, const Scale& scale) {
  std::vector<std::uint8_t> pixels;
  for (std::size_t row = plane.rows; row-- > 0;) {
    for (const double value : std::span(plane.values).subspan(row * plane.columns, plane.columns))
      pixels.push_back(std::isnan(value) ? no_value_colour : shade(scale.position(value)));
  }
  const double dx = panel.width / static_cast<double>(plane.columns - 1);
  const double dy = panel.height / static_cast<double>(plane.rows - 1);
  canvas.image({panel.left - dx / 2, panel.top - dy / 2, panel.width + dx, panel.height + dy},
               colour_image(pixels, plane.columns, scale.is_signed()));
}

void draw_equipotentials(Canvas& canvas, const Panel& panel, const Plane& potential,
                         bool logarithmic, bool on_light) {
  double least = infinity;
  double most = -infinity;
  for (const double value : potential.values) {
    least = std::fmin(least, value);
    most = std::fmax(most, value);
  }
  if (least > most || most - least <= 1e-6 * std::max(-least, most)) return;
  const Plane plane = thinned(potential, most_contour_nodes);
  const double margin = 1e-6 * (most - least);
  std::string paths;
  for (const Scale::Tick& tick : Scale::for_colours(potential.values, logarithmic).ticks(14)) {
    if (tick.value <= least + margin || tick.value >= most - margin) continue;
    // A level is raised by a hair, so that rounding draws no maze where the potential is level.
    const std::string path =
        contour_path(plane, tick.value + (tick.value == 0 ? margin : 1e-6 * tick.value), panel);
    if (paths.size() + path.size() <= most_path_bytes) paths += path;
  }
  canvas.path(paths, on_light ? R"(stroke="#333" stroke-width="0.7" opacity="0.7")"
                              : R"(stroke="white" stroke-width="0.8" opacity="0.7")");
}

void draw_outlines(Canvas& canvas, const Panel& panel, const HeatMap& map) {
  std::vector<Sketch::Mark> labels;
  const auto draw = [&](const std::vector<ShapePtr>& shapes, const std::string& style) {
    std::string path;
    for (const ShapePtr& shape : shapes) {
      if (!shape->bounds().grown(Frame::of(map.grid).tolerance).meets(Frame::of(map.grid).bounds))
        continue;
      const Outline outline(*shape, map.grid, map.plane.axis, map.plane.position, panel);
      outline.add_to(path, most_path_bytes / 2);
      if (map.sketch && outline.label_place && map.sketch->names.contains(shape.get()))
        labels.push_back({*outline.label_place, map.sketch->names.at(shape.get())});
    }
    canvas.path(path, style);
  };
  draw(map.shapes.materials, R"(class="dielectrics" stroke="#e8409c" stroke-width="1.6")");
  if (map.sketch)
    draw(map.sketch->sources,
         R"(class="sources" stroke="#ff7a00" stroke-width="1.6" stroke-dasharray="5 5")");
  draw(map.shapes.electrodes, R"(class="conductors" stroke="black" stroke-width="2.6")");
  if (map.sketch) draw_labels(canvas, panel, map, labels);
}

void draw_colour_bar(Canvas& canvas, const Panel& bar, const Scale& scale,
                     const std::string& label) {
  std::vector<std::uint8_t> pixels(shades);
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = static_cast<std::uint8_t>(shades - 1 - i);
  canvas.image(bar, colour_image(pixels, 1, scale.is_signed()));
  canvas.frame(bar);
  canvas.vertical_axis(bar, scale, label, false, true);
}

/// The same picture from evenly spaced values within its window, since pixels are. A flat axis in
/// its plane is drawn over its size.
HeatMap evenly_spaced(HeatMap map) {
  const Grid stored = map.grid;
  const Bounds shown = map.framing.shown_of(stored, map.plane.axis);
  const bool is_whole = std::exchange(map.framing.window, {}).empty();
  const auto [fast, slow] = axes_across(map.plane.axis);
  for (const int axis : {fast, slow}) {
    const Axis& along = stored[axis];
    const int nodes = along.is_flat()               ? 2
                      : along.is_even() && is_whole ? along.nodes()
                                                    : 2 * static_cast<int>(most_contour_nodes) - 1;
    map.grid.axes[axis] = Axis::even(nodes, shown.width(axis) / (nodes - 1), shown.lo[axis]);
    if (along.is_flat()) map.shapes = {};
  }
  const auto resample = [&, columns = fast, rows = slow](Plane& plane, bool is_stepped) {
    Grid target = map.grid;
    Grid source = stored;
    source.axes[plane.axis] = target.axes[plane.axis] = Axis::flat(1, 0);
    std::vector<double> values;
    for_each_node(target.box(), [&](Int3 at) {
      Vec3 point = Bounds::of(source).nearest_to(target.position(at));
      for (int axis = 0; axis < 3 && is_stepped; ++axis)
        point[axis] = source[axis].coordinate(std::round(source[axis].index(point[axis])));
      double& sum = values.emplace_back();
      source.for_each_corner(point, [&](Int3 node, double weight) {
        sum += weight * plane.values[source.box().linear_index(node)];
      });
    });
    plane.columns = static_cast<std::size_t>(target[columns].nodes());
    plane.rows = static_cast<std::size_t>(target[rows].nodes());
    plane.values = std::move(values);
  };
  resample(map.plane, map.quantity == name_of(Quantity::conductor) ||
                          map.quantity == name_of(Quantity::permittivity));
  if (map.potential) resample(*map.potential, false);
  return map;
}

}  // namespace

Bounds Framing::shown_of(const Grid& grid, int axis) const {
  Bounds shown = Bounds::of(grid);
  for (int i = 0; i < 2; ++i) {
    const int along = axes_across(axis).at(i);
    if (grid[along].is_flat()) shown.hi[along] += grid[along].length();
    if (window.empty()) continue;
    const Interval wanted = window.at(window.size() == 3 ? along : i);
    shown.lo[along] = larger(shown.lo[along], wanted.lo);
    shown.hi[along] = smaller(shown.hi[along], wanted.hi);
    if (shown.width(along) > 1e-9 * larger(std::fabs(shown.lo[along]), std::fabs(shown.hi[along])))
      continue;
    throw InputError("--window",
                     fmt::format("it shows nothing of the grid along {}, from {} to {}",
                                 axis_names.at(along), wanted.lo, wanted.hi),
                     extent_text(grid, along));
  }
  return shown;
}

HeatMap HeatMap::of(const StoredFields& fields, const Summary& summary, const std::string& which,
                    Channel channel) {
  HeatMap map{fields.plane(which, channel),
              {},
              {},
              summary.grid,
              fields.name_of_channel(channel),
              fields.unit_of(channel),
              summary.units.length};
  if (fields.has(which, Quantity::potential)) map.potential = fields.plane(which, {});
  return map;
}

std::string draw_heat_map(const HeatMap& map) {
  const Plane& plane = map.plane;
  const auto [fast, slow] = axes_across(plane.axis);
  const auto is_drawable = [&](int axis) {
    return map.grid[axis].is_even() && !map.grid[axis].is_flat();
  };
  if (!is_drawable(fast) || !is_drawable(slow) || !map.framing.window.empty())
    return draw_heat_map(evenly_spaced(map));
  const Bounds bounds = Bounds::of(map.grid);
  const double steepness =
      map.framing.aspect ? *map.framing.aspect * bounds.width(slow) / bounds.width(fast) : 0.75;
  // No side is too thin to see.
  const double width = std::max(longer_side / std::max(steepness, 1.0), 4.0);
  const double height = std::max(longer_side * std::min(steepness, 1.0), 4.0);
  const Panel room{100, 48, std::max(width, 200.0), std::max(height, 240.0)};
  const Panel panel{room.x(0.5) - width / 2, room.y(0.5) - height / 2, width, height};
  const std::string where = fmt::format("{} = {:g}{}", axis_names.at(plane.axis), plane.position,
                                        map.length_unit == "1" ? "" : " " + map.length_unit);
  Canvas canvas(room.right() + 150, room.bottom() + 58,
                fmt::format("{} at {}{}", map.sketch ? "geometry" : map.quantity, where,
                            plane.name.empty() ? "" : " (" + plane.name + ")"));

  const Scale scale =
      map.framing.range ? Scale::over(map.framing.range->lo, map.framing.range->hi, map.logarithmic)
                        : Scale::for_colours(plane.values, map.logarithmic);
  canvas.begin_clip(panel);
  draw_cells(canvas, panel, thinned(plane, most_pixels), scale);
  if (map.potential)
    draw_equipotentials(canvas, panel, *map.potential,
                        map.logarithmic && map.quantity == "potential", scale.is_signed());
  if (map.sketch) draw_grid_lines(canvas, panel, map);
  canvas.end_clip();
  // A sheet on a wall shows half outside the frame.
  canvas.begin_clip({panel.left - 2, panel.top - 2, panel.width + 4, panel.height + 4});
  draw_outlines(canvas, panel, map);
  canvas.end_clip();
  canvas.frame(panel);
  const auto span = [&](int axis) {
    return Scale::covering(std::array{bounds.lo[axis], bounds.hi[axis]}, false);
  };
  canvas.horizontal_axis(panel, span(fast), axis_label(axis_names.at(fast), map.length_unit),
                         false);
  canvas.vertical_axis(panel, span(slow), axis_label(axis_names.at(slow), map.length_unit), false);
  draw_colour_bar(canvas, {room.right() + 24, room.top, 18, room.height}, scale,
                  axis_label(map.quantity, map.unit));
  return canvas.finish();
}

}  // namespace poisson3d::io
