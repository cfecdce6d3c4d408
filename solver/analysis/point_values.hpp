#pragma once

#include "solver/analysis/electrode_potentials.hpp"
#include "solver/analysis/results.hpp"
#include "solver/assembly/discretization.hpp"
#include "solver/assembly/point_tables.hpp"

namespace poisson3d {

/// The potential or the field at many points. Far from all surfaces a probe is a trilinear
/// interpolation, which the back end makes. The host probes the other points.
template <class Real>
class PointValues {
 public:
  /// Gives a quantity on a box of the solved grid's nodes.
  using Sample = std::function<Field<Real>(Quantity, const Box&)>;

  PointValues(const Discretization& discretization, System<Real>& system, Sample sample,
              const ElectrodePotentials& electrode_potentials);

  /// See `Solution::values_at`.
  void find(Quantity quantity, const SharedArray& points, const SharedArray& values);

 private:
  /// Returns how many rows it has marked in `is_left`.
  Index interpolate(Quantity quantity, const Field<double>& rows, Index first, Field<double>& found,
                    Field<int>& is_left);
  /// With a row for each of a table's. Messages number those from `first`.
  std::vector<double> probe(Quantity quantity, const std::vector<double>& rows, Index first) const;
  void mark_surfaces();

  const Discretization* discretization_;
  const Scene* scene_;
  System<Real>* system_;
  Backend* backend_;
  Sample sample_;
  const ElectrodePotentials* electrode_potentials_;
  SceneRulers rulers_;
  Field<Real> sampled_;
  Box sampled_cells_;
};

}  // namespace poisson3d
