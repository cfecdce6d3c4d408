#include "io/report/json.hpp"

#include <nlohmann/json.hpp>

#include "io/text.hpp"

namespace poisson3d::io {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// A NaN becomes null.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Adds a key that is known to be new, without the search that would make long lists quadratic.
void append(Json& object, const std::string& key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

Json capacitance_json(const Capacitance& capacitance) {
  if (capacitance.names.empty()) return {};
  Json matrix = Json::array();
  const auto count = std::ssize(capacitance.names);
  for (auto row = capacitance.matrix.begin(); row != capacitance.matrix.end(); row += count)
    matrix.push_back(std::vector<double>(row, row + count));
  return {{"names", capacitance.names}, {"matrix", matrix}};
}

Json levels_json(const Study& study) {
  Json levels = Json::array();
  for (const Study::Level& level : study.levels) {
    levels.push_back({{"nodes", level.nodes},
                      {"spacing", level.spacing},
                      {"spacing_min", level.least_spacing},
                      {"linf", level.exact ? Json(level.exact->linf) : Json()},
                      {"l2", level.exact ? Json(level.exact->l2) : Json()}});
  }
  return levels;
}

Json quantities_json(const Study& study) {
  Json quantities = Json::object();
  for (const Study::Series& series : study.quantities) {
    const Trend trend = series.trend();
    append(quantities, series.name,
           {{"values", series.values},
            {"order", or_null(trend.order)},
            {"extrapolated", or_null(trend.extrapolated)},
            {"uncertainty", or_null(trend.uncertainty)},
            {"converging", trend.kind == Trend::Kind::unknown ? Json() : Json(trend.converges())},
            {"trend", name_of(trend.kind)},
            {"has_limit", series.has_limit}});
  }
  return quantities;
}

Json accuracy_json(const Verdict& verdict) {
  return {{"target", verdict.target}, {"reached", verdict.reached}, {"met", verdict.is_met()}};
}

}  // namespace

std::string summary_json(const Summary& s) {
  const Analysis& analysis = s.analysis;
  const Check& last = s.progress.last;
  Json conductors = Json::object();
  for (const Conductor& c : analysis.conductors)
    append(conductors, c.name, {{"potential", or_null(c.potential)}, {"charge", c.charge}});
  Json probes = Json::object();
  for (const NamedProbe& p : s.probes)
    append(probes, p.name, {{"potential", p.value.potential}, {"field", p.value.field}});
  return dump(
      {{"status", name_of(s.status)},
       {"method", name_of(s.settings.method)},
       {"backend", s.backend},
       {"device", s.device},
       {"ranks", s.ranks},
       {"precision", name_of(s.settings.precision)},
       {"nodes", s.grid.nodes()},
       {"iterations", last.iteration},
       {"bound_iterations", s.bound_iterations},
       {"max_error", last.max_error},
       {"max_change", last.max_change},
       {"max_change_at", or_null(s.change_at)},
       {"residual", last.residual},
       {"potential",
        {{"min", analysis.min.value},
         {"min_at", analysis.min.at},
         {"max", analysis.max.value},
         {"max_at", analysis.max.at}}},
       {"energy", analysis.energy},
       {"conductors", conductors},
       {"charge_imbalance", analysis.charge_imbalance},
       {"background_density", analysis.added_density},
       {"probes", probes},
       {"capacitance", capacitance_json(s.capacitance)},
       {"exact",
        analysis.exact ? Json{{"linf", analysis.exact->linf}, {"l2", analysis.exact->l2}} : Json()},
       {"accuracy", s.verdict ? accuracy_json(*s.verdict) : Json()},
       {"levels", s.verdict ? levels_json(s.verdict->study) : Json()},
       {"quantities", s.verdict ? quantities_json(s.verdict->study) : Json()},
       {"seconds",
        {{"setup", s.seconds.setup}, {"solve", s.seconds.solve}, {"write", s.seconds.write}}},
       {"peak_bytes", s.peak_bytes},
       {"warnings", s.warnings},
       {"output", s.output}});
}

std::string effective_json(const Effective& found) {
  Json fractions = Json::object();
  Json values = Json::object();
  for (const Phase& phase : found.phases) {
    fractions[phase.label] = phase.fraction;
    values[phase.label] = phase.value;
  }
  Json axes = Json::object();
  for (const Transport& along : found.axes) {
    axes[axis_names.at(along.axis)] = {{"percolates", along.percolates()},
                                       {"connected_porosity", along.connected_porosity},
                                       {"conductivity", along.conductivity()},
                                       {"lower", along.lower},
                                       {"upper", along.upper},
                                       {"tortuosity", found.tortuosity(along)},
                                       {"tortuosity_cells", found.tortuosity_cells(along)},
                                       {"formation_factor", found.formation_factor(along)}};
  }
  return dump({{"status", name_of(found.status)},
               {"voxels", found.voxels},
               {"fractions", fractions},
               {"values", values},
               {"porosity", found.porosity()},
               {"axes", axes},
               {"tensor", or_null(found.tensor)},
               {"warnings", found.warnings}});
}

std::string error_json(const Error& error) {
  return dump({{"status", "error"}, {"message", place_and_cause(error)}, {"hint", error.hint()}});
}

std::string study_json(const Study& study) {
  return dump({{"status", name_of(study.status)},
               {"levels", levels_json(study)},
               {"order", or_null(study.order())},
               {"quantities", quantities_json(study)},
               {"warnings", study.warnings}});
}

std::string plan_json(const Config& config, const Plan& plan, bool is_gpu,
                      const std::vector<std::string>& warnings) {
  const Grid& grid = config.problem.structure.grid;
  return dump(
      {{"nodes", grid.nodes()},
       {"spacing", grid.each(&Axis::largest_step)},
       {"spacing_min", grid.each(&Axis::least_step)},
       {"origin", grid.each(&Axis::start)},
       {"size", grid.each(&Axis::length)},
       {"axial", grid.is_axial()},
       {"method", name_of(plan.settings.method)},
       {"reason", plan.reason},
       {"precision", name_of(config.settings.precision)},
       {"stop", name_of(config.settings.stop)},
       {"tolerance", config.settings.tolerance},
       {"accuracy", config.accuracy ? Json{{"target", config.accuracy->target}} : Json()},
       {"memory_bytes", static_cast<Index>(plan.memory.backend + (is_gpu ? 0 : plan.memory.host))},
       {"host_memory_bytes",
        static_cast<Index>(plan.memory.host + (is_gpu ? 0 : plan.memory.backend))},
       {"warnings", warnings},
       {"output", config.output.file.string()}});
}

std::string table_json(const Table& table) {
  Json json = table.heading.empty() ? Json::array() : Json::object();
  for (const std::string& name : table.heading) append(json, name, Json::array());
  for (const std::vector<Table::Cell>& row : table.rows) {
    if (table.heading.empty()) json.push_back(Json::array());
    auto column = json.begin();
    for (const Table::Cell& cell : row) {
      (table.heading.empty() ? json.back() : *column++)
          .push_back(std::visit([](const auto& value) { return Json(value); }, cell));
    }
  }
  return dump(json);
}

std::string point_json(const Vec3& point, const PointValues& values) {
  Json json{{"at", point}};
  for (const auto& [quantity, numbers] : values)
    json[quantity] = numbers.size() == 1 ? Json(numbers.front()) : Json(numbers);
  return dump(json);
}

}  // namespace poisson3d::io
