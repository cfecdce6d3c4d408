#include "io/result/tables.hpp"

#include <algorithm>

#include "io/result/study_file.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {
namespace {

using hdf5::Array;
using hdf5::Group;

constexpr std::array<std::pair<const char*, double Check::*>, 3> figures{
    {{"max_change", &Check::max_change},
     {"max_error", &Check::max_error},
     {"residual", &Check::residual}}};

void set_point(const Group& root, const std::string& name, const Vec3& point) {
  root.set(name, std::vector<double>(point.begin(), point.end()));
}

Vec3 read_point(const Group& root, const std::string& name) {
  const std::vector<double> values = root.numbers(name, 3);
  return {values[0], values[1], values[2]};
}

/// Calls `visit(name, value)` for each plain number of a summary. One that is not finite is left
/// out.
template <class AnySummary, class Visit>
void for_each_number(AnySummary& s, Visit&& visit) {
  visit("tolerance", s.settings.tolerance);
  for (const auto& [name, figure] : figures) visit(name, s.progress.last.*figure);
  visit("least_change", s.progress.least_change);
  visit("potential_min", s.analysis.min.value);
  visit("potential_max", s.analysis.max.value);
  visit("energy", s.analysis.energy);
  visit("charge_imbalance", s.analysis.charge_imbalance);
  visit("background_density", s.analysis.added_density);
  visit("seconds_setup", s.seconds.setup);
  visit("seconds_solve", s.seconds.solve);
  visit("seconds_write", s.seconds.write);
}

void write_conductors(const Group& root, const Summary& summary) {
  const std::vector<Conductor>& conductors = summary.analysis.conductors;
  if (conductors.empty()) return;
  const Group group = root.create_group("conductors");
  const Array scale = group.create_scale("conductor", column_of(conductors, &Conductor::name));
  write_column(
      group, scale, "potential",
      column_of(conductors, [](const Conductor& c) { return c.potential.value_or(not_a_number); }),
      summary.units.si("V"));
  write_column(group, scale, "charge", column_of(conductors, &Conductor::charge),
               summary.units.si("C"));

  const std::vector<std::string>& names = summary.capacitance.names;
  if (names.empty()) return;
  const Group table = root.create_group("capacitance");
  const Array rows = table.create_scale("electrode", names);
  const Array columns = table.create_scale("driven", names);
  const Array matrix =
      table.create_array("matrix", summary.capacitance.matrix, {names.size(), names.size()});
  matrix.attach_scale(0, rows);
  matrix.attach_scale(1, columns);
  describe(matrix, summary.units.si("F"), "Maxwell capacitance matrix");
}

void read_conductors(const Group& root, Summary& summary) {
  if (root.has("conductors")) {
    const Group group = root.group("conductors");
    const hdf5::Texts names = group.array("conductor").read_texts();
    const std::vector<double> potentials = read_column(group, "potential", names.size());
    const std::vector<double> charges = read_column(group, "charge", names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      summary.analysis.conductors.push_back(
          {names[i], std::isnan(potentials[i]) ? std::nullopt : std::optional(potentials[i]),
           charges[i]});
    }
  }
  if (!root.has("capacitance")) return;
  const hdf5::Texts names = root.array("capacitance/electrode").read_texts();
  summary.capacitance = {names,
                         read_column(root, "capacitance/matrix", names.size() * names.size())};
}

Axis read_axis(const Array& scale, int nodes, double spacing, double start, bool is_regular) {
  if (nodes == 1) return Axis::flat(spacing, start);
  if (is_regular) return Axis::even(nodes, spacing, start);
  return read_listed_axis(scale);
}

void read_grid(const Group& root, Summary& summary) {
  const bool is_regular = root.number("format_version") == 1;
  const Vec3 spacing = read_point(root, "spacing");
  const Vec3 origin = read_point(root, "origin");
  const Vec3 periodic = read_point(root, "periodic");
  double nodes = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Array scale = root.array(axis_names.at(axis));
    const hdf5::Shape shape = scale.shape();
    const bool sound = shape.size() == 1 && shape[0] >= (is_regular ? 2 : 1) &&
                       shape[0] < 1U << 29 && spacing[axis] > 1e-99 && spacing[axis] < 1e99 &&
                       std::fabs(origin[axis]) < (shape[0] == 1 ? 1e99 : 1e10 * spacing[axis]);
    if (!sound || (nodes *= static_cast<double>(shape[0])) > 0x1p50)
      throw hdf5::Failure("its grid is not valid");
    const auto count = static_cast<int>(shape[0]);
    const bool is_even = is_regular || read_point(root, "spacing_min")[axis] == spacing[axis];
    summary.grid.axes[axis] = read_axis(scale, count, spacing[axis], origin[axis], is_even);
    summary.periodic.at(axis) = periodic[axis] != 0;
  }
  const Axis& x = summary.grid[0];
  const bool is_axial = root.has_attribute("axial") && root.number("axial") != 0;
  if (nodes == 1 || (is_axial && (x.is_flat() || x.nodes() > most_nodes_on_an_uneven_axis)))
    throw hdf5::Failure("its grid is not valid");
  if (is_axial) summary.grid.axes[0] = x.as_radius();
  summary.units.length = root.array("x").text("units");
}

}  // namespace

Axis read_listed_axis(const Array& scale) {
  std::vector<double> coordinates = scale.read();
  const auto is_no_step = [](double from, double to) {
    return !(to - from > 1e-99 && to - from < 1e99);
  };
  if (coordinates.size() < 2 ||
      std::ranges::adjacent_find(coordinates, is_no_step) != coordinates.end())
    throw hdf5::Failure("its coordinates do not rise");
  return Axis::through(std::move(coordinates));
}

std::string unit_of(Quantity quantity, const Units& units, bool is_unit_potential) {
  if (!is_unit_potential) return units.of(quantity);
  return quantity == Quantity::field ? units.si("1/m") : "1";
}

void describe(const hdf5::Object& array, const std::string& units, const std::string& long_name) {
  array.set("units", units);
  array.set("long_name", long_name);
}

void write_summary(const Group& root, const Summary& s) {
  root.set("status", name_of(s.status));
  root.set("method", name_of(s.settings.method));
  root.set("precision", name_of(s.settings.precision));
  root.set("stop", name_of(s.settings.stop));
  root.set("backend", s.backend);
  root.set("device", s.device);
  root.set("output", s.output);
  root.set("ranks", Index{s.ranks});
  root.set("iterations", s.progress.last.iteration);
  root.set("least_change_iteration", s.progress.least_change_at);
  root.set("bound_iterations", s.bound_iterations);
  root.set("peak_bytes", s.peak_bytes);
  for_each_number(s, [&](const char* name, double value) {
    if (std::isfinite(value)) root.set(name, value);
  });
  set_point(root, "spacing", s.grid.each(&Axis::largest_step));
  set_point(root, "spacing_min", s.grid.each(&Axis::least_step));
  if (s.grid.is_axial()) root.set("axial", Index{1});
  if (std::isnan(s.analysis.energy)) root.set("energy", not_a_number);
  set_point(root, "origin", s.grid.each(&Axis::start));
  root.set("periodic", std::vector<Index>(s.periodic.begin(), s.periodic.end()));
  set_point(root, "potential_min_at", s.analysis.min.at);
  set_point(root, "potential_max_at", s.analysis.max.at);
  if (s.change_at) set_point(root, "max_change_at", *s.change_at);
  if (s.analysis.exact) {
    root.set("exact_linf", s.analysis.exact->linf);
    root.set("exact_l2", s.analysis.exact->l2);
  }
  if (!s.warnings.empty()) root.set("warnings", s.warnings);
  write_probes(root, s.probes, s.units, false);
  write_conductors(root, s);
  if (s.verdict) write_verdict(root, *s.verdict);
}

Summary read_summary(const Group& root) {
  Summary s;
  s.status = read_keyword<Status>(root, "status");
  s.settings.method = read_keyword<Method>(root, "method");
  s.settings.precision = read_keyword<Precision>(root, "precision");
  s.settings.stop = read_keyword<Stop>(root, "stop");
  s.backend = root.text("backend");
  s.device = root.text("device");
  s.output = root.text("output");
  s.ranks = static_cast<int>(to_count(root.number("ranks")));
  s.progress.last.iteration = to_count(root.number("iterations"));
  s.progress.least_change_at = to_count(root.number("least_change_iteration"));
  if (root.has_attribute("bound_iterations"))
    s.bound_iterations = to_count(root.number("bound_iterations"));
  s.peak_bytes = to_count(root.number("peak_bytes"));
  for_each_number(s, [&](const char* name, double& value) {
    if (root.has_attribute(name)) value = root.number(name);
  });
  read_grid(root, s);
  s.analysis.min.at = read_point(root, "potential_min_at");
  s.analysis.max.at = read_point(root, "potential_max_at");
  if (root.has_attribute("max_change_at")) s.change_at = read_point(root, "max_change_at");
  if (root.has_attribute("exact_linf"))
    s.analysis.exact = {root.number("exact_linf"), root.number("exact_l2")};
  if (root.has_attribute("warnings")) s.warnings = root.texts("warnings");
  s.probes = read_probes(root);
  read_conductors(root, s);
  if (root.has("accuracy")) s.verdict = read_verdict(root, s.grid);
  return s;
}

void write_probes(const Group& parent, const std::vector<NamedProbe>& probes, const Units& units,
                  bool is_unit_potential) {
  if (probes.empty()) return;
  const Group group = parent.create_group("probes");
  const Array scale = group.create_scale("probe", column_of(probes, &NamedProbe::name));
  const Array component =
      group.create_scale("component", hdf5::Texts(axis_names.begin(), axis_names.end()));
  for (int axis = 0; axis < 3; ++axis) {
    write_column(group, scale, std::string("probe_") + axis_names.at(axis),
                 column_of(probes, [&](const NamedProbe& p) { return p.at[axis]; }), units.length);
  }
  write_column(group, scale, "potential",
               column_of(probes, [](const NamedProbe& p) { return p.value.potential; }),
               unit_of(Quantity::potential, units, is_unit_potential));
  std::vector<double> fields;
  for (const NamedProbe& probe : probes)
    fields.insert(fields.end(), probe.value.field.begin(), probe.value.field.end());
  const Array field = group.create_array("field", fields, {probes.size(), 3});
  field.attach_scale(0, scale);
  field.attach_scale(1, component);
  field.set("units", unit_of(Quantity::field, units, is_unit_potential));
}

std::vector<NamedProbe> read_probes(const Group& parent) {
  if (!parent.has("probes")) return {};
  const Group group = parent.group("probes");
  const hdf5::Texts names = group.array("probe").read_texts();
  const std::vector<double> potentials = read_column(group, "potential", names.size());
  const std::vector<double> fields = read_column(group, "field", 3 * names.size());
  std::vector<NamedProbe> probes(names.size());
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> at =
        read_column(group, std::string("probe_") + axis_names.at(axis), names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      probes[i].name = names[i];
      probes[i].at[axis] = at[i];
      probes[i].value.potential = potentials[i];
      probes[i].value.field[axis] = fields[3 * i + axis];
    }
  }
  return probes;
}

void write_history(const Group& root, const History& history, const Units& units) {
  const Group group = root.create_group("convergence");
  group.set("checks", history.checks);
  group.set("stride", history.stride);
  const Array scale = group.create_scale(
      "iteration",
      column_of(history.rows, [](const Check& c) { return static_cast<double>(c.iteration); }),
      hdf5::Type::int64);
  for (const auto& [name, figure] : figures) {
    const std::vector<double> values = column_of(history.rows, figure);
    if (figure != &Check::max_change &&
        std::ranges::all_of(values, [](double v) { return std::isnan(v); }))
      continue;
    write_column(group, scale, name, values, figure == &Check::max_change ? units.si("V") : "1");
  }
}

History read_history(const Group& root) {
  const Group group = root.group("convergence");
  History history{
      {}, to_count(group.number("checks")), std::max<Index>(to_count(group.number("stride")), 1)};
  for (const double iteration : group.array("iteration").read())
    history.rows.push_back({to_count(iteration)});
  if (std::ssize(history.rows) != divide_up(history.checks, history.stride))
    throw hdf5::Failure("its history has the wrong length");
  for (const auto& [name, figure] : figures) {
    if (!group.has(name)) continue;
    const std::vector<double> values = read_column(group, name, history.rows.size());
    for (std::size_t i = 0; i < values.size(); ++i) history.rows[i].*figure = values[i];
  }
  return history;
}

void write_config(const Group& root, const std::string& resolved) {
  root.create_group("input").create_array("config", hdf5::Type::text, {}).write({resolved});
}

std::string read_config(const Group& root) {
  const hdf5::Texts texts = root.array("input/config").read_texts();
  if (texts.size() != 1) throw hdf5::Failure("its config is not one text");
  return texts.front();
}

}  // namespace poisson3d::io
