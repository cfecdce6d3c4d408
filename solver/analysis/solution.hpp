#pragma once

#include "solver/analysis/inputs.hpp"
#include "solver/system/equations.hpp"

namespace poisson3d {

/// The one kind of solution: a vector of a system, with the sources that it answers.
template <class Real>
class StoredSolution final : public Iterate {
 public:
  /// Starts from zero. `inputs` says what `rhs` was made from.
  StoredSolution(System<Real>& system, RightHandSide<Real> rhs, Inputs inputs,
                 std::vector<std::string> warnings);

  void sample(Quantity quantity, const Section& section, Samples& samples) override;
  Box padded_nodes() const override;
  Probe probe(const Vec3& point) override;
  SharedArray volume(Quantity quantity, std::optional<int> gpu) override;
  SharedArray values_at(Quantity quantity, const SharedArray& points) override;
  Analysis analyse(const std::optional<Scalar>& exact) override;
  bool has_zeros() const override { return scene().has_zeros; }
  double largest_potential() const override;
  const std::vector<double>& electrode_potentials() const override { return u_.electrodes; }
  const Outcome& outcome() const override { return outcome_; }
  const std::vector<std::string>& warnings() const override { return warnings_; }

  Box own_nodes() const override { return scene().to_stated(equations_.system().domain.box); }
  void set_potential(const Box& box, std::span<const double> values) override;
  void add(const Solution& other, double factor) override;
  void set_state(const std::vector<double>& electrode_potentials,
                 const Progress& progress) override;

  // For the solver.
  const Equations<Real>& equations() const { return equations_; }
  Vector<Real>& u() { return u_; }
  void set_outcome(const Outcome& outcome) {
    outcome_ = outcome;
    warnings_.insert(warnings_.end(), outcome.warnings.begin(), outcome.warnings.end());
  }
  /// Brings the electrodes' nodes and the ghost planes up to date, before u is read.
  void refresh();

 private:
  const Scene& scene() const { return inputs_.discretization->scene; }
  /// Of the potential or the field, on this process's part of a section of the solved grid.
  /// `for_probes`, the potential of a split node is NaN too.
  Field<Real> sampled(Quantity quantity, const Section& section, bool for_probes = false);
  void sample_on_backend(Quantity quantity, const Section& section, std::vector<Real>& values,
                         bool for_probes = false);
  std::vector<LayeredArm> layered_arms(const Box& box) const;

  Inputs inputs_;
  RightHandSide<Real> rhs_;
  Equations<Real> equations_;
  Vector<Real> u_;
  Outcome outcome_;
  std::vector<std::string> warnings_;
};

/// Of a solution's vector, and of sampling that many values of it at once while the last ones are
/// written.
inline Memory solution_memory(const Footprint& size, double sampled_values) {
  return {size.field() + size.real * sampled_values, 2 * size.real * sampled_values};
}

}  // namespace poisson3d
