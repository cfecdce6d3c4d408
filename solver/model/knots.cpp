#include "solver/model/knots.hpp"

#include <cmath>

#include "solver/core/portability.hpp"

namespace poisson3d {

void limit_slopes(std::vector<Knot>& knots, double slope, bool is_periodic) {
  const auto limit = [&](Knot& knot, const Knot& by) {
    knot.spacing = smaller(knot.spacing, by.spacing + slope * std::fabs(knot.at - by.at));
  };
  for (int turn = 0; turn < (is_periodic ? 2 : 1); ++turn) {
    if (turn == 1)
      knots.front().spacing = knots.back().spacing =
          smaller(knots.front().spacing, knots.back().spacing);
    for (std::size_t k = 1; k < knots.size(); ++k) limit(knots[k], knots[k - 1]);
    for (std::size_t k = knots.size() - 1; k > 0; --k) limit(knots[k - 1], knots[k]);
  }
}

}  // namespace poisson3d
