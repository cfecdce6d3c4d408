#pragma once

#include "solver/analysis/results.hpp"
#include "solver/assembly/discretization.hpp"
#include "solver/sampling/point_charges.hpp"

namespace poisson3d {

/// What a solution answers. A result may show these quantities too. They are sampled from the model
/// when they are asked for, since keeping them would cost a field each.
struct Inputs {
  const Discretization* discretization;
  Sources sources;
  /// What assembly left: the point charges in order, and the sum of the backgrounds.
  std::vector<std::shared_ptr<const PointCharges>> point_charges;
  double background = 0;

  std::vector<double> permittivity(const Section& section) const;
  std::vector<double> density(const Section& section) const;
  std::vector<std::int32_t> conductors(const Section& section) const;

  /// Of sampling that many nodes at once.
  static Memory memory(double nodes) { return {0, 8 * sizeof(double) * nodes}; }
};

/// A known solution on a box of distinct nodes. Inside an electrode it is that one's potential,
/// whatever `exact` says there. Throws an `InputError` where it is not finite elsewhere.
Field<double> sample_exact(Backend& backend, const Discretization& discretization,
                           const Scalar& exact, const Box& box,
                           const std::vector<double>& electrode_potentials);

}  // namespace poisson3d
