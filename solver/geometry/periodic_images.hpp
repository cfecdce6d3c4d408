#pragma once

#include "solver/geometry/shape.hpp"

namespace poisson3d {

/// A shape with those of its images that reach into a grid. `periods` has 0 for an axis that is not
/// periodic. `admit(count, part)` is told of the copies before they are made, and may throw.
ShapePtr with_periodic_images(const ShapePtr& shape, const Frame& frame, const Vec3& periods,
                              const std::function<void(double, const Shape&)>& admit);

}  // namespace poisson3d
