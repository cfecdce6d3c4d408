#pragma once

#include <vector>

namespace poisson3d {

/// A place on an axis, and the spacing that is wanted there.
struct Knot {
  double at;
  double spacing;
  double largest_above;  ///< The limit on the spacing up to the next knot.
};

/// Lowers the spacings until none changes faster than `slope` from knot to knot. The knots are in
/// order, and on a periodic axis the last is the first again.
void limit_slopes(std::vector<Knot>& knots, double slope, bool is_periodic);

}  // namespace poisson3d
