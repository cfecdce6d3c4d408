#pragma once

#include "solver/assembly/cut_cell_charge.hpp"
#include "solver/sampling/point_charges.hpp"

namespace poisson3d {

class ChunkCharges;

/// Whether a float32 field keeps what rounding leaves out of it, in a second field.
enum class Remainder { kept, dropped };

/// Space charge on the nodes of a system. It is the part of a right-hand side that is costly to
/// make, so a solver can keep one and start each solve from a copy.
template <class Real>
class Deposit {
 public:
  Deposit(const Discretization& discretization, const System<Real>& system, Remainder kept);
  Deposit copy() const;

  /// Throws an `InputError` for a charge outside the grid, or a density that is not finite.
  void add(const SpaceCharge& space_charge);
  /// With any terms, these two need `dense`.
  void add_to_dense(std::span<const PointTerm> terms);
  void add_cut_cells(const CutCellCharge& cut, double factor);

  /// Empty, as long as a constant stencil has only a few point charges. Those are in `points`.
  Field<Real> dense;
  Field<float> remainder;
  std::vector<PointTerm> points;

  /// The sums of the densities that are backgrounds, and of their magnitudes. They are not on the
  /// nodes yet, nor in `account`.
  double background = 0, absolute_background = 0;
  ChargeAccount account;
  Moments moments;
  /// For the output of the density. Their lists must outlive them.
  std::vector<std::shared_ptr<const PointCharges>> point_charges;

 private:
  void make_dense();
  void add_by_chunks(const std::vector<Box>& chunks,
                     const std::function<void(ChunkCharges&)>& fill);
  void add_short_lists(const std::vector<const PointCharges*>& lists);
  double stored(Int3 at, double charge) const;

  const Discretization* discretization_;
  const System<Real>* system_;
  bool keeps_remainder_;
  Moments on_nodes_;  ///< Of the space charge in hand, once each node's parts are added up.
  Index point_count_ = 0;
};

/// Of one deposit of these charges.
Memory deposit_memory(const Footprint& size, const Sources& sources, Remainder remainder);

}  // namespace poisson3d
