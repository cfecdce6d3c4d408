#pragma once

#include "solver/geometry/shape_list.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d {

/// The edges and the surfaces around a probe. Within a few steps of one its field is of first
/// order at best, and may seem to settle on a wrong value.
class Surroundings {
 public:
  explicit Surroundings(const Problem& problem);

  /// The base step that takes the point out of their reach, or that makes the field good to an
  /// accuracy all the same. It is at most `largest`.
  double spacing_at(const Vec3& point, double accuracy, double largest) const;
  /// The part of the field at a point by which they may put it off on the problem's grid.
  double field_error_at(const Vec3& point) const;

 private:
  struct Hazard {
    double distance;
    double error_per_step;  ///< Over the step's length. It is infinite at an edge.
  };

  std::vector<Hazard> hazards_within(const Vec3& stated, double reach) const;

  const Grid* grid_;
  Frame frame_;
  ShapeList electrodes_, materials_, densities_, surfaces_;
  bool is_anisotropic_;
};

}  // namespace poisson3d
