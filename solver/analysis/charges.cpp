// Gauss's law: a conductor's charge is the flux that leaves it, less the sources that lie on it.

#include "solver/analysis/solution.hpp"

namespace poisson3d {
namespace {

template <class Real>
std::optional<double> wall_potential(const Blueprint& blueprint, const Excitation<Real>& excitation,
                                     int side) {
  const Scalar& value = blueprint.problem.walls[side].value;
  if (!excitation.uses_wall_values) return 0;
  if (value.varies()) return std::nullopt;
  return value.constant;
}

/// Whether the true answer is one potential everywhere. Its charges are then all rounding, and
/// so is what they leave over.
template <class Real>
bool is_charge_free(const Blueprint& blueprint, const Equations<Real>& equations) {
  const Excitation<Real>& excitation = equations.excitation();
  std::vector<double> given = excitation.electrodes;
  for (const int e : equations.floating()) {
    if (given[e] != 0) return false;
    given[e] = not_a_number;
  }
  for (int side = 0; side < side_count; ++side) {
    if (blueprint.problem.walls[side].kind != Wall::Kind::fixed) continue;
    const std::optional<double> potential = wall_potential(blueprint, excitation, side);
    if (!potential) return false;
    given.push_back(*potential);
  }
  std::erase_if(given, [](double value) { return std::isnan(value); });
  return excitation.absolute_source == 0 &&
         std::ranges::adjacent_find(given, std::not_equal_to{}) == given.end();
}

template <class Real>
Totals dissipation(const Blueprint& blueprint, const Equations<Real>& equations,
                   const Vector<Real>& u) {
  const System<Real>& system = equations.system();
  const bool loaded = equations.excitation().uses_wall_values;
  Domain all = system.all_nodes();
  all.irregular_sides = blueprint.faces.faces.sides;
  return system.team().merge(system.with_operator([&]<class Operator>(const Operator& op) {
    return system.slabs.run(all, u.nodes.view(),
                            Dissipation<Operator, Real>{op, loaded, u.nodes.view()});
  }));
}

template <class Real>
Totals wall_flux(const Blueprint& blueprint, const Equations<Real>& equations,
                 const Vector<Real>& u, int side) {
  const System<Real>& system = equations.system();
  const bool loaded = equations.excitation().uses_wall_values;
  const unsigned fixed = blueprint.problem.sides_of(Wall::Kind::fixed);
  const Domain face = Domain::over(system.all_nodes().layout,
                                   system.slabs.owned(blueprint.lattice.box().face(side)));
  return system.team().merge(system.with_operator([&]<class Operator>(const Operator& op) {
    return system.backend->run(
        face, WallFlux<Operator, Real>{op, side, fixed, loaded, system.electrode_entries.view(),
                                       u.nodes.view()});
  }));
}

}  // namespace

template <class Real>
Analysis account_for_charge(const Blueprint& blueprint, const Equations<Real>& equations,
                            const Vector<Real>& u) {
  const Problem& problem = blueprint.problem;
  const Excitation<Real>& excitation = equations.excitation();
  const Totals drain = dissipation(blueprint, equations, u);
  double left_over = excitation.net_source - drain.sum[0];
  double absolute = excitation.absolute_source + drain.sum[1];
  double twice_energy = drain.sum[2];

  Analysis analysis;
  const auto add = [&](const std::string& name, std::optional<double> potential, double charge,
                       double size) {
    analysis.conductors.push_back(
        {name, potential, require_finite(charge * blueprint.scales.charge)});
    left_over += charge;
    absolute += size;
  };
  std::vector<ContactSums> flows = equations.electrode_flows(u, true);
  for (const int e : equations.floating()) flows[e].flow = excitation.electrodes[e];
  for (std::size_t e = 0; e < flows.size(); ++e) {
    add(problem.electrodes[e].name, u.electrodes[e], flows[e].flow - excitation.absorbed[e],
        flows[e].absolute_flow);
    twice_energy += flows[e].twice_energy;
  }
  for (int side = 0; side < side_count; ++side) {
    if (problem.walls[side].kind != Wall::Kind::fixed) continue;
    const Totals flux = wall_flux(blueprint, equations, u, side);
    add(wall_names[side], wall_potential(blueprint, excitation, side),
        flux.sum[0] - excitation.absorbed[flows.size() + side], flux.sum[1]);
  }
  analysis.energy = require_finite(twice_energy / 2 * blueprint.scales.charge);
  analysis.absolute_charge = absolute * blueprint.scales.charge;
  const bool is_noise =
      absolute == 0 || (drain.sum[1] == 0 && is_charge_free(blueprint, equations));
  analysis.charge_imbalance = is_noise ? 0 : std::fabs(left_over) / absolute;
  return analysis;
}

template Analysis account_for_charge(const Blueprint&, const Equations<float>&,
                                     const Vector<float>&);
template Analysis account_for_charge(const Blueprint&, const Equations<double>&,
                                     const Vector<double>&);

}  // namespace poisson3d
