#include "solver/assembly/discretization.hpp"

#include "solver/core/parallel.hpp"
#include "solver/model/contrast.hpp"
#include "solver/sampling/background.hpp"
#include "solver/sampling/charges.hpp"

namespace poisson3d {
namespace {

/// The background's, at the grid's lowest corner. A constant one so gives `System::uniform` its
/// diagonal of 1, whatever material lies there.
double reference_permittivity(const Scene& scene) {
  const Vec3& corner = scene.frame.bounds.lo;
  const double at_corner = Background(scene, Box::at({})).at_point(corner, corner);
  return at_corner == 0 ? some_permittivity(scene.stated) : at_corner;
}

/// About how many links end on electrodes: one for each node of each face of a part's bounds.
double count_contacts(const Structure& structure) {
  const Grid& grid = structure.grid;
  double count = 0;
  const Shape::Visit add = [&](const Shape& part) {
    const Box near = nodes_near(grid, part.bounds(), 0.5);
    for (int side = 0; side < side_count && !near.empty(); ++side) {
      const int axis = axis_of(side);
      const bool ends_inside = is_upper(side) ? part.bounds().hi[axis] < grid[axis].end()
                                              : part.bounds().lo[axis] > grid[axis].start();
      if (ends_inside || part.radius_along(axis) < infinity)
        count += static_cast<double>(near.face(side).size());
    }
  };
  for (const Electrode& electrode : structure.electrodes)
    electrode.shape->for_each_primitive(Frame::of(grid).with_slack(), Shape::Holes::visited, add);
  return std::min(count, static_cast<double>(grid.box().size()));
}

}  // namespace

Discretization::Discretization(const Structure& structure)
    : scene(structure), scales(Scales::of(scene, reference_permittivity(scene))), seams(scene) {
  ElectrodeGeometry geometry = trace_electrodes(scene, seams);
  contacts = add_gaps_beside_wall_sheets(scene, seams, geometry);
  coverage = std::move(geometry.coverage);
  connect_electrodes(scene, scales, geometry.gaps, contacts, bridges);
  Continuations continuations;
  shunts = add_shunts(scene, scales, coverage, contacts, continuations);
  terminals = Terminals(scene, scales, seams, geometry.gaps, contacts, bridges, continuations);
  require_met(scene, std::move(geometry.is_met), contacts);
  walls = WallTerms(scene, scales, coverage);
  grounded = find_ground();
}

Memory Discretization::memory(const Footprint& size) {
  const Memory wall_terms = WallTerms::memory(size);
  if (size.structure->electrodes.empty()) return wall_terms;
  // The host first holds each contact as pieces and as a gap, and the heap keeps much of that.
  const double count = count_contacts(*size.structure) + count_shunts(*size.structure);
  const double row_starts = sizeof(int) * size.rows / size.share;
  // Where a potential varies, each contact has a terminal, and each covered node a value.
  double varying = 0;
  for (const Electrode& electrode : size.structure->electrodes) {
    if (!electrode.varies) continue;
    varying +=
        sizeof(PointTerm) *
        static_cast<double>(nodes_near(size.structure->grid, electrode.shape->bounds(), 0).size());
  }
  if (varying > 0) varying += count * (sizeof(Lead) + sizeof(ContactRun) + 3 * sizeof(ContactSums));
  return wall_terms + Memory{varying * size.share, 2 * varying} +
         Memory{count * size.share * (sizeof(Contact) + sizeof(int)),
                count * (2 * sizeof(Contact) + 2 * sizeof(Gap)) + row_starts};
}

bool Discretization::find_ground() const {
  bool found = std::ranges::any_of(walls.grounds(), [](double ground) { return ground > 0; });
  for (int side = 0; side < side_count && !found; ++side) {
    if (scene.walls[side].kind != Wall::Kind::fixed) continue;
    for_each_node(scene.lattice.box().face(side),
                  [&](Int3 at) { found = found || !coverage.covers(at); });
  }
  return found;
}

std::optional<Int3> Discretization::first_unknown() const {
  const Box box = scene.free_box();
  for (Index index = 0; index < box.size(); index += box.extent(0)) {
    Int3 at = box.node(index);
    for (const Span& span : coverage.row(at[1], at[2])) {
      if (span.first[0] <= at[0]) at[0] = std::max(at[0], span.first[0] + span.length);
    }
    if (box.contains(at)) return at;
  }
  return std::nullopt;
}

HostArray<PointTerm> Discretization::contact_terms(const std::vector<double>& weights) const {
  return parallel_collect<PointTerm>(
      std::ssize(contacts), [&](Index first, std::vector<PointTerm>& terms) {
        const Int3 at = contacts[first].at;
        if (first > 0 && contacts[first - 1].at == at) return;
        for (auto contact = contacts.begin() + first;
             contact != contacts.end() && contact->at == at; ++contact) {
          const double weight = weights[terminals.entry_of(contact - contacts.begin(), *contact)];
          if (weight != 0) append_term(terms, at, contact->conductance * weight);
        }
      });
}

}  // namespace poisson3d
