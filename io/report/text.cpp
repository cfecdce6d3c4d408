#include "io/report/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/text.hpp"

namespace poisson3d::io {
namespace {

std::string with_unit(double value, const std::string& unit) {
  return fmt::format("{:.8g}{}", value + 0.0, unit == "1" ? "" : " " + unit);
}

/// Of an axis or a grid.
std::string steps_text(const auto& nodes) {
  if (nodes.least_step() == nodes.largest_step()) return fmt::format("{:g}", nodes.least_step());
  return fmt::format("{:g} to {:g}", nodes.least_step(), nodes.largest_step());
}

std::string grid_text(const Grid& grid, const std::string& unit) {
  const Bounds bounds = Bounds::of(grid);
  const std::string spacing =
      grid.is_regular() ? point_text(grid.each(&Axis::largest_step)) : steps_text(grid);
  return fmt::format("{} nodes from {} to {}{}, spacing {}{}", fmt::join(grid.nodes(), " x "),
                     point_text(bounds.lo), point_text(bounds.hi), unit == "1" ? "" : " " + unit,
                     spacing, grid.is_axial() ? ", axial" : "");
}

/// A line for each axis.
std::string axes_text(const Grid& grid) {
  std::string text;
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    const std::string flat =
        grid.is_axial() && axis == 1
            ? "flat: charges are for the whole turn"
            : fmt::format("flat: charges are for a size of {:g}", along.length());
    text += labelled(std::string("  ") + axis_names.at(axis),
                     along.is_flat()
                         ? flat
                         : fmt::format("{} nodes, spacing {}", along.nodes(), steps_text(along)));
  }
  return text;
}

std::string figures_text(const Summary& s) {
  const Check& last = s.progress.last;
  std::vector<std::string> parts;
  for (const Stop stop : {Stop::max_error, Stop::max_change, Stop::residual}) {
    if (!std::isfinite(last.figure(stop))) continue;
    parts.push_back(fmt::format("{} {:.2e}", name_of(stop), last.figure(stop)));
    if (stop == s.settings.stop)
      parts.back() += fmt::format(" (tolerance {:g})", s.settings.tolerance);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Only `stop: max_error` promises anything of the answer, so any other rule says what it met.
std::string caveat_text(const Summary& s) {
  const Check& last = s.progress.last;
  const double tolerance = s.settings.tolerance;
  if (!(last.figure(s.settings.stop) <= tolerance) || last.max_error <= tolerance) return {};
  const std::string error =
      std::isfinite(last.max_error)
          ? fmt::format("the error may be up to {:.2g}% of the largest potential",
                        100 * last.max_error)
          : "the error was not measured";
  return labelled("met", fmt::format("{} is within {:g}, as the config asks",
                                     name_of(s.settings.stop), tolerance)) +
         labelled("not met",
                  fmt::format("max_error: {}; 'stop: max_error' holds it to the tolerance", error));
}

/// Adds the units to a table's heading, from its second column on.
std::string table_text(Table table, const Units& units,
                       const std::vector<std::string>& column_units) {
  if (table.rows.empty()) return {};
  for (std::size_t i = 0; i < column_units.size() && units.length != "1"; ++i)
    table.heading.at(i + 1) += " [" + column_units[i] + "]";
  return "\n" + table.aligned();
}

std::string verdict_text(const Study::Series& series) {
  const Trend trend = series.trend();
  if (!series.has_limit) return "has no limit";
  if (trend.kind == Trend::Kind::unknown) return "needs 3 levels";
  return name_of(trend.kind) + (trend.extrapolated ? "" : ": not extrapolated");
}

std::string short_text(const char* format, std::optional<double> value) {
  return value ? fmt::format(fmt::runtime(format), *value) : "-";
}

std::string levels_text(const Study& study) {
  Table table{{"level", "nodes", "spacing"}};
  if (study.has_exact()) table.heading.insert(table.heading.end(), {"linf", "l2", "order"});
  std::vector<double> errors;
  for (const Study::Level& level : study.levels) {
    std::vector<Table::Cell> row{std::to_string(table.rows.size() + 1),
                                 fmt::format("{}", fmt::join(level.nodes, " x ")), level.spacing};
    if (level.exact) {
      errors.push_back(level.exact->linf);
      row.insert(row.end(),
                 {short_text("{:.3e}", level.exact->linf), short_text("{:.3e}", level.exact->l2),
                  short_text("{:.2f}", order_of_errors(errors, study.error_noise))});
    }
    table.rows.push_back(row);
  }
  return table.aligned();
}

std::string accuracy_text(const Verdict& verdict) {
  const std::size_t grids = verdict.study.levels.size();
  return fmt::format("{:g} is {}: {}, from {} grid{}", verdict.target,
                     verdict.is_met() ? "met" : "not met", bar_text(verdict), grids,
                     grids == 1 ? "" : "s");
}

std::string estimates_text(const Study& study) {
  Table table{{"quantity", "best estimate", "uncertainty", "finest grid"}};
  for (const Study::Series& series : study.quantities) {
    const Trend trend = series.trend();
    table.rows.push_back(
        {series.name, short_text("{:.7g}", trend.extrapolated),
         series.has_limit ? short_text("{:.2g}", trend.uncertainty) : "has no limit",
         short_text("{:.7g}", series.values.back() + 0.0)});
  }
  return table.rows.empty() ? "" : "\n" + table.aligned();
}

}  // namespace

std::string bar_text(const Verdict& verdict) {
  if (std::isnan(verdict.reached)) return "no error bars yet";
  return fmt::format("all figures are within {:.1e} of their scales", verdict.reached);
}

std::string labelled(const std::string& label, const std::string& text) {
  return fmt::format("{:<11}{}\n", label, printable(text));
}

std::string summary_text(const Summary& s) {
  const Analysis& a = s.analysis;
  const Units& units = s.units;
  const Index iterations = s.progress.last.iteration;
  const std::string volts = units.si("V");
  std::string text =
      labelled("status", fmt::format("{} after {} {} iteration{}", name_of(s.status), iterations,
                                     name_of(s.settings.method), iterations == 1 ? "" : "s"));
  if (s.verdict) text += labelled("accuracy", accuracy_text(*s.verdict));
  text += labelled("error", figures_text(s));
  if (s.settings.stop != Stop::max_error) text += caveat_text(s);
  if (a.exact)
    text += labelled("exact", fmt::format("linf {:.3e}, l2 {:.3e}", a.exact->linf, a.exact->l2));
  text += labelled("grid", grid_text(s.grid, units.length));
  text += labelled("potential", fmt::format("min {} at {}, max {} at {}",
                                            with_unit(a.min.value, volts), point_text(a.min.at),
                                            with_unit(a.max.value, volts), point_text(a.max.at)));
  text += labelled("energy", std::isnan(a.energy) ? "infinite, as is the charge of an endless wall"
                                                  : with_unit(a.energy, units.si("J")));
  text += labelled("imbalance", fmt::format("{:.1e} of the absolute charge", a.charge_imbalance));
  if (a.added_density != 0)
    text += labelled("background", with_unit(a.added_density, units.of(Quantity::density)) +
                                       " added everywhere, for no net charge");
  text += labelled(
      "device",
      fmt::format("{}{}, {}, {} at the peak", s.device,
                  s.ranks > 1 ? fmt::format(", on each of {} ranks", s.ranks) : "",
                  name_of(s.settings.precision), bytes_text(static_cast<double>(s.peak_bytes))));
  text += labelled("seconds", fmt::format("setup {:.3f}, solve {:.3f}, write {:.3f}",
                                          s.seconds.setup, s.seconds.solve, s.seconds.write));
  if (!s.output.empty()) text += labelled("output", s.output);
  text += table_text(conductors_table(s), units, {"V", "C"});
  text += table_text(probes_table(s.probes), units,
                     {units.length, units.length, units.length, "V", "V/m", "V/m", "V/m"});
  text += table_text(capacitance_table(s.capacitance), units,
                     std::vector<std::string>(s.capacitance.names.size(), "F"));
  return s.verdict ? text + estimates_text(s.verdict->study) : text;
}

std::string study_text(const Study& study) {
  Table table{{"quantity"}};
  for (std::size_t level = 1; level <= study.levels.size(); ++level)
    table.heading.push_back(fmt::format("level {}", level));
  table.heading.insert(table.heading.end(), {"order", "extrapolated", "uncertainty", "trend"});
  for (const Study::Series& series : study.quantities) {
    const Trend trend = series.trend();
    std::vector<Table::Cell>& row = table.rows.emplace_back(1, series.name);
    for (const double value : series.values) row.emplace_back(short_text("{:.7g}", value + 0.0));
    row.insert(row.end(),
               {short_text("{:.2f}", trend.order), short_text("{:.7g}", trend.extrapolated),
                short_text("{:.2g}", trend.uncertainty), verdict_text(series)});
  }
  std::string order = "no order can be observed\n";
  if (study.is_settled()) order = "the grid makes no difference beyond the solver's own error\n";
  if (const std::optional<double> observed = study.order()) {
    order =
        fmt::format("observed order {:.2f}, {}\n", *observed,
                    study.has_exact() ? "of the largest error" : "the median of the quantities'");
  }
  return levels_text(study) + "\n" + table.aligned() + "\n" + order;
}

std::string plan_text(const Config& config, const Plan& plan, bool is_gpu) {
  const std::string memory =
      is_gpu ? fmt::format("{} on the GPU, and {} on the host", bytes_text(plan.memory.backend),
                           bytes_text(plan.memory.host))
             : bytes_text(plan.memory.backend + plan.memory.host);
  const Settings& settings = config.settings;
  const std::string accuracy =
      config.accuracy
          ? labelled("accuracy", fmt::format("{:g}; all below is for the first grid of the search",
                                             config.accuracy->target))
          : "";
  return labelled("config", "valid") + accuracy +
         labelled("grid", grid_text(config.problem.structure.grid, config.length_unit)) +
         axes_text(config.problem.structure.grid) +
         labelled("method",
                  fmt::format("{}, since {}", name_of(plan.settings.method), plan.reason)) +
         labelled("stop", fmt::format("{} within {:g}, in {}", name_of(settings.stop),
                                      settings.tolerance, name_of(settings.precision))) +
         labelled("memory", memory) + labelled("output", config.output.file);
}

std::string point_values_text(const Vec3& point, const PointValues& values) {
  std::string text = fmt::format("{:<14}{}\n", "at", fmt::join(point, " "));
  for (const auto& [quantity, numbers] : values)
    text += fmt::format("{:<14}{}\n", quantity, fmt::join(numbers, " "));
  return text;
}

}  // namespace poisson3d::io
