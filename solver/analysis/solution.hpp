#pragma once

#include "solver/analysis/neighbourhood.hpp"
#include "solver/analysis/results.hpp"
#include "solver/assembly/blueprint.hpp"
#include "solver/system/equations.hpp"

namespace poisson3d {

template <class Real>
class StoredSolution final : public Solution {
 public:
  StoredSolution(const Blueprint& blueprint, const Equations<Real>& equations, Vector<Real>& u)
      : blueprint_(&blueprint), equations_(&equations), u_(&u) {}

  void sample(Quantity quantity, const Section& section, Samples& samples) override;
  Probe probe(const Vec3& point) override;
  Analysis analyse() override;

 private:
  void sample_on_backend(Quantity quantity, const Section& section, std::vector<Real>& values);

  const Blueprint* blueprint_;
  const Equations<Real>* equations_;
  Vector<Real>* u_;
};

/// The conductors, the energy and the imbalance; `u` must be painted.
template <class Real>
Analysis account_for_charge(const Blueprint& blueprint, const Equations<Real>& equations,
                            const Vector<Real>& u);

/// Throws an `InputError` where the problem's `exact` is not finite outside the electrodes.
void check_exact(const Blueprint& blueprint, const Box& box);

/// The host's own quantities. `added_density` is the neutralising charge of a whole cell.
std::vector<double> sample_permittivity(const Blueprint& blueprint, const Section& section);
std::vector<double> sample_density(const Blueprint& blueprint, double added_density,
                                   const Section& section);
std::vector<std::int32_t> sample_conductors(const Blueprint& blueprint, const Section& section);

/// The potential and the field at a point, from those of the nodes around it that share its medium.
Probe interpolate_probe(const Blueprint& blueprint, const Neighbourhood& near,
                        const std::vector<double>& electrode_potentials);

}  // namespace poisson3d
