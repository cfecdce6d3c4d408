#include <fmt/format.h>

#include <algorithm>

#include "io/config/readers.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

std::vector<Quantity> read_quantities(const Value& value) {
  std::vector<Quantity> quantities;
  for (const Value& item : value.list()) {
    const auto quantity = item.keyword<Quantity>();
    if (std::ranges::find(quantities, quantity) == quantities.end()) quantities.push_back(quantity);
  }
  return quantities;
}

/// A group with an axis's name would hide that axis from netCDF's readers.
void refuse_axis_name(const std::string& name, const std::string& kind, const std::string& place) {
  if (std::ranges::find(axis_names, name) == axis_names.end()) return;
  throw InputError(
      place,
      fmt::format("{} cannot be named '{}', which is an axis in the result file", kind, name),
      "choose another name");
}

SliceRequest read_slice(const Named& entry, const Config& config) {
  const Keys section = entry.value.section({"x", "y", "z", "every", "quantities"});
  const std::string across = section.one_of({"x", "y", "z"}, true);
  const Value position = section.require(across);
  SliceRequest slice{entry.name, across.front() - 'x', position.number(), 0, {}, entry.mark.text()};
  refuse_axis_name(slice.name, "a slice", slice.place);
  const Grid& grid = config.problem.structure.grid;
  if (config.problem.structure.is_periodic(slice.axis) || grid[slice.axis].is_flat())
    slice.position = grid[slice.axis].wrapped(slice.position);
  if (!grid[slice.axis].spans(slice.position)) {
    position.fail(fmt::format("slice {} at {} = {} is outside the grid", quote(slice.name), across,
                              slice.position),
                  extent_text(grid, slice.axis) + "; positions are coordinates, not node numbers");
  }
  if (const auto every = section.find("every")) {
    slice.every = every->whole(1, 1'000'000'000'000'000);
    if (config.settings.method == Method::automatic) {
      every->fail("frames need a named method, since what an iteration is depends on it",
                  "set solver.method, for example to jacobi");
    }
  }
  const Value quantities = section.get("quantities", "[potential]");
  slice.quantities = read_quantities(quantities);
  if (slice.quantities.empty())
    quantities.fail("a slice needs at least one quantity", "list one, such as potential");
  return slice;
}

std::vector<int> read_unit_potentials(const Value& value,
                                      const std::vector<Electrode>& electrodes) {
  std::vector<std::string> names(electrodes.size());
  std::ranges::transform(electrodes, names.begin(), &Electrode::name);
  std::vector<int> chosen;
  if (const std::optional<bool> all = value.try_boolean()) {
    for (int e = 0; e < std::ssize(electrodes); ++e) {
      if (*all && !electrodes[e].floats) chosen.push_back(e);
    }
    if (*all && chosen.empty())
      value.fail("unit potentials need a driven electrode, and there is none",
                 "add one under 'electrodes'");
  } else {
    for (const Value& item : value.list()) {
      const std::string name = item.text();
      const auto e = static_cast<int>(std::ranges::find(names, name) - names.begin());
      if (e == std::ssize(names))
        item.fail("there is no electrode named " + quote(name),
                  suggest(name, names, "the electrodes are"));
      if (std::ranges::find(chosen, e) == chosen.end()) chosen.push_back(e);
    }
  }
  for (const int e : chosen)
    refuse_axis_name(names[e], "an electrode with a unit potential", electrodes[e].place);
  return chosen;
}

}  // namespace

std::pair<const char*, double> default_plane(const Grid& grid) {
  for (int axis = 2; axis >= 0; --axis) {
    if (grid[axis].is_flat()) return {axis_names.at(axis), grid[axis].start()};
  }
  const int middle = grid[2].nodes() / 2;
  return {axis_names[2], grid[2].coordinate(middle)};
}

bool Output::shows(Quantity quantity) const {
  return std::ranges::count(volume, quantity) > 0 ||
         std::ranges::any_of(slices, [&](const SliceRequest& slice) {
           return std::ranges::count(slice.quantities, quantity) > 0;
         });
}

Section SliceRequest::section(const Grid& grid) const {
  const Axis::Between between = grid[axis].locate(position);
  return {grid.box().with(axis, between.below, between.below + 1), axis, between.fraction};
}

Output read_output(const Value& value, const Config& config,
                   const std::filesystem::path& config_file) {
  const Keys section = value.section({"file", "volume", "slices", "probes", "capacitance",
                                      "unit_potentials", "compression", "checkpoint_seconds"});
  const Structure& structure = config.problem.structure;
  Output output;
  const std::filesystem::path by_default = config_file.filename().replace_extension(".h5");
  const Value file = section.get("file", yaml_text(by_default));
  output.file = file.text();
  if (!section.has("file")) output.file = by_default;
  output.file_place = file.place();
  output.volume = read_quantities(section.get("volume", "[potential]"));

  Names slice_names("slice");
  const auto [across, position] = default_plane(structure.grid);
  for (const Named& entry :
       section.get("slices", fmt::format("{{{}: {{{}: {}}}}}", default_slice, across, position))
           .named()) {
    slice_names.add(entry.name, entry.mark.text());
    output.slices.push_back(read_slice(entry, config));
  }
  Names probe_names("probe");
  for (const Named& entry : section.get("probes", "{}").named()) {
    output.probes.push_back(
        {probe_names.add(entry.name, entry.mark.text()),
         read_point_inside(entry.value, structure, "probe " + quote(entry.name))});
  }

  const Value capacitance = section.get("capacitance", fmt::format("{}", output.capacitance));
  output.capacitance = capacitance.boolean();
  if (output.capacitance && structure.electrodes.empty()) {
    capacitance.fail("a capacitance matrix needs electrodes, and there are none",
                     "a fixed wall's charge is reported anyway; to have it in the matrix, cover it "
                     "with a sheet electrode");
  }
  output.unit_potentials =
      read_unit_potentials(section.get("unit_potentials", "[]"), structure.electrodes);
  output.compression = static_cast<int>(section.get("compression", output.compression).whole(0, 9));
  output.checkpoint_seconds =
      section.get("checkpoint_seconds", output.checkpoint_seconds).positive();
  return output;
}

}  // namespace poisson3d::io
