#pragma once

#include "solver/model/sources.hpp"
#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// Within a step of a charged surface, the nodes miss some of the potential's kink. That error is
/// of first order and scatters, so no trend shows it. This is how large it may be at a probe.
double kink_error_at(const Scene& scene, const Sources& sources, const Vec3& point);

}  // namespace poisson3d
