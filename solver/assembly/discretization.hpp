#pragma once

#include <vector>

#include "solver/assembly/terminals.hpp"
#include "solver/assembly/walls.hpp"
#include "solver/system/footprint.hpp"
#include "solver/system/system.hpp"

namespace poisson3d {

/// What the host knows of a structure on its grid. All of it grows as a surface, not as a volume.
struct Discretization {
  /// Throws an `InputError` for a structure that cannot be solved as stated.
  explicit Discretization(const Structure& structure);
  /// With the copies of its lists that the system keeps.
  static Memory memory(const Footprint& size);

  Scene scene;
  Scales scales;
  Seams seams;
  Coverage coverage;
  std::vector<Contact> contacts;  ///< In (z, y, x) order, and with the shunts.
  std::vector<Bridge> bridges;
  ShuntReport shunts;
  Terminals terminals;
  WallTerms walls;
  bool grounded = false;  ///< Whether a wall fixes the potential.

  std::optional<Int3> first_unknown() const;
  /// The count of the system's electrodes: the real ones, and then the terminals.
  int entry_count() const { return static_cast<int>(scene.electrodes.size()) + terminals.size(); }
  bool floats(int entry) const {
    return entry < std::ssize(scene.electrodes) && scene.electrodes[entry].floats;
  }
  /// The sum over each node's contacts of the conductance times `weights[entry]`.
  HostArray<PointTerm> contact_terms(const std::vector<double>& weights) const;

 private:
  bool find_ground() const;
};

}  // namespace poisson3d
