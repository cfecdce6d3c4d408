#include "solver/assembly/cut_cell_charge.hpp"

#include <bit>

#include "solver/sampling/charges.hpp"

namespace poisson3d {

void absorb_in_walls(const Discretization& discretization, const Box& chunk,
                     const ChargesAt& charges_at, CutCellCharge& cut) {
  const Scene& scene = discretization.scene;
  std::vector<Int3> nodes;
  for (int side = 0; side < side_count; ++side) {
    if (scene.walls[side].kind != Wall::Kind::fixed) continue;
    nodes.clear();
    for_each_node(chunk.intersection(scene.lattice.box().face(side)),
                  [&](Int3 at) { nodes.push_back(at); });
    const std::vector<double> charges = charges_at(nodes);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (charges[i] == 0 || discretization.coverage.covers(nodes[i])) continue;
      cut.absorbed[scene.electrodes.size() + side] +=
          charges[i] / std::popcount(scene.fixed_walls_at(nodes[i]));
    }
  }
}

// A link that an electrode shortens is split in its middle like any other: the node has the charge
// on its side, and the electrode the rest.
CutCellCharge cut_cell_charge(const Discretization& discretization, const Box& chunk,
                              const ChargesAt& charges_at) {
  const Scene& scene = discretization.scene;
  CutCellCharge cut{std::vector<double>(scene.electrodes.size() + side_count), {}, 0};
  const auto first = std::ranges::lower_bound(discretization.contacts, chunk.lo,
                                              NodeList<Contact>::precedes, &Contact::at);
  std::vector<Int3> nodes;
  for (auto next = first; next != discretization.contacts.end() && chunk.contains(next->at); ++next)
    nodes.push_back(next->at);
  const std::vector<double> charges = charges_at(nodes);
  for (auto contact = first; contact != first + std::ssize(nodes); ++contact) {
    if (contact->is_shunt()) continue;
    const int axis = axis_of(contact->side);
    const int node = contact->at[axis];
    if (scene.volume(contact->at) == 0) continue;  // It lies in the padding, which holds no charge.
    const double whole_link = charges[contact - first] / scene.width(axis, node);
    const auto beyond_face = [&](double way) {
      return scene.width_beyond_face(contact->at, contact->side, way) * whole_link;
    };
    const double added = beyond_face(contact->length);
    const double to_node =
        scene.fixed_walls_at(contact->at) == 0 ? beyond_face(contact->length / 2) : 0;
    cut.added += added;
    cut.absorbed[contact->electrode] += added - to_node;
    append_term(cut.terms, contact->at, to_node);
  }
  return cut;
}

FreeVolume free_volume(const Discretization& discretization) {
  const Scene& scene = discretization.scene;
  const auto volume_at = [&](const std::vector<Int3>& nodes) {
    std::vector<double> volumes(nodes.size());
    std::ranges::transform(nodes, volumes.begin(), [&](Int3 at) { return scene.volume(at); });
    return volumes;
  };
  FreeVolume volume{scene.whole_volume(),
                    cut_cell_charge(discretization, scene.lattice.box(), volume_at)};
  absorb_in_walls(discretization, scene.lattice.box(), volume_at, volume.cut);
  for (const Span& span : discretization.coverage.spans()) {
    const auto [first, j, k] = span.first;
    double length = 0;
    for (int i = first; i < first + span.length; ++i) length += scene.width(0, i);
    volume.cells -= length * (scene.width(1, j) * scene.width(2, k));
  }
  return volume;
}

}  // namespace poisson3d
