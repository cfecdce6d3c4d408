#pragma once

#include "solver/analysis/neighbourhood.hpp"
#include "solver/analysis/surface_field.hpp"

namespace poisson3d {

/// All that a probe needs of a solution. In a team every rank reads it, and the root alone gets it.
class ProbeSite {
 public:
  /// The point must lie in the grid.
  ProbeSite(const Discretization& discretization, const Vec3& point,
            const Neighbourhood::Read& read)
      : scene_(&discretization.scene),
        near_(discretization, scene_->stated.grid.flattened(point), read),
        surface_(near_.meets_zero() ? std::nullopt
                                    : SurfaceField::at(discretization, near_.centre())),
        around_(surface_ ? read(Quantity::potential, surface_->nodes()) : std::vector<double>()) {}

  Probe value(const ElectrodePotentials& electrode_potentials) const {
    Probe probe = interpolate_probe(*scene_, near_, electrode_potentials);
    if (surface_) probe.field = surface_->from(around_, electrode_potentials).value_or(probe.field);
    return probe;
  }

 private:
  const Scene* scene_;
  Neighbourhood near_;
  std::optional<SurfaceField> surface_;
  std::vector<double> around_;
};

}  // namespace poisson3d
