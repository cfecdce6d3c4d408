#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/view.hpp"
#include "io/report/console.hpp"
#include "io/report/effective.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"
#include "io/result/effective_file.hpp"
#include "io/result/study_file.hpp"
#include "io/result/tables.hpp"

namespace poisson3d::app {
namespace {

/// The quantity that was asked for, or else each that is stored, with the field's components.
std::vector<io::Channel> channels_of(const ViewOptions& options, const io::StoredFields& fields) {
  if (!options.quantity.empty() || fields.volumes().empty()) return {channel_of(options, fields)};
  std::vector<io::Channel> channels;
  for (const Quantity quantity : fields.volumes())
    std::ranges::copy(io::Channel::parts_of(quantity), std::back_inserter(channels));
  return channels;
}

std::string point_report(const ViewOptions& options, const io::StoredFields& fields,
                         const Vec3& point) {
  io::PointValues values;
  for (const io::Channel channel : channels_of(options, fields)) {
    const std::string name = fields.name_of_channel({channel.quantity});
    if (values.empty() || values.back().first != name) values.push_back({name, {}});
    values.back().second.push_back(fields.at(point, channel));
  }
  return options.json ? io::point_json(point, values) : io::point_values_text(point, values);
}

io::Table slice_table(const io::Plane& plane) {
  io::Table table;
  const auto width = static_cast<Index>(plane.columns);
  for (auto row = plane.values.begin(); row != plane.values.end(); row += width)
    table.rows.emplace_back(row, row + width);
  return table;
}

io::Table line_table(const ViewOptions& options, const io::StoredFields& fields,
                     const io::Line& line) {
  const std::vector<io::Channel> channels = channels_of(options, fields);
  io::Table table{{"distance", "x", "y", "z"}};
  for (const io::Channel channel : channels)
    table.heading.push_back(fields.name_of_channel(channel));
  for (std::size_t i = 0; i < line.points.size(); ++i) {
    const Vec3& point = line.points[i];
    table.rows.push_back({line.distances[i], point[0], point[1], point[2]});
    for (const io::Channel channel : channels)
      table.rows.back().emplace_back(fields.at(point, channel));
  }
  return table;
}

io::Table stored_table(const std::string& name, const ViewOptions& options,
                       const io::hdf5::Group& root, const io::Summary& summary) {
  if (name == "history") return io::history_table(io::read_history(root));
  if (name == "conductors") return io::conductors_table(summary);
  if (name == "capacitance") return io::capacitance_table(summary.capacitance);
  return io::probes_table(
      options.unit_potential.empty()
          ? summary.probes
          : io::read_probes(root.group("unit_potentials/" + options.unit_potential)));
}

std::string contents_text(const io::hdf5::Group& root, const io::StoredFields& fields,
                          const io::Summary& summary) {
  const auto listed = [](const std::string& label, const std::vector<std::string>& names) {
    return io::labelled(label, names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
  };
  std::vector<std::string> slices;
  for (const std::string& name : fields.slices()) {
    const io::hdf5::Group slice = root.group("slices/" + name);
    const std::string frames =
        slice.has("iteration")
            ? fmt::format(", {} frames", fmt::join(slice.array("iteration").shape(), ""))
            : "";
    slices.push_back(fmt::format("{} ({} = {:g}{})", name, slice.text("normal"),
                                 io::read_column(slice, "position", 1).front(), frames));
  }
  std::string text = "\n" + listed("volumes", io::column_of(fields.volumes(), name_of<Quantity>)) +
                     listed("slices", slices);
  if (root.has("unit_potentials")) text += listed("unit", root.group("unit_potentials").children());
  for (const std::string& warning : summary.warnings) text += io::labelled("warning", warning);
  return text;
}

void refuse_idle_options(const ViewOptions& options) {
  if (options.table) {
    refuse_unheeded(options, "--table " + *options.table,
                    {.unit_potential = options.table == "probes", .format = true});
  } else if (!options.at && !options.slice && !options.from) {
    refuse_unheeded(options, "the summary", {});
  }
  if (options.at || options.json)
    refuse_unheeded(options, options.at ? "--at" : "--json",
                    {.quantity = true, .unit_potential = true});
}

std::string table_report(const ViewOptions& options, const io::Table& table) {
  return options.json ? io::table_json(table)
                      : table.delimited(options.format == "csv" ? ',' : '\t');
}

/// Nothing, unless a point, a slice or a line is asked for.
std::optional<std::string> fields_report(const ViewOptions& options, const io::StoredFields& fields,
                                         const Grid& grid) {
  if (options.at) return point_report(options, fields, parse_point("--at", *options.at));
  if (options.slice)
    return table_report(options, slice_table(fields.plane(
                                     *options.slice, channel_of(options, fields, *options.slice))));
  if (options.from)
    return table_report(options, line_table(options, fields, line_of(options, grid)));
  return std::nullopt;
}

std::string result_report(const ViewOptions& options, const io::hdf5::Group& root) {
  const io::Summary summary = io::read_summary(root);
  const io::StoredFields fields(root, summary, options.unit_potential);
  if (auto report = fields_report(options, fields, summary.grid)) return std::move(*report);
  if (options.table)
    return table_report(options, stored_table(*options.table, options, root, summary));
  return options.json ? io::summary_json(summary)
                      : io::summary_text(summary) + contents_text(root, fields, summary);
}

std::string effective_report(const ViewOptions& options, const io::hdf5::Group& root) {
  refuse_results_options(options);
  if (options.at || options.slice || options.from) {
    const io::StoredTransport stored(root, options.axis);
    return fields_report(options, stored.fields, stored.summary.grid).value_or("");
  }
  const Effective found = io::read_effective(root);
  return options.json ? io::effective_json(found) : io::effective_text(found);
}

}  // namespace

int inspect(const ViewOptions& options) {
  refuse_idle_options(options);
  const auto show = [&](const io::hdf5::Group& root, bool is_study) {
    refuse_axis(options);
    if (!is_study) return io::console::print(result_report(options, root));
    if (options.slice || options.at || options.from || options.table)
      throw InputError(options.file, "this is a study, which holds no fields");
    const io::Study study = io::read_study(root);
    io::console::print(options.json ? io::study_json(study) : io::study_text(study));
  };
  io::with_stored_file(options.file, show, [&](const io::hdf5::Group& root) {
    io::console::print(effective_report(options, root));
  });
  return exit_code::done;
}

}  // namespace poisson3d::app
