#include "io/plot/plot.hpp"

#include <fmt/format.h>

#include "app/view.hpp"
#include "io/plot/canvas.hpp"
#include "io/report/warnings.hpp"
#include "io/result/draft.hpp"
#include "io/result/effective_file.hpp"
#include "io/result/shapes.hpp"
#include "io/result/study_file.hpp"
#include "io/result/tables.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::app {
namespace {

std::string draw_fields(const ViewOptions& options, const io::StoredFields& fields,
                        const io::Summary& summary, io::StoredShapes shapes) {
  if (!options.from) {
    const std::string which = options.slice.value_or(fields.first_slice());
    io::HeatMap map = io::HeatMap::of(fields, summary, which, channel_of(options, fields, which));
    map.shapes = std::move(shapes);
    map.framing = framing_of(options);
    map.logarithmic = options.logarithmic;
    return io::draw_heat_map(map);
  }
  const io::Line line = line_of(options, summary.grid);
  const io::Channel channel = channel_of(options, fields);
  return io::draw_line(
      line,
      io::column_of(line.points, [&](const Vec3& point) { return fields.at(point, channel); }),
      io::axis_label(fields.name_of_channel(channel), fields.unit_of(channel)),
      summary.units.length, options.logarithmic);
}

std::string draw_result(const ViewOptions& options, const io::hdf5::Group& root) {
  const io::Summary summary = io::read_summary(root);
  if (options.history) return io::draw_history(io::read_history(root), summary);
  const io::StoredFields fields(root, summary, options.unit_potential);
  return draw_fields(
      options, fields, summary,
      options.from ? io::StoredShapes() : io::StoredShapes::read(root, options.file));
}

/// The default slice holds the axis of the flux.
std::string draw_effective(ViewOptions options, const io::hdf5::Group& root) {
  refuse_results_options(options);
  const io::StoredTransport stored(root, options.axis);
  const Grid& grid = stored.summary.grid;
  if (!options.slice && stored.axis == 2 && grid.is_regular()) {
    const int middle = grid[1].nodes() / 2;
    options.slice = fmt::format("y={}", grid[1].coordinate(middle));
  }
  return draw_fields(options, stored.fields, stored.summary, {});
}

/// A result may have any name, so the file's first bytes decide, unless its name is a result's.
bool is_config(const std::filesystem::path& file) {
  const std::string ending = io::lower_case(file.extension().string());
  if (ending == ".h5" || ending == ".hdf" || ending == ".hdf5" || ending == ".nc") return false;
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored)
             ? !io::hdf5::is_hdf5(file)
             : ending == ".yaml" || ending == ".yml" || ending == ".json";
}

/// The one that --slice names, or else the config's first slice.
io::Plane plane_of(const ViewOptions& options, const io::Config& config) {
  const std::vector<io::SliceRequest>& slices = config.output.slices;
  for (const io::SliceRequest& slice : slices) {
    if (options.slice.value_or(slice.name) == slice.name)
      return {slice.name, slice.axis, slice.position, 0, 0, {}};
  }
  const Structure& structure = config.problem.structure;
  const auto [across, middle] = io::default_plane(structure.grid);
  const std::string which = options.slice.value_or(fmt::format("{}={}", across, middle));
  std::optional<io::Plane> plane = io::Plane::at(which);
  if (!plane) {
    throw InputError("--slice", "the config has no slice " + io::quote(which),
                     io::suggest(which, io::column_of(slices, &io::SliceRequest::name),
                                 "give a plane such as z=0.5, or one of its slices:"));
  }
  Vec3 point = Bounds::of(structure.grid).lo;
  point[plane->axis] = plane->position;
  const std::optional<Vec3> inside = structure.inside(point);
  if (!inside)
    throw InputError("--slice", which + " is outside the grid",
                     extent_text(structure.grid, plane->axis));
  plane->position = (*inside)[plane->axis];
  return *plane;
}

void plot_config(const ViewOptions& options) {
  if (options.from || options.history || !options.unit_potential.empty() ||
      (!options.quantity.empty() &&
       io::Channel::named(options.quantity).quantity != Quantity::permittivity))
    throw InputError(options.file, "this is a config, whose picture shows its geometry on a plane",
                     "for fields, line cuts and the history, run it and plot its result");
  refuse_axis(options);
  const io::Framing framing = framing_of(options);
  const io::Config config = io::load_config(options.file, options.settings);
  std::vector<std::string> warnings;
  io::add_warnings(warnings, config.warnings);
  io::require_writable(options.picture, config.inputs, "-o");
  io::HeatMap map = io::HeatMap::of(config, plane_of(options, config), framing);
  map.logarithmic = options.logarithmic;
  io::write_text_file(options.picture, io::draw_heat_map(map));
}

}  // namespace

int plot(const ViewOptions& options) {
  if (!io::lower_case(options.picture).ends_with(".svg")) {
    throw InputError("-o", "a picture is written as SVG, so its name must end in .svg",
                     "for a PNG, convert it with rsvg-convert");
  }
  if (is_config(options.file)) {
    plot_config(options);
    return exit_code::done;
  }
  if (!options.settings.empty())
    throw InputError("--set", "this changes a config, and the file is none", "drop it");
  const auto write = [&](const std::function<std::string()>& draw) {
    io::require_writable(options.picture, {options.file}, "-o");
    io::write_text_file(options.picture, draw());
  };
  const auto show = [&](const io::hdf5::Group& root, bool is_study) {
    refuse_axis(options);
    if (is_study && (options.slice || options.from || options.history))
      throw InputError(options.file, "this is a study, which holds no fields and no history");
    if (is_study && (options.window || options.range || options.aspect))
      throw InputError(options.file,
                       "this is a study, and --window, --range and --aspect are for a heat map",
                       "drop them");
    if (is_study) refuse_unheeded(options, "a study", {.quantity = true});
    if (options.history) refuse_unheeded(options, "--history", {});
    write([&] {
      return is_study ? io::draw_study(io::read_study(root), options.quantity)
                      : draw_result(options, root);
    });
  };
  io::with_stored_file(options.file, show, [&](const io::hdf5::Group& root) {
    write([&] { return draw_effective(options, root); });
  });
  return exit_code::done;
}

}  // namespace poisson3d::app
