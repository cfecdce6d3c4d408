#include "solver/system/gauss.hpp"

namespace poisson3d {
namespace {

/// What flows to ground through screening and the walls, and the energy in all of the links.
template <class Real>
Drain dissipation(const Equations<Real>& equations, const Vector<Real>& u) {
  const System<Real>& system = equations.system();
  Domain all = system.all_nodes();
  all.irregular_sides = system.uniform.faces.sides;
  return Drain::of(
      system.team().merge(system.with_operator([&]<class Operator>(const Operator& op) {
        return system.slabs.run(
            all, u.nodes.view(),
            Dissipation<Operator, Real>{op, equations.rhs().inflows, u.nodes.view()});
      })));
}

template <class Real>
Drain wall_flux(const Equations<Real>& equations, const Vector<Real>& u, int side) {
  const System<Real>& system = equations.system();
  const Domain face =
      Domain::over(system.layout(), system.slabs.owned(system.lattice.box().face(side)));
  return Drain::of(
      system.team().merge(system.with_operator([&]<class Operator>(const Operator& op) {
        return system.backend->run(
            face, WallFlux<Operator, Real>{op, side, system.fixed_sides, equations.rhs().inflows,
                                           system.electrode_entries.view(), u.nodes.view()});
      })));
}

/// The flows of the real electrodes and then of the walls, with their shares of the terminals'.
template <class Real>
std::vector<ContactSums> by_conductors(const System<Real>& system,
                                       const std::vector<ContactSums>& flows,
                                       std::size_t electrodes) {
  std::vector<ContactSums> all(electrodes + side_count);
  std::copy_n(flows.begin(), electrodes, all.begin());
  if (!system.network) return all;
  for (const auto& [entry, conductor, part] : system.network->flow_shares) {
    all[conductor].flow += part * flows[entry].flow;
    all[conductor].absolute_flow += part * flows[entry].absolute_flow;
  }
  return all;
}

}  // namespace

template <class Real>
ChargeBalance balance_charges(const Equations<Real>& equations, const Vector<Real>& u) {
  const RightHandSide<Real>& rhs = equations.rhs();
  const Drain drain = dissipation(equations, u);
  ChargeBalance balance{{}, 0, rhs.sources.absolute + drain.absolute_flow};
  double left_over = rhs.sources.net + u.split.added_charge - drain.flow - u.split.flow;
  double twice_energy = drain.twice_energy + u.split.twice_energy;
  const auto add_conductor = [&](std::size_t place, double flow, double absolute_flow) {
    left_over += balance.charges.emplace_back(flow - rhs.sources.absorbed[place]);
    balance.absolute += absolute_flow;
  };
  CutCells::Balance cut;
  if (CutCells* cells = equations.system().cut_cells.get()) cut = cells->balance(u.nodes);
  twice_energy += cut.twice_energy;
  std::vector<ContactSums> flows = equations.electrode_flows(u, true);
  for (std::size_t e = 0; e < u.split.electrode_flows.size(); ++e)
    flows[e].flow += u.split.electrode_flows[e];
  for (const int e : equations.floating()) flows[e].flow = rhs.electrodes[e];
  for (const ContactSums& sums : flows) twice_energy += sums.twice_energy;
  const std::size_t electrodes = rhs.sources.absorbed.size() - side_count;
  flows = by_conductors(equations.system(), flows, electrodes);
  for (std::size_t e = 0; e < electrodes; ++e)
    add_conductor(e, flows[e].flow, flows[e].absolute_flow);
  for (int side = 0; side < side_count; ++side) {
    if (!has_side(equations.system().fixed_sides, side)) continue;
    const Drain flux = wall_flux(equations, u, side);
    const ContactSums& at_seams = flows[electrodes + side];
    add_conductor(electrodes + side,
                  flux.flow + cut.wall_flows.at(side) + u.split.wall_flows.at(side) + at_seams.flow,
                  flux.absolute_flow + at_seams.absolute_flow);
  }
  balance.energy = twice_energy / 2;
  // Where the true answer is one potential in each connected piece, the charges are all rounding,
  // and so is what they leave over.
  const bool has_no_flux = drain.absolute_flow == 0 && (rhs.is_level || u.split.is_blocked);
  const bool is_noise = balance.absolute == 0 || has_no_flux;
  balance.imbalance = is_noise ? 0 : std::fabs(left_over) / balance.absolute;
  return balance;
}

template ChargeBalance balance_charges(const Equations<float>&, const Vector<float>&);
template ChargeBalance balance_charges(const Equations<double>&, const Vector<double>&);

}  // namespace poisson3d
