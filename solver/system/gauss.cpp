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
  for (std::size_t e = 0; e < flows.size(); ++e) {
    add_conductor(e, flows[e].flow, flows[e].absolute_flow);
    twice_energy += flows[e].twice_energy;
  }
  for (int side = 0; side < side_count; ++side) {
    if (!has_side(equations.system().fixed_sides, side)) continue;
    const Drain flux = wall_flux(equations, u, side);
    add_conductor(flows.size() + side,
                  flux.flow + cut.wall_flows.at(side) + u.split.wall_flows.at(side),
                  flux.absolute_flow);
  }
  balance.energy = twice_energy / 2;
  // Where the true answer is one potential everywhere, the charges are all rounding, and so is what
  // they leave over.
  const bool is_noise = balance.absolute == 0 || (drain.absolute_flow == 0 && rhs.is_level);
  balance.imbalance = is_noise ? 0 : std::fabs(left_over) / balance.absolute;
  return balance;
}

template ChargeBalance balance_charges(const Equations<float>&, const Vector<float>&);
template ChargeBalance balance_charges(const Equations<double>&, const Vector<double>&);

}  // namespace poisson3d
