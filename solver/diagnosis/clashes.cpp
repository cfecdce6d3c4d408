// Conductors that touch at different potentials, so that their charges have no limit.

#include <bit>

#include "solver/diagnosis/warnings.hpp"

namespace poisson3d {
namespace {

bool differ(double first, double second) {
  return std::fabs(first - second) > 1e-9 * std::fabs(first);
}

}  // namespace

std::set<std::array<int, 2>> electrodes_touching_walls(const Discretization& discretization,
                                                       const Sources& sources) {
  const Scene& scene = discretization.scene;
  std::set<std::array<int, 2>> touching;
  const Box free = scene.free_box();
  for (const Contact& contact : discretization.contacts) {
    if (free.contains(contact.at)) continue;
    const unsigned walls = scene.fixed_walls_at(contact.at) & ~axis_bits(axis_of(contact.side));
    if (walls == 0 || contact.is_shunt() || contact.conductance == 0) continue;
    const int side = std::countr_zero(walls);
    const Drive& drive = sources.electrodes[contact.electrode];
    const Vec3 end = end_of(scene, contact);
    const double wall = drive.pattern.varies() ? sources.walls[side].at(end)
                                               : sources.fixed_value(scene, contact.at);
    if (drive.is_charge || differ(wall, drive.potential_at(end)))
      touching.insert({contact.electrode, side});
  }
  return touching;
}

std::vector<Seams::Pair> clashing_seams(const Discretization& discretization,
                                        const Sources& sources) {
  std::vector<Seams::Pair> clashing;
  for (const auto& seam : discretization.seams.edges()) {
    const auto differ_at = [&](const Vec3& point) {
      return differ(sources.electrodes[seam.first[0]].potential_at(point),
                    sources.electrodes[seam.first[1]].potential_at(point));
    };
    if (std::ranges::any_of(seam.second, differ_at)) clashing.push_back(seam.first);
  }
  return clashing;
}

void warn_of_clashes(const Discretization& discretization, const Sources& sources,
                     Warnings& warnings) {
  const std::vector<Electrode>& electrodes = discretization.scene.electrodes;
  FirstOfMany at_walls(warnings);
  for (const auto& [electrode, side] : electrodes_touching_walls(discretization, sources)) {
    at_walls.add(label_of(electrodes[electrode]) + " touches the fixed wall " + wall_names[side] +
                 " at another potential, so the charges of both grow without limit on finer grids");
  }
  FirstOfMany at_seams(warnings);
  for (const auto& [first, second] : clashing_seams(discretization, sources)) {
    at_seams.add("electrodes '" + electrodes[first].name + "' and '" + electrodes[second].name +
                 "' share an edge, so the capacitance across that seam grows without limit on "
                 "finer grids, as do their charges at different potentials");
  }
}

Warnings warnings_about_capacitance(const Discretization& discretization) {
  Sources all_different;
  while (all_different.electrodes.size() < discretization.scene.electrodes.size())
    all_different.electrodes.push_back({static_cast<double>(all_different.electrodes.size() + 1)});
  Warnings warnings;
  warn_of_clashes(discretization, all_different, warnings);
  return warnings;
}

}  // namespace poisson3d
