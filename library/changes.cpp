#include "library/changes.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "solver/core/chunks.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

void require_finite(std::span<const double> values, const std::string& place) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw InputError(place, "a value is NaN or infinite");
}

/// The place of a name among the electrodes and then the fixed walls.
std::size_t find_conductor(const std::vector<std::string>& names, const std::string& name,
                           const std::string& place) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw InputError(place, "there is no electrode or fixed wall named " + io::quote(name),
                   io::suggest(name, names, "the names are"));
}

void change_conductors(const Structure& structure, const Changes& changes, Sources& sources) {
  const std::vector<std::string> names = structure.conductor_names();
  for (const auto& [name, potential] : changes.potentials) {
    require_finite({&potential, 1}, "potentials");
    const std::size_t i = find_conductor(names, name, "potentials");
    if (i < sources.electrodes.size()) {
      sources.electrodes[i] = {potential, false};
    } else {
      sources.walls.at(std::ranges::find(wall_names, name) - wall_names.begin()) = {potential};
    }
  }
  for (const auto& [name, charge] : changes.charges) {
    require_finite({&charge, 1}, "charges");
    const std::size_t i = find_conductor(names, name, "charges");
    if (i >= sources.electrodes.size() || !structure.electrodes[i].floats) {
      throw InputError("charges",
                       io::quote(name) + " does not float, so it cannot be given a charge",
                       "only an electrode with a 'charge' in the config floats");
    }
    if (changes.potentials.contains(name))
      throw InputError("charges", io::quote(name) + " is given both a potential and a charge",
                       "keep one");
    sources.electrodes[i] = {charge, true};
  }
}

Dataset dataset_of(const std::vector<double>& density, const Grid& grid) {
  const Box cells = Box::of(grid.cell_counts());
  const bool on_cells = std::ssize(density) == cells.size();
  if (!on_cells && std::ssize(density) != grid.box().size()) {
    throw InputError("density", "it has " + std::to_string(density.size()) + " values",
                     "the grid has " + std::to_string(grid.box().size()) + " nodes and " +
                         std::to_string(cells.size()) + " cells");
  }
  Dataset dataset = Dataset::held_in(
      density, grid, on_cells ? Dataset::Centering::cells : Dataset::Centering::nodes);
  dataset.place = "density";
  return dataset;
}

}  // namespace

Sources changed_sources(const Problem& problem, const Changes& changes) {
  Sources sources = problem.sources;
  change_conductors(problem.structure, changes, sources);
  if (changes.points.empty() && changes.density.empty()) return sources;
  SpaceCharge more;
  Charges& list = more.charges.emplace_back(Charges{{}, "points"});
  for (const std::array<double, 4>& point : changes.points) {
    require_finite(point, "points");
    list.points.push_back({{point[0], point[1], point[2]}, point[3]});
  }
  if (!changes.density.empty())
    more.densities.push_back({dataset_of(changes.density, problem.structure.grid)});
  sources.space_charges.push_back(std::make_shared<const SpaceCharge>(std::move(more)));
  return sources;
}

Guess guess_from(const Structure& structure, const Answer* earlier) {
  if (earlier == nullptr) return {};
  const Box whole = structure.grid.box();
  if (earlier->nodes != structure.grid.nodes() || std::ssize(earlier->potential) != whole.size()) {
    throw InputError("guess", "it holds no potential on this grid",
                     "give an answer of the same config, with 'potential' in output.volume");
  }
  require_finite(earlier->potential, "guess");
  std::vector<double> potentials;
  for (const Electrode& electrode : structure.electrodes) {
    const auto found = earlier->potentials.find(electrode.name);
    potentials.push_back(found == earlier->potentials.end() ? 0 : found->second);
  }
  require_finite(potentials, "guess");
  return [earlier = Dataset::held_in(earlier->potential, structure.grid), whole,
          potentials](Iterate& iterate) {
    std::vector<double> values;
    for (const Box& chunk : chunks_of(iterate.own_nodes().intersection(whole))) {
      values.resize(static_cast<std::size_t>(chunk.size()));
      earlier.read(chunk, values);
      iterate.set_potential(chunk, values);
    }
    iterate.set_state(potentials, {});
  };
}

}  // namespace poisson3d
