#pragma once

// A link that ends near a seam ends on both of its sides. Each spot of a sheet is shared among the
// four links around it bilinearly, so that the seam acts from where it lies, and not from a node.

#include "solver/assembly/electrodes.hpp"

namespace poisson3d {

/// A point of a conductor, and its weight in a mean. The walls' numbers follow the electrodes'.
struct Lead {
  int conductor = 0;
  Vec3 point{};
  double weight = 1;
};

/// A wall's node may lie beside a sheet that takes a part of its link. This turns each such link
/// into a gap, and returns the contacts that cut it on the wall's side.
std::vector<Contact> add_gaps_beside_wall_sheets(const Scene& scene, const Seams& seams,
                                                 ElectrodeGeometry& geometry);

/// What a contact ends on; nothing, if that is all its own electrode. Throws an `InputError` where
/// two sheets overlap.
std::vector<Lead> seam_shares(const Scene& scene, const Seams& seams, const Contact& contact);

}  // namespace poisson3d
