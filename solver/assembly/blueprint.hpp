#pragma once

#include <vector>

#include "solver/assembly/sources.hpp"
#include "solver/assembly/walls.hpp"
#include "solver/system/system.hpp"

namespace poisson3d {

/// What the host knows of a discretised problem. None of it grows as the grid's volume.
struct Blueprint {
  /// Throws an `InputError` for a problem that cannot be solved as stated.
  explicit Blueprint(Problem stated);

  Problem problem;
  Lattice lattice;
  Scales scales;
  Coverage coverage;
  std::vector<Contact> contacts;  ///< In (z, y, x) order.
  std::vector<Bridge> bridges;
  FaceTerms faces;
  std::vector<PointTerm> charges;  ///< The point charges' shares, in (z, y, x) order.
  Moments charge_moments;
  bool grounded = false;  ///< Whether a wall fixes the potential.
  std::vector<std::string> warnings;

  bool is_covered(Int3 at) const { return coverage.electrode_at(at) != no_electrode; }
  std::optional<Int3> first_unknown() const;

  /// Calls `visit(node, term)` for one wall's face terms, with the node's share multiplied in.
  template <class Visit>
  void for_each_face_term(int side, Visit&& visit) const {
    if (!has_side(faces.faces.sides, side)) return;
    for_each_node(lattice.box().face(side), [&](Int3 at) {
      const FaceTerm& term = faces.at(at, side);
      visit(at, FaceTerm{lattice.share(at) * term.ground, lattice.share(at) * term.inflow});
    });
  }

  /// The sum over each node's contacts of the conductance times `weights[electrode]`.
  std::vector<PointTerm> contact_terms(const std::vector<double>& weights) const;

 private:
  void connect(const std::vector<Gap>& gaps);
  bool find_ground() const;
};

}  // namespace poisson3d
