#include "io/result/study_file.hpp"

#include <algorithm>

#include "io/result/draft.hpp"
#include "io/result/tables.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {
namespace {

template <class Pick>
std::vector<double> each_level(const Study& study, Pick pick) {
  return column_of(study.levels, [&](const Study::Level& level) -> double { return pick(level); });
}

void write_contents(const hdf5::Group& root, const Study& study) {
  const hdf5::Array scale = root.create_scale(
      "spacing", each_level(study, [](const Study::Level& level) { return level.spacing; }));
  scale.set("units", study.units.length);
  write_column(root, scale, "spacing_min",
               each_level(study, [](const Study::Level& level) { return level.least_spacing; }),
               study.units.length);
  for (int axis = 0; axis < 3; ++axis) {
    write_column(root, scale, std::string("nodes_") + axis_names.at(axis),
                 each_level(study, [&](const Study::Level& level) { return level.nodes[axis]; }),
                 "1");
  }
  if (study.has_exact()) {
    write_column(root, scale, "linf", study.errors(&Deviation::linf), study.units.si("V"))
        .set("noise", study.error_noise);
    write_column(root, scale, "l2", study.errors(&Deviation::l2), study.units.si("V"));
  }
  if (const std::optional<double> order = study.order()) root.set("order", *order);
  const hdf5::Group quantities = root.create_group("quantities");
  for (const Study::Series& series : study.quantities) {
    const hdf5::Array array =
        quantities.create_array(series.name, series.values, {series.values.size()});
    const Trend trend = series.trend();
    array.attach_scale(0, scale);
    array.set("noise", series.noise);
    if (series.between) array.set("between", *series.between);
    if (!series.has_limit) array.set("has_limit", Index{0});
    array.set("trend", trend_name(trend.kind));
    if (trend.order) array.set("order", *trend.order);
    if (trend.extrapolated) array.set("extrapolated", *trend.extrapolated);
    if (trend.uncertainty) array.set("uncertainty", *trend.uncertainty);
  }
}

}  // namespace

void write_study(const std::filesystem::path& path, const Study& study,
                 const std::string& resolved_config) {
  Draft draft(path);
  try {
    hdf5::Group root = hdf5::create_file(draft.path());
    root.set("format", std::string(study_format));
    root.set("format_version", study_format_version);
    root.set("status", name_of(study.status));
    if (!study.warnings.empty()) root.set("warnings", study.warnings);
    write_contents(root, study);
    write_config(root, resolved_config);
    root.close_file();
  } catch (const hdf5::Failure& failure) {
    draft.fail(failure.what());
  }
  draft.publish();
}

Study read_study(const hdf5::Group& root) {
  Study study;
  study.status = read_keyword<Status>(root, "status");
  study.units.length = root.array("spacing").text("units");
  if (root.has_attribute("warnings")) study.warnings = root.texts("warnings");
  for (const double spacing : root.array("spacing").read())
    study.levels.push_back({{}, spacing, {}});
  const std::size_t count = study.levels.size();
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> nodes =
        read_column(root, std::string("nodes_") + axis_names.at(axis), count);
    for (std::size_t i = 0; i < count; ++i)
      study.levels[i].nodes[axis] = static_cast<int>(to_count(nodes[i]));
  }
  if (root.has("spacing_min")) {
    const std::vector<double> least = read_column(root, "spacing_min", count);
    for (std::size_t i = 0; i < count; ++i) study.levels[i].least_spacing = least[i];
  }
  if (root.has("linf")) {
    const std::vector<double> linf = read_column(root, "linf", count);
    const std::vector<double> l2 = read_column(root, "l2", count);
    for (std::size_t i = 0; i < count; ++i) study.levels[i].exact = {linf[i], l2[i]};
    study.error_noise = root.array("linf").number("noise");
  }
  const hdf5::Group quantities = root.group("quantities");
  for (const std::string& name : quantities.children()) {
    const hdf5::Array array = quantities.array(name);
    Study::Series series{name, read_column(quantities, name, count), array.number("noise")};
    if (array.has_attribute("between")) series.between = array.number("between");
    series.has_limit = !array.has_attribute("has_limit") || array.number("has_limit") != 0;
    study.quantities.push_back(std::move(series));
  }
  return study;
}

}  // namespace poisson3d::io
