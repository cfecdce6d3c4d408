#include "solver/system/equations.hpp"

#include <algorithm>

#include "solver/core/errors.hpp"

namespace poisson3d {

double require_finite(double value) {
  if (std::isfinite(value)) return value;
  throw OverflowError("a value overflowed during the solve",
                      "use float64, or state the problem in units that bring it nearer to 1");
}

double inverse_scale(double size) {
  return size > 0 ? std::ldexp(1.0, std::clamp(-std::ilogb(size), -1000, 1000)) : 1;
}

template <class Real>
Load<Real> Equations<Real>::load() const {
  const RightHandSide<Real>& b = *rhs_;
  return {b.dense.view(),
          b.remainder.view(),
          {b.points.view()},
          b.background,
          system_->has_constant_stencil() ? b.inflows : Faces{}};
}

template <class Real>
Vector<Real> Equations<Real>::start() const {
  Vector<Real> u = zeros();
  for (int side = 0; side < side_count; ++side) {
    const std::vector<Real>& values = rhs_->walls[side];
    if (!values.empty())
      u.nodes.write(system_->slabs.owned(system_->lattice.box().face(side)), values);
  }
  u.electrodes = rhs_->electrodes;
  for (const int electrode : floating()) u.electrodes[electrode] = 0;
  fill_electrode_nodes(u);
  return u;
}

template <class Real>
bool Equations<Real>::has_only_resistors() const {
  return !system_->cut_cells && std::ranges::all_of(floating(), [&](int e) {
    return electrode_diagonal(e) == system_->network->absolute_diagonal[e];
  });
}

// The kernel knows the network alone, so for its pass b stands for b less the cut cells' flows.
template <class Real>
Totals Equations<Real>::residual_of_nodes(const Vector<Real>& u, View<Real> r, double scale,
                                          View<float> rounded_r) const {
  show_electrodes(u);
  const auto pass = [&] {
    return system_->sum_over_parts(
        rhs_->domain, [&]<class Operator>(const Operator& op, const Domain& part) {
          return system_->slabs.run(
              part, u.nodes.view(),
              Residual<Operator, Real>{op, load(), u.nodes.view(), scale, r, rounded_r});
        });
  };
  if (!system_->cut_cells) return pass();
  Field<double> flows;
  system_->cut_cells->find_flows(u.nodes, flows);
  return system_->cut_cells->with_flows_taken(flows, rhs_->dense.view(), rhs_->remainder.view(),
                                              pass);
}

template <class Real>
ResidualSize Equations<Real>::residual(const Vector<Real>& u, Vector<Real>* r, double scale,
                                       View<float> rounded_r) const {
  const Totals own =
      residual_of_nodes(u, r != nullptr ? r->nodes.view() : View<Real>{}, scale, rounded_r);
  const auto totals = ResidualTotals::of(system_->team().merge(own));
  ResidualSize size{scale, totals.squares, totals.sum, totals.largest_step, totals.largest_value};
  const std::vector<ContactSums> flows = electrode_flows(u);
  for (const int e : floating()) {
    const double value = rhs_->electrodes[e] - flows[e].flow;
    if (r != nullptr) r->electrodes[e] = scale * value;
    size.norm += (scale * value) * (scale * value);
    size.sum += scale * value;
    size.relative = larger(size.relative, magnitude(over_diagonal(value, electrode_diagonal(e))));
    size.largest = larger(size.largest, magnitude(u.electrodes[e]));
  }
  // If the guess at the scale was far off, the pass is made again with the right one.
  const double scaled = require_finite(size.relative) * scale;
  if (scaled > 0 && (scaled < 1e-6 || scaled > 1e6) && inverse_scale(size.relative) != scale) {
    return residual(u, r, inverse_scale(size.relative), rounded_r);
  }
  size.norm = require_finite(std::sqrt(size.norm));
  return size;
}

template <class Real>
template <class Value>
std::vector<ContactSums> Equations<Real>::electrode_flows(const Vector<Value>& v, bool all) const {
  std::vector<ContactSums> totals(v.electrodes.size());
  if (totals.empty() || (!all && floating().empty())) return totals;
  Network<Real>& network = *system_->network;
  const Domain runs = Domain::list(all ? std::ssize(network.runs) : network.floating_runs);
  show_electrodes(v);
  backend().run(runs, SumContacts<Value>{network.stored_runs.view(), network.contact_order.view(),
                                         network.contacts.view(), system_->electrode_entries.view(),
                                         v.nodes.view(), network.run_sums.view()});
  const auto add_to = [&](int electrode, const ContactSums& part) {
    totals[electrode].flow += part.flow;
    totals[electrode].absolute_flow += part.absolute_flow;
    totals[electrode].twice_energy += part.twice_energy;
  };
  const std::vector<ContactSums> sums = network.run_sums.read(runs.box);
  for (std::size_t i = 0; i < sums.size(); ++i) add_to(network.runs[i].electrode, sums[i]);
  const std::vector<ContactSums> parts = system_->team().all_gather(totals);
  std::ranges::fill(totals, ContactSums{});
  for (std::size_t i = 0; i < parts.size(); ++i)
    add_to(static_cast<int>(i % totals.size()), parts[i]);
  for (const auto& [ends, conductance] : network.bridges) {
    const double drop = v.electrodes[ends[0]] - v.electrodes[ends[1]];
    const double flow = conductance * drop;
    add_to(ends[0], {flow, std::fabs(flow), flow * drop / 2});
    add_to(ends[1], {-flow, std::fabs(flow), flow * drop / 2});
  }
  return totals;
}

template <class Real>
void Equations<Real>::fill_electrode_nodes(Vector<Real>& u) const {
  if (!system_->network) return;
  const Field<Span>& spans = system_->network->spans;
  show_electrodes(u);
  backend().run(
      Domain::over(spans.layout()),
      FillElectrodeNodes<Real>{spans.view(), system_->electrode_entries.view(), u.nodes.view()});
  if (const Field<PointTerm>& terms = rhs_->varying_potentials; terms.layout().size() > 0)
    backend().run(Domain::over(terms.layout()), AddTerms<Real>{terms.view(), u.nodes.view(), {}});
}

template <class Real>
void Equations<Real>::add(Vector<Real>& u, const Vector<Real>& x, double factor) const {
  for (const int e : floating()) u.electrodes[e] += factor * x.electrodes[e];
  backend().run(system_->domain, Add<Real>{x.nodes.view(), factor, 0, u.nodes.view()});
}

template <class Real>
double Equations<Real>::remove_mean(Vector<Real>& u) const {
  fill_electrode_nodes(u);

  const Totals totals = system_->team().merge(
      backend().run(system_->all_nodes(), Measure<Real>{system_->volumes(), u.nodes.view()}));
  if (!is_singular()) return require_finite(totals.largest());
  const auto shift = static_cast<Real>(-totals.total() / system_->volume);
  for (double& potential : u.electrodes) potential += shift;
  const double largest =
      backend().run(system_->all_nodes(), Add<Real>{{}, 0, shift, u.nodes.view()}).largest();
  fill_electrode_nodes(u);
  return require_finite(system_->team().largest(largest));
}

template <class Real>
double Equations<Real>::spread(const Vector<Real>& v) const {
  const std::optional<Extremes> found =
      system_->slabs.extremes(system_->free_box, Values<Real>{v.nodes.view(), {}});
  Extremes all = found.value_or(Extremes::of(0, 0));
  for (const int e : floating()) all = Extremes::merged(all, Extremes::of(v.electrodes[e], 0));
  return is_singular() ? all.max - all.min : std::max(all.max, -all.min);
}

template class Equations<float>;
template class Equations<double>;
template std::vector<ContactSums> Equations<float>::electrode_flows(const Vector<float>&,
                                                                    bool) const;
template std::vector<ContactSums> Equations<double>::electrode_flows(const Vector<float>&,
                                                                     bool) const;
template std::vector<ContactSums> Equations<double>::electrode_flows(const Vector<double>&,
                                                                     bool) const;

}  // namespace poisson3d
