#pragma once

#include "solver/kernels/charges.hpp"
#include "solver/sampling/charges.hpp"

namespace poisson3d {

/// A list of point charges, sorted by their planes so that any box of nodes finds its own. The
/// scene and the list must outlive it.
class PointCharges {
 public:
  /// Throws an `InputError` for a charge outside the grid.
  PointCharges(const Scene& scene, const Scales& scales, const Charges& list);

  const Moments& moments() const { return moments_; }

  /// Calls `use(charges)` for batches of the charges that may have a share on a box of distinct
  /// nodes. Their order depends on the list alone.
  void for_each_batch(const Box& box, Index most,
                      const std::function<void(std::span<const PlacedCharge>)>& use) const;
  /// Calls `visit(node, charge)` for each share that falls on such a box.
  void for_each_share(const Box& box, const std::function<void(Int3, double)>& visit) const;

  /// What this takes on the host for each charge.
  static constexpr double bytes_for_each = 2 * sizeof(int);

 private:
  /// In the grid, and on the first period of a periodic axis.
  Vec3 point_of(std::size_t row) const;
  PlacedCharge placed(std::size_t row) const;
  /// Those of some rows that may reach a box along x and y.
  HostArray<int> rows_near(const Box& box, std::span<const int> rows) const;
  void prefetch_row(std::span<const int> rows, Index i) const;

  const Scene* scene_;
  const Charges* list_;
  double unit_;
  Bounds inner_;           ///< A point within these needs no moving and no further test.
  int planes_in_a_group_;  ///< It is 1, unless z is long or the list is short.
  Moments moments_;
  HostArray<int> rows_;
  std::vector<Index> group_starts_;
};

}  // namespace poisson3d
