#include "io/result/study_file.hpp"

#include <algorithm>

#include "io/result/draft.hpp"
#include "io/result/tables.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {
namespace {

/// So many quantities are also listed at their scale.
constexpr std::size_t most_attached = 200;

template <class Pick>
std::vector<double> each_level(const Study& study, Pick pick) {
  return column_of(study.levels, [&](const Study::Level& level) -> double { return pick(level); });
}

hdf5::Array write_spacings(const hdf5::Group& group, const Study& study) {
  hdf5::Array scale = group.create_scale(
      "spacing", each_level(study, [](const Study::Level& level) { return level.spacing; }));
  scale.set("units", study.units.length);
  return scale;
}

/// Returns their scale.
hdf5::Array write_levels(const hdf5::Group& root, const Study& study) {
  hdf5::Array scale = write_spacings(root, study);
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
  return scale;
}

void write_quantities(const hdf5::Group& quantities, const hdf5::Array& scale, const Study& study) {
  for (const Study::Series& series : study.quantities) {
    const hdf5::Array array =
        quantities.create_array(series.name, series.values, {series.values.size()});
    const Trend trend = series.trend();
    study.quantities.size() <= most_attached ? array.attach_scale(0, scale)
                                             : array.refer_to_scale(scale);
    array.set("noise", series.noise);
    if (series.first_order > 0) array.set("first_order", series.first_order);
    if (series.between) array.set("between", *series.between);
    if (!series.has_limit) array.set("has_limit", Index{0});
    array.set("trend", name_of(trend.kind));
    if (trend.order) array.set("order", *trend.order);
    if (trend.extrapolated) array.set("extrapolated", *trend.extrapolated);
    if (trend.uncertainty) array.set("uncertainty", *trend.uncertainty);
  }
}

void read_levels(const hdf5::Group& root, Study& study) {
  study.units.length = root.array("spacing").text("units");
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
}

void read_quantities(const hdf5::Group& root, Study& study) {
  const hdf5::Group quantities = root.group("quantities");
  for (const std::string& name : quantities.children()) {
    if (name == "spacing") continue;  // In a result, the group has a scale of its own.
    const hdf5::Array array = quantities.array(name);
    Study::Series series{name, read_column(quantities, name, study.levels.size()),
                         array.number("noise")};
    if (array.has_attribute("between")) series.between = array.number("between");
    if (array.has_attribute("first_order")) series.first_order = array.number("first_order");
    series.has_limit = !array.has_attribute("has_limit") || array.number("has_limit") != 0;
    study.quantities.push_back(std::move(series));
  }
}

/// As it was judged when it was written.
Trend read_trend(const hdf5::Array& array) {
  const auto number = [&](const char* name) {
    return array.has_attribute(name) ? std::optional(array.number(name)) : std::nullopt;
  };
  return {read_keyword<Trend::Kind>(array, "trend"), number("order"), number("extrapolated"),
          number("uncertainty")};
}

std::string base_name(int axis) { return std::string("base_") + axis_names.at(axis); }

}  // namespace

void write_verdict(const hdf5::Group& root, const Verdict& verdict) {
  const Study& study = verdict.study;
  const hdf5::Group group = root.create_group("accuracy");
  group.set("target", verdict.target);
  group.set("reached", verdict.reached);
  group.set("met", Index{verdict.is_met() ? 1 : 0});
  if (study.levels.empty()) return;
  write_column(group, write_levels(group, study), "parts",
               each_level(study, [](const Study::Level& level) { return level.parts; }), "1");
  for (int axis = 0; axis < 3; ++axis)
    group.create_scale(base_name(axis), verdict.base[axis].coordinates())
        .set("units", study.units.length);
  const hdf5::Group quantities = root.create_group("quantities");
  write_quantities(quantities, write_spacings(quantities, study), study);
}

Verdict read_verdict(const hdf5::Group& root, const Grid& finest) {
  const hdf5::Group group = root.group("accuracy");
  Verdict verdict{group.number("target"), group.number("reached")};
  if (!group.has("spacing")) return verdict;
  Study& study = verdict.study;
  read_levels(group, study);
  read_quantities(root, study);
  for (Study::Series& series : study.quantities)
    series.judged = read_trend(root.array("quantities/" + series.name));
  const std::vector<double> parts = read_column(group, "parts", study.levels.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!(parts[i] > (i == 0 ? 0 : parts[i - 1]) && parts[i] <= most_nodes_on_an_axis))
      throw hdf5::Failure("its grids do not grow finer");
    study.levels[i].parts = static_cast<int>(to_count(parts[i]));
  }
  verdict.base = finest;
  for (int axis = 0; axis < 3; ++axis) {
    if (finest[axis].is_flat()) continue;
    const Axis base = read_listed_axis(group.array(base_name(axis)));
    if (parts.empty() || base.cells() * parts.back() != finest[axis].cells())
      throw hdf5::Failure("its base grid does not fit its grid");
    verdict.base.axes[axis] = finest[axis].is_radius() ? base.as_radius() : base;
  }
  return verdict;
}

void write_study(const std::filesystem::path& path, const Study& study,
                 const std::string& resolved_config) {
  Draft draft(path);
  try {
    hdf5::Group root = hdf5::create_file(draft.path());
    root.set("format", std::string(study_format));
    root.set("format_version", study_format_version);
    root.set("status", name_of(study.status));
    if (!study.warnings.empty()) root.set("warnings", study.warnings);
    write_quantities(root.create_group("quantities"), write_levels(root, study), study);
    if (const std::optional<double> order = study.order()) root.set("order", *order);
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
  if (root.has_attribute("warnings")) study.warnings = root.texts("warnings");
  read_levels(root, study);
  read_quantities(root, study);
  return study;
}

}  // namespace poisson3d::io
