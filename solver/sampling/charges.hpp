#pragma once

// Space charge as charges on the distinct nodes, in the scaling of `Scales`.

#include <span>
#include <vector>

#include "solver/model/sources.hpp"
#include "solver/sampling/coverage.hpp"
#include "solver/sampling/scales.hpp"

namespace poisson3d {

/// Sums over charges q, whose places x are measured from the grid's lowest corner.
struct Moments {
  double net = 0;          ///< Of q.
  double absolute = 0;     ///< Of |q|.
  Vec3 dipole{};           ///< Of q x.
  Vec3 first{};            ///< Of |q| x.
  Vec3 second{};           ///< Of |q| x^2.
  double kink_energy = 0;  ///< What the links lack of the energy of charged surfaces.

  void add(double charge, const Vec3& place = {}) {
    net += charge;
    absolute += std::fabs(charge);
    for (int axis = 0; axis < 3; ++axis) {
      dipole[axis] += charge * place[axis];
      first[axis] += std::fabs(charge) * place[axis];
      second[axis] += std::fabs(charge) * place[axis] * place[axis];
    }
  }
  void merge(const Moments& other);
};

/// Adds to the last term if that is this node's, and else starts a new one.
inline void append_term(std::vector<PointTerm>& terms, Int3 at, double value) {
  if (terms.empty() || terms.back().at != at) terms.push_back({at, 0});
  terms.back().value = zero_if_cancelled(terms.back().value + value, value);
}

/// Throws an `InputError` where it is not finite.
double density_on_node(const Scene& scene, const Scalar& density, Int3 at);

/// A density on the solved grid, as charge over the volume of a whole cell, for each of a box of
/// the grid's nodes.
using SampleDensity = std::function<std::vector<double>(const Density&, const Box&)>;

/// Gives each node outside the electrodes the charge that lies in its cell.
SampleDensity cell_by_cell(const Scene& scene, const Coverage& coverage);

/// Adds to `charges` what a density puts on the distinct nodes of `box`, unless it is a background.
void add_sampled_density(const Scene& scene, const Scales& scales, const SampleDensity& sample,
                         const Density& stated, const Box& box, std::span<double> charges,
                         Moments& moments);

}  // namespace poisson3d
