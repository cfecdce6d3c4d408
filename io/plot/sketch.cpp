#include "io/plot/sketch.hpp"

#include <fmt/format.h>

#include "solver/sampling/medium.hpp"

namespace poisson3d::io {
namespace {

constexpr int samples_on_a_side = 561;
constexpr std::size_t most_marks = 200;
/// In pixels.
constexpr double least_line_gap = 1.5, label_height = 14, letter_width = 7;

/// NaN in an electrode.
std::vector<double> sample_permittivity(const Structure& structure, const Grid& pixels, int axis) {
  const Scene scene(structure);
  const int below = scene.grid[axis].locate(pixels[axis].start()).below;
  const Medium medium(scene, scene.window.with(axis, below, below + 1));
  std::vector<double> values(static_cast<std::size_t>(pixels.box().size()));
  parallel_for_each_node(pixels.box(), [&](Int3 at, Index i) {
    const Vec3 point = Bounds::of(structure.grid).nearest_to(pixels.position(at));
    values[i] = scene.electrode_containing(point) != no_electrode
                    ? not_a_number
                    : medium.at_point(medium.layers_at(point), point);
  });
  return values;
}

Sketch sketch_of(const Config& config, const Plane& plane) {
  const Structure& structure = config.problem.structure;
  Sketch sketch{structure.grid};
  // A label is "material 'oxide'" where there is a name, and else a position in a list.
  const auto add_name = [&](const ShapePtr& shape, const std::string& label) {
    if (const std::size_t first = label.find('\''); first != std::string::npos)
      sketch.names[shape.get()] = label.substr(first + 1, label.size() - first - 2);
  };
  const auto add_mark = [&](const Vec3& at, const std::string& name) {
    const Axis& across = structure.grid[plane.axis];
    if (sketch.marks.size() < most_marks &&
        std::fabs(across.index(at[plane.axis]) - across.index(plane.position)) <= 0.5)
      sketch.marks.push_back({at, name});
  };
  for (const Electrode& electrode : structure.electrodes)
    sketch.names[electrode.shape.get()] = electrode.name;
  for (const Material& material : structure.materials) add_name(material.shape, material.label);
  for (const NamedProbe& probe : config.output.probes) add_mark(probe.at, probe.name);
  for (const auto& space_charge : config.problem.sources.space_charges) {
    for (const Density& density : space_charge->densities) {
      if (density.shape) add_name(sketch.sources.emplace_back(density.shape), density.label);
    }
    for (const Charges& list : space_charge->charges) {
      for (const PointCharge& point : list.points) add_mark(point.at, {});
    }
  }
  return sketch;
}

}  // namespace

HeatMap HeatMap::of(const Config& config, Plane plane, const Framing& framing) {
  const Structure& structure = config.problem.structure;
  const Bounds shown = framing.shown_of(structure.grid, plane.axis);
  HeatMap map{std::move(plane),
              {},
              StoredShapes::of(structure),
              structure.grid,
              name_of(Quantity::permittivity),
              "1",
              config.length_unit};
  map.framing = {{}, framing.range, framing.aspect};
  map.sketch = sketch_of(config, map.plane);
  for (const int axis : axes_across(map.plane.axis)) {
    map.grid.axes[axis] =
        Axis::even(samples_on_a_side, shown.width(axis) / (samples_on_a_side - 1), shown.lo[axis]);
    if (structure.grid[axis].is_flat()) map.shapes = {}, map.sketch->sources.clear();
  }
  Grid pixels = map.grid;
  pixels.axes[map.plane.axis] = Axis::flat(1, map.plane.position);
  map.plane.columns = map.plane.rows = samples_on_a_side;
  map.plane.values = sample_permittivity(structure, pixels, map.plane.axis);
  return map;
}

void draw_grid_lines(Canvas& canvas, const Panel& panel, const HeatMap& map) {
  std::string path;
  for (int turn = 0; turn < 2; ++turn) {
    const int axis = axes_across(map.plane.axis).at(turn);
    const Axis& lines = map.sketch.value().grid[axis];
    const Axis& shown = map.grid[axis];
    const double least_gap =
        least_line_gap * shown.length() / (turn == 0 ? panel.width : panel.height);
    for (double node = std::ceil(lines.index(shown.start()));
         node <= lines.cells() && !lines.is_flat();) {
      const double way = (lines.coordinate(node) - shown.start()) / shown.length();
      if (way > 1) break;
      path += turn == 0
                  ? fmt::format("M{:.1f} {:.1f}V{:.1f}", panel.x(way), panel.top, panel.bottom())
                  : fmt::format("M{:.1f} {:.1f}H{:.1f}", panel.left, panel.y(way), panel.right());
      node = larger(node + 1, std::ceil(lines.index(lines.coordinate(node) + least_gap)));
    }
  }
  canvas.path(path, R"(class="grid" stroke="#999" stroke-width="0.5" opacity="0.7")");
}

// A label that would cover another moves up or down a line, or else is left out.
void draw_labels(Canvas& canvas, const Panel& panel, const HeatMap& map,
                 std::vector<Sketch::Mark> labels) {
  const auto [fast, slow] = axes_across(map.plane.axis);
  for (const auto& [at, name] : map.sketch.value().marks) {
    if (!map.grid[fast].spans(at[fast]) || !map.grid[slow].spans(at[slow])) continue;
    const double x = panel.x((at[fast] - map.grid[fast].start()) / map.grid[fast].length());
    const double y = panel.y((at[slow] - map.grid[slow].start()) / map.grid[slow].length());
    canvas.dot(x, y, name.empty() ? "#ff7a00" : "#e03030");
    if (!name.empty()) labels.push_back({{x, y - label_height, 0}, name});
  }
  std::vector<Bounds> taken;
  std::ranges::reverse(labels);  // The electrodes' names matter more than the media's.
  for (const auto& [at, name] : labels) {
    const Vec3 half{letter_width * static_cast<double>(name.size()) / 2, label_height / 2 - 0.1, 0};
    const Bounds room =
        Bounds{{panel.left, panel.top, 0}, {panel.right(), panel.bottom(), 0}}.grown(half, -1);
    for (const double lines : {0, -1, 1}) {
      const Vec3 place = room.nearest_to({at[0], at[1] + lines * label_height, 0});
      const Bounds box = Bounds::at(place).grown(half);
      if (std::ranges::any_of(taken, [&](const Bounds& other) { return other.meets(box); }))
        continue;
      canvas.label(place[0], place[1] + 4, name);
      taken.push_back(box);
      break;
    }
  }
}

}  // namespace poisson3d::io
