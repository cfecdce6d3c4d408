#include "solver/system/cut_cells.hpp"

#include <bit>

namespace poisson3d {

CutCells::CutCells(Backend& backend, Slabs slabs, Lists lists)
    : backend_(&backend),
      slabs_(std::move(slabs)),
      lists_(std::move(lists)),
      tap_values_(backend, lists_.taps.layout(), Contents::unset),
      saved_(backend, lists_.rows.layout(), Contents::unset) {}

void CutCells::sum_taps(Field<double>& sums) const {
  if (!sums) sums = Field<double>(*backend_, lists_.rows.layout(), Contents::unset);
  backend_->run(Domain::over(sums.layout()),
                SumTaps{rows(), lists_.order.view(), tap_values_.view(), sums.view()});
}

template <class Value>
void CutCells::find_flows(const Field<Value>& v, Field<double>& flows) {
  // A node is a tap of cells whose other taps lie up to three planes away.
  slabs_.exchange(v.view(), 3);
  backend_->run(
      Domain::over(lists_.cells.layout()),
      FindTapFlows<Value>{lists_.cells.view(), lists_.taps.view(), v.view(), tap_values_.view()});
  sum_taps(flows);
}

template <class Value>
double CutCells::product(View<const Value> q, const Field<double>& flows) const {
  const WeighRowFlows<Value> weigh{rows(), flows.view(), q};
  return backend_->team().merge(backend_->run(Domain::over(flows.layout()), weigh)).total();
}

template <class Real>
void CutCells::subtract(double factor, const Field<double>& flows, View<Real> r) const {
  backend_->run(free_rows(), SubtractRowFlows<Real>{rows(), flows.view(), factor, r, {}, {}});
}

template <class Real>
Totals CutCells::with_flows_taken(const Field<double>& flows, View<Real> b, View<float> remainder,
                                  const std::function<Totals()>& pass) {
  backend_->run(free_rows(),
                SubtractRowFlows<Real>{rows(), flows.view(), 1, b, remainder, saved_.view()});
  const Totals totals = pass();
  backend_->run(free_rows(), RestoreRows<Real>{rows(), saved_.view(), b, remainder});
  return totals;
}

Field<double> CutCells::damping() {
  backend_->run(Domain::over(lists_.cells.layout()),
                FindTapDamping{lists_.cells.view(), lists_.taps.view(), tap_values_.view()});
  Field<double> sums;
  sum_taps(sums);
  return sums;
}

// Where fixed walls meet, they share a node's flow.
template <class Real>
CutCells::Balance CutCells::balance(const Field<Real>& u) {
  Field<double> own_flows;
  find_flows(u, own_flows);
  Balance balance{product(u.view(), own_flows)};
  const Box all = own_flows.layout().box;
  const std::vector<double> flows = own_flows.read(all.with(0, free_rows().box.hi[0], all.hi[0]));
  std::vector<double> sums(side_count);
  for (std::size_t i = 0; i < flows.size(); ++i) {
    for (int side = 0; side < side_count; ++side) {
      if (has_side(lists_.walls[i], side)) sums[side] += flows[i] / std::popcount(lists_.walls[i]);
    }
  }
  backend_->team().add_up(sums);
  std::ranges::copy(sums, balance.wall_flows.begin());
  return balance;
}

// A smooth surface has about four rows for each cell. A row has three lists of flows, the saved b,
// and its damping.
double CutCells::bytes_for_each_cell(int taps) {
  const double tap = sizeof(Tap) + sizeof(double) + sizeof(int);
  const double row = sizeof(CutRow) + 6 * sizeof(double);
  return sizeof(CutCell) + taps * tap + 4 * row;
}

template void CutCells::find_flows(const Field<float>&, Field<double>&);
template void CutCells::find_flows(const Field<double>&, Field<double>&);
template double CutCells::product(View<const float>, const Field<double>&) const;
template double CutCells::product(View<const double>, const Field<double>&) const;
template void CutCells::subtract(double, const Field<double>&, View<float>) const;
template void CutCells::subtract(double, const Field<double>&, View<double>) const;
template Totals CutCells::with_flows_taken(const Field<double>&, View<float>, View<float>,
                                           const std::function<Totals()>&);
template Totals CutCells::with_flows_taken(const Field<double>&, View<double>, View<float>,
                                           const std::function<Totals()>&);
template CutCells::Balance CutCells::balance(const Field<float>&);
template CutCells::Balance CutCells::balance(const Field<double>&);

}  // namespace poisson3d
