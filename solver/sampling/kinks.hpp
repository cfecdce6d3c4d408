#pragma once

// The potential has a kink at a charged surface, and another at an interface. Where such a surface
// is tilted, neither follows from what happens along one axis.

#include <array>

#include "solver/geometry/bounds.hpp"

namespace poisson3d {

/// A charged plane that is spread over the nodes lacks some of its own potential: its density times
/// this length, over the permittivity. It is the mean over all the ways in which the plane may pass
/// between the nodes.
double depth_of_kink(const Vec3& normal, const Vec3& steps);

/// The permittivity that goes with that depth, on an interface. It is fitted to charged balls.
inline double permittivity_of_kink(double behind, double before) {
  return larger(std::sqrt(behind * before), 0.3 * (behind + before));
}

/// Changes the shares that eight corners have of a charge on a tilted interface, as little as it
/// can, so that they act from the charge's place. `offsets` lead from there to the corners, and
/// `permittivities` are those behind and before the `normal`.
void centre_on_interface(const std::array<Vec3, 8>& offsets, const Vec3& normal,
                         std::array<double, 2> permittivities, std::array<double, 8>& shares);

}  // namespace poisson3d
