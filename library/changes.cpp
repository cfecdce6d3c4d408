#include "library/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/config/datasets.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"

namespace poisson3d::library {
namespace {

/// The host is faster with a few charges, and warns of one that lies on a conductor.
constexpr Index most_charges_brought_to_the_host = 1024;

bool is_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void require_finite(std::span<const double> values, const std::string& place) {
  if (!is_finite(values)) throw InputError(place, "a value is NaN or infinite");
}

/// The place of a name among the electrodes and then the fixed walls.
std::size_t find_conductor(const std::vector<std::string>& names, const std::string& name,
                           double value, const std::string& place) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError(place, "there is no electrode or fixed wall named " + io::quote(name),
                     io::suggest(name, names, "the names are"));
  }
  if (!std::isfinite(value))
    throw InputError(place, "the value for " + io::quote(name) + " is NaN or infinite");
  return static_cast<std::size_t>(found - names.begin());
}

void change_conductors(const Structure& structure, const Variation& variation, Varied& varied) {
  const std::vector<std::string> names = structure.conductor_names();
  Sources& sources = varied.sources;
  for (const auto& [name, potential] : variation.potentials) {
    const std::size_t i = find_conductor(names, name, potential, "potentials");
    if (i < sources.electrodes.size()) {
      sources.electrodes[i] = {potential, false};
      varied.settings.push_back(
          fmt::format("{}.potential={}", structure.electrodes[i].keys, potential));
      varied.settings.push_back(structure.electrodes[i].keys + ".charge=null");
    } else {
      sources.walls.at(std::ranges::find(wall_names, name) - wall_names.begin()) = {potential};
      varied.settings.push_back(fmt::format("boundary.{}={{potential: {}}}", name, potential));
    }
  }
  for (const auto& [name, charge] : variation.charges) {
    const std::size_t i = find_conductor(names, name, charge, "charges");
    if (i >= sources.electrodes.size() || !structure.electrodes[i].floats) {
      throw InputError("charges",
                       io::quote(name) + " does not float, so it cannot be given a charge",
                       "only an electrode with a 'charge' in the config floats");
    }
    if (variation.potentials.contains(name))
      throw InputError("charges", io::quote(name) + " is given both a potential and a charge",
                       "keep one");
    sources.electrodes[i] = {charge, true};
    varied.settings.push_back(fmt::format("{}.charge={}", structure.electrodes[i].keys, charge));
  }
}

SharedArray copy_on_host(const SharedArray& array) {
  SharedArray copy = SharedArray::allocate(ElementType::of<double>(), array.shape);
  array.read({reinterpret_cast<double*>(copy.first), static_cast<std::size_t>(copy.size())});
  return copy;
}

/// For a table that is dense, in float64 and on the host.
ChargeList list_over(const SharedArray& table) {
  const std::span<const double> values = table.as_doubles().value_or(std::span<const double>());
  parallel_for_blocks(table.shape[0], 1 << 14, [&](Index /*block*/, Index first, Index end) {
    for (Index row = first; row < end; ++row) {
      if (is_finite(values.subspan(4 * row, 4))) continue;
      throw InputError("points", fmt::format("row {} holds a value that is NaN or infinite", row),
                       "remove that row");
    }
  });
  static_assert(sizeof(PointCharge) == 4 * sizeof(double));
  return {{reinterpret_cast<const PointCharge*>(values.data()), values.size() / 4}, table.owner};
}

// An output of the density is sampled when it is written, and by then the program may have changed
// its arrays. So for that they are copied.
void add_points(const io::Config& config, SharedArray table, std::optional<int> gpu, Varied& varied,
                SpaceCharge& more) {
  io::require_table_of_charges("the array", {table.shape.begin(), table.shape.end()}, "points");
  const std::string name = "the points of one solve";
  varied.more_sources.push_back(fmt::format("{{charges: {{array: {}}}}}", name));
  const bool is_few = table.shape[0] <= most_charges_brought_to_the_host;
  const bool needs_copy = is_few || config.output.shows(Quantity::density);
  if (table.gpu && table.gpu == gpu && !needs_copy && !config.accuracy) {
    more.tables.push_back({std::move(table), "points"});
    return;
  }
  if (needs_copy || !table.as_doubles()) table = copy_on_host(table);
  more.charges.push_back({list_over(table), "points"});
  varied.arrays.emplace_back(name, std::make_shared<const io::GivenArray>(table));
}

void add_density(const io::Config& config, const SharedArray& values, Varied& varied,
                 SpaceCharge& more) {
  const bool needs_copy = config.output.shows(Quantity::density) && values.shape.size() <= 3;
  const auto given =
      std::make_shared<const io::GivenArray>(needs_copy ? copy_on_host(values) : values);
  Dataset dataset = io::dataset_of(given, config.problem.structure.grid, "density");
  const std::string name = "the density of one solve";
  varied.more_sources.push_back(
      fmt::format("{{density: {{array: {}, centering: {}}}}}", name,
                  dataset.centering == Dataset::Centering::cells ? "cells" : "nodes"));
  // A dataset is spread evenly over a grid that `refine` or `accuracy` has graded.
  const bool can_be_stated = std::ranges::all_of(dataset.grid.axes, &Axis::is_even);
  if (!given->array().gpu && can_be_stated) varied.arrays.emplace_back(name, given);
  more.densities.push_back({std::move(dataset), {}, "the density"});
}

}  // namespace

Varied vary(const io::Config& config, const Variation& variation, std::optional<int> gpu) {
  Varied varied{config.problem.sources};
  change_conductors(config.problem.structure, variation, varied);
  if (!variation.points && !variation.density) return varied;
  SpaceCharge more;
  if (variation.points) add_points(config, *variation.points, gpu, varied, more);
  if (variation.density) add_density(config, *variation.density, varied, more);
  varied.sources.space_charges.push_back(std::make_shared<const SpaceCharge>(std::move(more)));
  return varied;
}

Guess guess_from(const Structure& structure, const SharedArray& potential,
                 const std::map<std::string, double>& electrodes) {
  const Box whole = structure.grid.box();
  if (potential.shape != SharedArray::Shape{whole.extent(2), whole.extent(1), whole.extent(0)}) {
    throw InputError("guess", "it holds no potential on this grid",
                     "give an answer of the same config, with 'potential' in output.volume");
  }
  std::vector<double> potentials;
  for (const Electrode& electrode : structure.electrodes) {
    const auto found = electrodes.find(electrode.name);
    potentials.push_back(found == electrodes.end() ? 0 : found->second);
  }
  require_finite(potentials, "guess");
  return [potential, whole, potentials](Iterate& iterate) {
    std::vector<double> values;
    for (const Box& chunk : chunks_of(iterate.own_nodes().intersection(whole))) {
      values.resize(static_cast<std::size_t>(chunk.size()));
      potential
          .block({chunk.lo[2], chunk.lo[1], chunk.lo[0]},
                 {chunk.extent(2), chunk.extent(1), chunk.extent(0)})
          .read(values);
      if (!iterate.accepts(values)) throw InputError("guess", "a value is NaN or infinite");
      iterate.set_potential(chunk, values);
    }
    iterate.set_state(potentials, {});
  };
}

}  // namespace poisson3d::library
