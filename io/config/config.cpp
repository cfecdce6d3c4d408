#include <fmt/format.h>

#include "io/config/readers.hpp"
#include "io/config/text.hpp"
#include "io/text.hpp"

namespace poisson3d::io {
namespace {

constexpr Index most_nodes_on_an_axis = 1 << 28;
constexpr double most_nodes = 0x1p48;

void read_units(const Value& value, Config& config) {
  const std::vector<std::string> names{"none", "m", "cm", "mm", "um", "nm"};
  constexpr std::array metres{0.0, 1.0, 1e-2, 1e-3, 1e-6, 1e-9};
  const std::size_t unit = value.is("\u00B5m") || value.is("\u03BCm") ? 4 : value.choice(names);
  config.length_unit = unit == 0 ? "1" : names[unit];
  if (unit > 0) config.problem.unit = metres.at(unit);
}

void read_grid(const Value& value, Problem& problem) {
  const Keys section = value.section({"nodes", "cells", "size", "spacing", "origin"});
  const std::string counted = section.one_of({"nodes", "cells"}, true);
  const bool sized = section.one_of({"size", "spacing"}, false) == "size";
  const Value count = section.require(counted);
  const std::array<Value, 3> counts = count.triple();
  const std::array<Value, 3> lengths = section.get(sized ? "size" : "spacing", "1").triple();
  const std::array<Value, 3> origin = section.get("origin", "0").triple();
  const int more = counted == "cells" ? 1 : 0;
  Grid& grid = problem.grid;
  for (int axis = 0; axis < 3; ++axis) {
    grid.nodes[axis] = static_cast<int>(counts[axis].whole(2 - more, most_nodes_on_an_axis)) + more;
    grid.spacing[axis] = lengths[axis].positive() / (sized ? grid.nodes[axis] - 1 : 1);
    grid.origin[axis] = origin[axis].number();
    const double aspect = grid.spacing[axis] / grid.spacing[0];
    if (grid.spacing[axis] < 1e-60 || grid.spacing[axis] > 1e60 || aspect < 1e-9 || aspect > 1e9) {
      lengths[axis].fail(fmt::format("a spacing of {} along {} is out of range", grid.spacing[axis],
                                     axis_names.at(axis)),
                         "keep spacings from 1e-60 to 1e60, and within 1e9 of each other");
    }
    if (std::fabs(grid.origin[axis]) > 1e9 * grid.spacing[axis]) {
      origin[axis].fail(
          "the origin is over 1e9 spacings from 0, where coordinates cannot tell nodes apart well",
          "move the grid nearer to 0");
    }
  }
  if (1.0 * grid.nodes[0] * grid.nodes[1] * grid.nodes[2] > most_nodes) {
    count.fail(
        fmt::format("a grid of {} nodes is too large for any memory", fmt::join(grid.nodes, " x ")),
        "use fewer nodes: 1025 on each axis already take some 40 GiB");
  }
  problem.grid_place = count.place();
}

Settings read_solver(const Value& value) {
  const Keys section =
      value.section({"method", "precision", "stop", "tolerance", "max_iterations", "check_every"});
  Settings settings;
  const Value method = section.get("method", name_of(settings.method));
  settings.method = method.keyword<Method>();
  settings.method_place = method.place();
  settings.precision = section.get("precision", name_of(settings.precision)).keyword<Precision>();
  settings.stop = section.get("stop", name_of(settings.stop)).keyword<Stop>();
  settings.tolerance =
      section.get("tolerance", settings.precision == Precision::float32 ? 1e-4 : settings.tolerance)
          .positive();
  settings.max_iterations =
      section.get("max_iterations", static_cast<double>(settings.max_iterations))
          .whole(0, 1'000'000'000'000'000'000);
  settings.check_every =
      static_cast<int>(section.get("check_every", settings.check_every).whole(1, 1'000'000'000));
  return settings;
}

void read_problem(const Keys& root, Problem& problem) {
  read_grid(root.require("grid"), problem);
  read_boundary(root.get("boundary", "{all: {potential: 0}}"), problem);
  const Value permittivity = root.get("permittivity", "1");
  problem.permittivity = permittivity.is_map()
                             ? Distribution(read_dataset(permittivity, problem.grid, true))
                             : Distribution(read_scalar_permittivity(permittivity));
  if (const auto length = root.find("screening_length"))
    problem.screening_length = read_screening_length(*length);
  read_materials(root.get("materials", "[]"), problem);
  read_electrodes(root.get("electrodes", "[]"), problem);
  read_sources(root.get("sources", "[]"), problem);
  problem.neutralize = root.get("neutralize", "false").boolean();
  if (const auto exact = root.find("exact")) problem.exact = exact->scalar();
}

}  // namespace

int Config::unit_solves() const {
  return static_cast<int>(output.unit_potentials.size() +
                          (output.capacitance ? problem.electrodes.size() : 0));
}

Config load_config(const std::filesystem::path& file, const std::vector<std::string>& settings) {
  return parse_config(read_config_bytes(file), file, settings);
}

Config parse_config(std::string_view bytes, const std::filesystem::path& file,
                    const std::vector<std::string>& settings) {
  Tree::Pointer tree = parse_yaml(decode(bytes), file);
  for (const std::string& setting : settings) tree = apply_setting(tree, setting);
  Reading reading{file.parent_path(), {}, {file}, {}, {}};
  Tree echo;
  const Keys root = Value(reading, tree, echo, {})
                        .section({"units", "parameters", "grid", "boundary", "permittivity",
                                  "screening_length", "materials", "electrodes", "sources",
                                  "neutralize", "exact", "solver", "output"});
  Config config;
  read_units(root.get("units", "none"), config);
  read_parameters(root.get("parameters", "{}"));
  read_problem(root, config.problem);
  config.settings = read_solver(root.get("solver", "{}"));
  config.output = read_output(root.get("output", "{}"), config, file);
  warn_of_unused_settings(*tree, reading);
  config.resolved = emit_yaml(echo);
  config.inputs = std::move(reading.inputs);
  config.warnings = std::move(reading.warnings);
  config.digest_datasets = [digests = std::move(reading.digests)] {
    std::string text;
    for (const auto& digest : digests) text += fmt::format("{:016x}", digest());
    return text;
  };
  return config;
}

}  // namespace poisson3d::io
