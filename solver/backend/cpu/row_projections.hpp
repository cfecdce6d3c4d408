#pragma once

#include <vector>

#include "solver/backend/cpu/simd.hpp"
#include "solver/core/tally.hpp"

namespace poisson3d::cpu {

/// `SweepReport::projection`, taken from each row while it is in the cache. The rows are added up
/// in their order afterwards, so the total does not depend on the threads' tiles.
class RowProjections {
 public:
  static bool pays_for(const Box& box) { return box.extent(0) >= 2 * lanes; }

  RowProjections(const Box& box, const Box& left_out)
      : box_(box),
        left_out_(left_out),
        rows_(static_cast<std::size_t>(box.size() / box.extent(0))) {}

  /// Any thread may add any row, once. `r` and `z` point at its node 0.
  template <class Real>
  POISSON_HD void add(int j, int k, const Real* r, const Real* z) {
    if (left_out_.spans(1, j) && left_out_.spans(2, k)) return;
    std::array<double, lanes> products{};
    std::array<Real, lanes> largest{};
    // The last stretch of lanes ends with the row, and skips the nodes that were taken before.
    for (int taken = box_.lo[0]; taken < box_.hi[0]; taken += lanes) {
      const int first = smaller(taken, box_.hi[0] - lanes);
#pragma GCC unroll 1
      for (int lane = 0; lane < lanes; ++lane) {
        const Real value = z[first + lane];
        const Real counted = first + lane >= taken ? value : Real{0};
        products[lane] += static_cast<double>(r[first + lane]) * counted;
        largest[lane] = larger(largest[lane], magnitude(value));
      }
    }
    POISSON_UNROLL
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) {
        products[lane] += products[lane + half];
        largest[lane] = larger(largest[lane], largest[lane + half]);
      }
    }
    rows_[Index{k - box_.lo[2]} * box_.extent(1) + (j - box_.lo[1])] = {{products[0]},
                                                                        {largest[0]}};
  }

  Totals total() const {
    Totals all;
    for (const Tally<1, 1>& row : rows_) all.merge(row);
    return all;
  }

 private:
  static constexpr int lanes = 16;

  Box box_;
  Box left_out_;
  std::vector<Tally<1, 1>> rows_;
};

}  // namespace poisson3d::cpu
