#pragma once

#include <functional>

#include "solver/system/system.hpp"

namespace poisson3d {

/// A cycle M knows the network alone, and not the terms E that cut cells add to it. This turns it
/// into (1 - S E) M (1 - E S), for a diagonal S of about 0.4 over the matrix's. That is as
/// symmetric and positive as M, and saves a third of the iterations.
template <class Real, class Rough>
class SurfaceCorrection {
 public:
  /// It forms E's flows twice, which pays only while there are few of them.
  static bool pays_for(const System<Real>& system) {
    return system.cut_cells && system.team().merge({{system.cut_cells->tap_count()}, {}}).total() <
                                   3.0 * static_cast<double>(system.lattice.box().size());
  }

  explicit SurfaceCorrection(const System<Real>& system)
      : cut_(system.cut_cells.get()), backend_(system.backend), scales_(cut_->damping()) {
    backend_->run(cut_->free_rows(),
                  FindRowScales<Real>{system.network_operator(), cut_->rows(), scales_.view()});
  }

  /// `cycle()` must turn r, or its rounded copy if there is one, into z. r is left as it was.
  Totals apply(Field<Real>& r, View<float> rounded_r, Field<Rough>& z,
               const std::function<Totals()>& cycle) {
    const Domain rows = cut_->free_rows();
    backend_->run(rows, ScaleRows<Real, Rough>{cut_->rows(), scales_.view(), r.view(), z.view()});
    cut_->find_flows(z, flows_);
    if (rounded_r) cut_->subtract(1, flows_, rounded_r);
    const Totals totals = cut_->with_flows_taken(flows_, r.view(), {}, cycle);
    cut_->find_flows(z, flows_);
    backend_->run(
        rows, SubtractScaledFlows<Rough>{cut_->rows(), scales_.view(), flows_.view(), z.view()});
    return totals;
  }

 private:
  CutCells* cut_;
  Backend* backend_;
  Field<double> scales_, flows_;
};

}  // namespace poisson3d
