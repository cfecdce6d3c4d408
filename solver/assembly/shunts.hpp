#pragma once

// Near an edge or a thin wire the potential is about a multiple of a known singular function S,
// which the 7-point stencil gets badly wrong. So each node i within a few steps is given one more
// conductance to the electrode, a shunt, that makes its equation exact for S:
//
//   shunt = sum over its links of g (S_j - S_i) / S_i
//
// It may be negative. The matrix stays symmetric and conservative, and keeps its stencil. For a
// wire, this extends the well model of Peaceman, Soc. Pet. Eng. J. 18 (1978) 183.

#include <map>
#include <set>

#include "solver/assembly/electrodes.hpp"
#include "solver/surfaces/singularity.hpp"

namespace poisson3d {

/// What the shunts serve.
struct ShuntReport {
  std::set<const Shape*>
      followed_parts;  ///< The primitives whose edges or wires have them all along.
  bool follow_a_wire = false;
};

/// For each node and electrode whose potential varies, what the shunt between them ends on.
using Continuations = std::map<std::pair<Int3, int>, std::vector<WeightedPoint>>;

/// Adds the shunts to `contacts`, which are and stay in (z, y, x) order.
ShuntReport add_shunts(const Scene& scene, const Scales& scales, const Coverage& coverage,
                       std::vector<Contact>& contacts, Continuations& continuations);

/// About how many there will be, for a structure on the grid that is solved on.
double count_shunts(const Structure& structure);

}  // namespace poisson3d
