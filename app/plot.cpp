#include "io/plot/plot.hpp"

#include "app/view.hpp"
#include "io/plot/canvas.hpp"
#include "io/result/draft.hpp"
#include "io/result/shapes.hpp"
#include "io/result/study_file.hpp"
#include "io/result/tables.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::app {
namespace {

std::string draw_result(const ViewOptions& options, const io::hdf5::Group& root) {
  const io::Summary summary = io::read_summary(root);
  if (options.history) return io::draw_history(io::read_history(root), summary);
  const io::StoredFields fields(root, summary, options.unit_potential);
  if (!options.from) {
    const std::string which = options.slice.value_or(fields.first_slice());
    io::HeatMap map = io::HeatMap::of(fields, summary, which, channel_of(options, fields, which));
    map.electrodes = io::read_electrode_shapes(root, options.file);
    map.logarithmic = options.logarithmic;
    return io::draw_heat_map(map);
  }
  const io::Line line = line_of(options, summary.grid);
  const io::Channel channel = channel_of(options, fields);
  return io::draw_line(
      line,
      io::column_of(line.points, [&](const Vec3& point) { return fields.at(point, channel); }),
      io::axis_label(channel.name(), fields.unit_of(channel)), summary.units.length,
      options.logarithmic);
}

}  // namespace

int plot(const ViewOptions& options) {
  if (!io::lower_case(options.picture).ends_with(".svg")) {
    throw InputError("-o", "a picture is written as SVG, so its name must end in .svg",
                     "for a PNG, convert it with rsvg-convert");
  }
  io::with_stored_file(options.file, [&](const io::hdf5::Group& root, bool is_study) {
    if (is_study && (options.slice || options.from || options.history))
      throw InputError(options.file, "this is a study, which holds no fields and no history");
    if (is_study) refuse_unheeded(options, "a study", {.quantity = true});
    if (options.history) refuse_unheeded(options, "--history", {});
    io::require_writable(options.picture, {options.file}, "-o");
    io::write_text_file(options.picture,
                        is_study ? io::draw_study(io::read_study(root), options.quantity)
                                 : draw_result(options, root));
  });
  return exit_code::done;
}

}  // namespace poisson3d::app
