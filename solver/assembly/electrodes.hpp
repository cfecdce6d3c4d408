#pragma once

#include "solver/sampling/coverage.hpp"
#include "solver/sampling/scales.hpp"
#include "solver/surfaces/seams.hpp"
#include "solver/system/system.hpp"

namespace poisson3d {

/// A free stretch of the link from `at` up `axis` that ends on an electrode. Each end is an
/// electrode's number, or `no_electrode` where it is the link's own node.
struct Gap {
  Int3 at{};
  int axis = 0;
  Interval part;
  std::array<int, 2> ends{};
};

struct ElectrodeGeometry {
  Coverage coverage;
  HostArray<Gap> gaps;       ///< In (z, y, x) order.
  std::vector<bool> is_met;  ///< For each electrode, whether any grid line meets it.
};

/// Casts a ray along every grid line. Throws an `InputError` for two electrodes that overlap.
ElectrodeGeometry trace_electrodes(const Scene& scene, const Seams& seams);
/// Throws one for an electrode that no grid line meets, and that has no shunt either.
void require_met(const Scene& scene, std::vector<bool> is_met,
                 const std::vector<Contact>& contacts);

/// For gaps in (z, y, x) order. One may also be a whole link.
std::vector<double> conductances_of(const Scene& scene, const Scales& scales,
                                    std::span<const Gap> gaps);

/// Those of one node, from a list in (z, y, x) order.
template <class Contacts>
auto contacts_at(Contacts& contacts, Int3 at) {
  const auto [first, end] = std::equal_range(
      contacts.begin(), contacts.end(), Contact{at},
      [](const Contact& a, const Contact& b) { return NodeList<Contact>::precedes(a.at, b.at); });
  return std::span(first, end);
}

/// The point in which a contact meets its electrode.
Vec3 end_of(const Scene& scene, const Contact& contact);
/// The squared cosine between a contact and the normal of the face that it ends on.
double squareness(const Scene& scene, const Contact& contact);

/// Gives each gap its conductance, as one more contact or as part of a bridge.
void connect_electrodes(const Scene& scene, const Scales& scales, std::span<const Gap> gaps,
                        std::vector<Contact>& contacts, std::vector<Bridge>& bridges);

}  // namespace poisson3d
