#pragma once

// A contact need not end on one potential of one electrode: that may vary, or a seam may part the
// link. It then ends on a terminal, whose potential is a weighted mean over points of conductors.
// To the system, each terminal is one more driven electrode, after the real ones.

#include "solver/assembly/seam_shares.hpp"
#include "solver/assembly/shunts.hpp"

namespace poisson3d {

class Terminals {
 public:
  Terminals() = default;
  Terminals(const Scene& scene, const Scales& scales, const Seams& seams, std::span<const Gap> gaps,
            const std::vector<Contact>& contacts, const std::vector<Bridge>& bridges,
            const Continuations& continuations);

  int size() const { return static_cast<int>(first_leads_.size()) - 1; }
  /// The system's electrode on which a contact ends, by its place in the list of all.
  int entry_of(Index place, const Contact& contact) const {
    return entries_.empty() ? contact.electrode : entries_[place];
  }
  /// Between the system's electrodes.
  const std::vector<Bridge>& bridges() const { return bridges_; }

  std::vector<double> potentials(const Scene& scene, const Sources& sources) const;
  /// What each conductor has of the flow out of each terminal.
  std::vector<FlowShare> flow_shares(const Scene& scene) const;

 private:
  /// Returns its entry.
  int add(const Scene& scene, const std::vector<Lead>& leads);
  void add_bridges(const Scene& scene, const Scales& scales, std::span<const Gap> gaps,
                   const std::vector<Bridge>& bridges);

  std::vector<int> entries_;  ///< For each contact, unless none ends on a terminal.
  std::vector<Lead> leads_;
  std::vector<std::size_t> first_leads_{0};  ///< Of each terminal, and then their count.
  std::vector<Bridge> bridges_;
};

/// The potentials of the nodes in a box that electrodes cover whose potentials vary.
HostArray<PointTerm> varying_potentials(const Scene& scene, const Coverage& coverage,
                                        const Sources& sources, const Box& box);

/// The links that lie in such an electrode's square face are left out, and those beside it reach
/// only so far. This is the energy that the field along the face has beyond theirs.
double energy_along_faces(const Scene& scene, const std::vector<Contact>& contacts,
                          const Sources& sources);

}  // namespace poisson3d
