#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/config/accuracy.hpp"
#include "io/config/grid.hpp"
#include "io/config/readers.hpp"
#include "io/config/text.hpp"
#include "io/encoding.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/text.hpp"

namespace poisson3d::io {
namespace {

void read_units(const Value& value, Config& config) {
  const std::vector<std::string> names{"none", "m", "cm", "mm", "um", "nm"};
  constexpr std::array metres{0.0, 1.0, 1e-2, 1e-3, 1e-6, 1e-9};
  const std::size_t unit = value.is("\u00B5m") || value.is("\u03BCm") ? 4 : value.choice(names);
  config.length_unit = unit == 0 ? "1" : names[unit];
  if (unit > 0) config.problem.structure.unit = metres.at(unit);
}

void read_solver(const Value& value, Config& config) {
  const Keys section = value.section(
      {"method", "precision", "stop", "tolerance", "max_iterations", "check_every", "max_seconds"});
  Settings& settings = config.settings;
  if (config.accuracy) settings.tolerance = tolerance_for(config.accuracy->target);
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
  if (const auto limit = section.find("max_seconds")) {
    const double seconds = limit->positive();
    if (config.accuracy) config.accuracy->max_seconds = seconds;
    if (!config.accuracy)
      value.reading().warnings.emplace_back(
          "solver.max_seconds has no effect, since it limits the search for an 'accuracy'");
  }
  if (config.accuracy) fit_settings_to_search(config, value.reading().warnings);
}

void read_problem(const Keys& root, const GridReader& grid, Problem& problem) {
  Structure& structure = problem.structure;
  root.owner().reading().lacks_box = grid.lacks_box();
  root.owner().reading().unit = structure.unit;
  read_boundary(root.get("boundary", "{all: {potential: 0}}"), problem);
  const Value permittivity = root.get("permittivity", "1");
  structure.permittivity =
      permittivity.is_map()
          ? Distribution(read_dataset(permittivity, structure.grid, true))
          : Distribution(read_scalar_permittivity(permittivity, structure.along_axes));
  if (const auto length = root.find("screening_length"))
    structure.screening_length = read_screening_length(*length);
  read_materials(root.get("materials", "[]"), structure);
  structure.has_zeros = permittivity.reading().has_zeros;
  if (constant_of(structure.permittivity) == 0 && structure.materials.empty())
    permittivity.fail("the permittivity is 0 everywhere", "add a material that has another");
  read_electrodes(root.get("electrodes", "[]"), problem);
  read_sources(root.get("sources", "[]"), problem);
  if (!grid.lacks_box()) grid.finish(structure);
  problem.sources.neutralize = root.get("neutralize", "false").boolean();
  if (const auto exact = root.find("exact")) problem.exact = exact->scalar();
}

/// A copy in which each place is the path of keys that leads to it.
Tree::Pointer marked_by_keys(const Tree& tree, const std::string& path) {
  const Mark mark{std::make_shared<const std::string>(path)};
  Tree copy{tree.kind, mark, tree.text};
  for (const Tree::Entry& entry : tree.entries) {
    const std::string key =
        tree.kind == Tree::Kind::list ? std::to_string(copy.entries.size()) : quote(entry.key);
    const Tree::Pointer value = marked_by_keys(*entry.value, fmt::format("{}[{}]", path, key));
    copy.entries.push_back({entry.key, value->mark, value, entry.merged});
  }
  return std::make_shared<const Tree>(std::move(copy));
}

const Tree* entry_in_map(const Tree* map, std::string_view key) {
  if (map == nullptr || map->kind != Tree::Kind::map) return nullptr;
  const auto found = std::ranges::find(
      map->entries, key, [](const Tree::Entry& entry) { return keyword_of(entry.key); });
  return found == map->entries.end() || found->value->kind == Tree::Kind::null ? nullptr
                                                                               : found->value.get();
}

/// The section of the permittivity's dataset, or else of the first density or mask that has one.
std::optional<Keys> first_dataset(const Keys& root) {
  if (const auto permittivity = root.find("permittivity"); permittivity && permittivity->is_map())
    return dataset_section(*permittivity);
  for (const auto& [list, keys] : {std::pair{"sources", source_keys()},
                                   {"materials", material_keys()},
                                   {"electrodes", electrode_keys()}}) {
    for (const Value& item : root.get(list, "[]").list()) {
      const Tree* density = entry_in_map(&item.tree(), "density");
      if (density != nullptr && density->kind == Tree::Kind::map)
        return dataset_section(item.section(keys).require("density"));
      if (entry_in_map(&item.tree(), "mask") != nullptr)
        return mask_section(item.section(keys).require("mask"));
    }
  }
  return std::nullopt;
}

/// Where the grid has no count and needs one: the setting that takes it from the first dataset.
std::optional<std::string> count_from_dataset(const Keys& root) {
  const Tree* grid = entry_in_map(&root.owner().tree(), "grid");
  const auto has = [&](std::string_view key) { return entry_in_map(grid, key) != nullptr; };
  if (has("nodes") || has("cells") || has("coordinates") ||
      (has("size") && (has("spacing") || root.has("accuracy"))))
    return std::nullopt;
  const std::optional<Keys> dataset = first_dataset(root);
  if (!dataset) return std::nullopt;
  const bool is_axial =
      has("axial") && root.require("grid").section(grid_keys()).require("axial").boolean();
  return fmt::format("grid.nodes=[{}]", fmt::join(nodes_of_dataset(*dataset, is_axial), ", "));
}

/// A config that leaves out the grid's box or its count is read twice: once to find that, and then
/// with it.
Config read_tree(const Tree::Pointer& tree, const ConfigSource& source, OpenImages& images) {
  const std::filesystem::path& file = source.file;
  Reading reading{file.parent_path(), {}, {file}, {}, {}};
  reading.arrays = source.arrays;
  reading.images = &images;
  Tree echo;
  const std::vector<std::string> keys{"units",      "parameters",   "accuracy",         "grid",
                                      "boundary",   "permittivity", "screening_length", "materials",
                                      "electrodes", "sources",      "neutralize",       "exact",
                                      "solver",     "output"};
  const Keys root = Value(reading, tree, echo, {}).section(keys);
  Config config;
  read_units(root.get("units", "none"), config);
  read_parameters(root.get("parameters", "{}"));
  // A root of its own, so that this look leaves no trace in the echo.
  Tree no_echo;
  if (const auto count = count_from_dataset(Value(reading, tree, no_echo, {}).section(keys)))
    return read_tree(apply_setting(tree, *count), source, images);
  if (const auto accuracy = root.find("accuracy")) config.accuracy = {read_accuracy(*accuracy)};
  reading.has_accuracy = config.accuracy.has_value();
  const Value grid_value = config.accuracy ? root.get("grid", "{}") : root.require("grid");
  const GridReader grid(grid_value, config.problem.structure);
  read_problem(root, grid, config.problem);
  read_solver(root.get("solver", "{}"), config);
  config.output = read_output(root.get("output", "{}"), config, file);
  if (grid.lacks_box()) {
    Tree::Pointer boxed = tree;
    for (const std::string& setting : box_settings(config, grid.open_axes(), grid_value))
      boxed = apply_setting(boxed, setting);
    return read_tree(boxed, source, images);
  }
  if (config.accuracy) choose_first_grid(config, grid.open_axes());
  warn_of_unused_settings(*tree, reading);
  config.resolved = emit_yaml(echo);
  config.arrays = source.arrays;
  config.inputs = std::move(reading.inputs);
  config.warnings = std::move(reading.warnings);
  // Copies of the config share the text, so the datasets are read for it once.
  config.datasets_digest =
      std::async(std::launch::deferred, [digests = std::move(reading.digests)] {
        std::string text;
        for (const auto& digest : digests) text += fmt::format("{:016x}", digest());
        return text;
      }).share();
  return config;
}

}  // namespace

Workload Config::workload() const {
  const Grid& grid = problem.structure.grid;
  Workload work;
  work.has_block = output.capacitance && !output.limits;
  work.unit_solves =
      static_cast<int>(output.unit_potentials.size() +
                       (output.capacitance ? problem.structure.electrodes.size() : 0));
  work.returns_potential = output.returns_potential;
  work.keeps_starts = accuracy.has_value();
  const auto add = [&](const Box& box, const std::vector<Quantity>& quantities) {
    const double nodes = static_cast<double>(std::min(box.size(), chunk_nodes));
    for (const Quantity quantity : quantities) {
      const int components = traits_of(quantity).components;
      work.sampled_values = std::max(work.sampled_values, nodes * components);
      if (!traits_of(quantity).is_solved)
        work.sampled_inputs = std::max(work.sampled_inputs, nodes);
      // HDF5 keeps the chunks of a compressed array in its cache.
      const double bytes = sizeof(double) * components * static_cast<double>(box.size());
      if (output.compression > 0)
        work.cache_bytes = std::max(work.cache_bytes, std::min<double>(bytes, hdf5::cache_bytes));
    }
  };
  add(grid.box(), output.volume);
  if (problem.exact) add(grid.box(), {Quantity::potential});
  for (const SliceRequest& slice : output.slices) add(slice.section(grid).box, slice.quantities);
  return work;
}

Config config_from(const ConfigSource& source) {
  Tree::Pointer tree = parse_yaml(
      file_to_utf8(source.text ? *source.text : read_config_bytes(source.file)), source.file);
  if (source.is_generated) tree = marked_by_keys(*tree, source.file);
  for (const std::string& setting : source.settings) tree = apply_setting(tree, setting);
  OpenImages images;
  return read_tree(tree, source, images);
}

}  // namespace poisson3d::io
