#pragma once

// The part of the shunts (see shunts.hpp) that follows from the geometry alone.

#include "solver/sampling/coverage.hpp"
#include "solver/sampling/scales.hpp"
#include "solver/surfaces/singularity.hpp"

namespace poisson3d {

/// A node's shunt, as far as it is known without the links' permittivities.
struct ShuntDraft {
  Int3 at{};
  int electrode = 0;
  int side = 0;  ///< The one on which S falls most.
  Index station = 0;
  bool knows_the_media = false;
  bool is_vital = false;  ///< Whether its station's other shunts are wrong without it.
  double weight = 0;
  std::array<double, side_count> rise{};  ///< For each whole link, (S_j - S_i) / S_i.
  double bend = 0;                        ///< The Laplacian of S over S, times the cell's volume.
  double replaced = 0;                    ///< The conductance of its contacts with that surface.
  double shortest = 1;                    ///< The least of their lengths, in steps.
  int curve = -1;                         ///< As `Crease::curve`.
  Vec3 point{};                           ///< Where the node lies, in the period of the station.

  /// Two primitives may have the same edge, and two stations the same node.
  bool repeats(const ShuntDraft& other) const {
    if (curve >= 0 && curve == other.curve) return true;
    return std::ranges::equal(rise, other.rise, [](double one, double another) {
      return std::fabs(one - another) <= 1e-4 * (1 + std::fabs(one));
    });
  }
};

/// Whether a node has a link to another on a side.
inline bool has_link(const Scene& scene, Int3 at, int side) {
  return scene.lattice.count[axis_of(side)] > 1 && !scene.lattice.on_wall(at, side);
}

/// For the free nodes that a station serves. The contacts are in (z, y, x) order.
std::vector<ShuntDraft> draft_shunts(const Scene& scene, const Scales& scales,
                                     const Coverage& coverage, const std::vector<Contact>& contacts,
                                     const Station& station, const Singularity& form);

}  // namespace poisson3d
