#pragma once

// An expression such as "z < 0.3 ? 1 : 10" has an interface that no shape marks. These functions
// find it from the values alone. A layer that lies wholly between the samples escapes them.

#include <cmath>
#include <functional>
#include <vector>

#include "solver/geometry/intervals.hpp"
#include "solver/kernels/sampling.hpp"
#include "solver/model/values.hpp"

namespace poisson3d {

/// Adds to `places`, in order, where `value` jumps within a range: at most once in each half.
void find_jumps(const std::function<double(double)>& value, Interval range,
                std::vector<double>& places);

/// Whether an expression jumps on the straight way between two points. The diagonal of a box
/// finds every jump in it that is flat and lies along the axes.
bool jumps_between(const Scalar& expression, const Vec3& from, const Vec3& to);

}  // namespace poisson3d
