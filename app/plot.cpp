#include "io/plot/plot.hpp"

#include <fmt/format.h>

#include "app/view.hpp"
#include "io/plot/canvas.hpp"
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
                        const io::Summary& summary, std::vector<ShapePtr> electrodes) {
  if (!options.from) {
    const std::string which = options.slice.value_or(fields.first_slice());
    io::HeatMap map = io::HeatMap::of(fields, summary, which, channel_of(options, fields, which));
    map.electrodes = std::move(electrodes);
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
      options.from ? std::vector<ShapePtr>() : io::read_electrode_shapes(root, options.file));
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

}  // namespace

int plot(const ViewOptions& options) {
  if (!io::lower_case(options.picture).ends_with(".svg")) {
    throw InputError("-o", "a picture is written as SVG, so its name must end in .svg",
                     "for a PNG, convert it with rsvg-convert");
  }
  const auto write = [&](const std::function<std::string()>& draw) {
    io::require_writable(options.picture, {options.file}, "-o");
    io::write_text_file(options.picture, draw());
  };
  const auto show = [&](const io::hdf5::Group& root, bool is_study) {
    refuse_axis(options);
    if (is_study && (options.slice || options.from || options.history))
      throw InputError(options.file, "this is a study, which holds no fields and no history");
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
