#include "solver/assembly/edges.hpp"

#include <bit>

namespace poisson3d {

// A fixed wall takes what lies on its nodes. A link that an electrode shortens is split in its
// middle like any other: the node has the charge on its side, and the electrode the rest.
Edges edges_of(const Blueprint& blueprint, const Box& chunk,
               const std::function<double(Int3)>& charge_at) {
  const Problem& problem = blueprint.problem;
  Edges edges{std::vector<double>(problem.electrodes.size() + side_count), {}, 0};
  for (int side = 0; side < side_count; ++side) {
    if (problem.walls[side].kind != Wall::Kind::fixed) continue;
    for_each_node(chunk.intersection(blueprint.lattice.box().face(side)), [&](Int3 at) {
      if (blueprint.is_covered(at)) return;
      edges.absorbed[problem.electrodes.size() + side] +=
          charge_at(at) / std::popcount(fixed_walls_at(problem, at));
    });
  }
  auto contact = std::ranges::lower_bound(blueprint.contacts, chunk.lo, NodeList<Contact>::precedes,
                                          &Contact::at);
  for (; contact != blueprint.contacts.end() && chunk.contains(contact->at); ++contact) {
    const int axis = axis_of(contact->side);
    const double whole_link =
        charge_at(contact->at) / blueprint.lattice.share(axis, contact->at[axis]);
    const double added = (contact->length - 0.5) * whole_link;
    const double to_node =
        fixed_walls_at(problem, contact->at) == 0 ? (contact->length - 1) / 2 * whole_link : 0;
    edges.added += added;
    edges.absorbed[contact->electrode] += added - to_node;
    append_term(edges.terms, contact->at, to_node);
  }
  return edges;
}

FreeVolume free_volume(const Blueprint& blueprint) {
  const Lattice& lattice = blueprint.lattice;
  FreeVolume volume{lattice.cells(),
                    edges_of(blueprint, lattice.box(), [&](Int3 at) { return lattice.share(at); })};
  for (const Span& span : blueprint.coverage.spans()) {
    const int last = span.first[0] + span.length - 1;
    const double ends =
        lattice.share(0, last) + (span.length == 1 ? 1 : lattice.share(0, span.first[0]));
    volume.cells -= (span.length - 2 + ends) * lattice.share_across(span.first, 0);
  }
  return volume;
}

}  // namespace poisson3d
