#include "solver/analysis/solution_figures.hpp"

#include "solver/assembly/chunk_samples.hpp"
#include "solver/model/padding.hpp"
#include "solver/system/gauss.hpp"

namespace poisson3d {
namespace {

/// The fixed walls whose charge is infinite, since they go on for ever and a field ends on them all
/// the way: from another such wall, or from a screening medium.
unsigned walls_of_infinite_charge(const Structure& stated, const Sources& sources) {
  const unsigned endless = endless_sides(stated) & stated.sides_of(Wall::Kind::fixed);
  const bool is_screened = stated.screening_length < infinity ||
                           std::ranges::any_of(stated.materials, [&](const Material& m) {
                             return m.screening_length.value_or(infinity) < infinity &&
                                    touches_free_space(stated, *m.shape);
                           });
  unsigned infinite = 0;
  for (int side = 0; side < side_count; ++side) {
    if (!has_side(endless, side)) continue;
    const double potential = sources.walls[side].constant;
    if (is_screened && potential != 0) infinite |= side_bit(side);
    for (int other = 0; other < side_count; ++other) {
      if (has_side(endless, other) && sources.walls[other].constant != potential)
        infinite |= side_bit(side);
    }
  }
  return infinite;
}

template <class Real>
Deviation deviation_from(const Scalar& exact, const Inputs& inputs, const System<Real>& system,
                         const Vector<Real>& u) {
  const Scene& scene = inputs.discretization->scene;

  Totals totals;
  for (const Box& chunk : set_up_chunks(system.all_nodes().box.intersection(scene.window))) {
    Field<double> known =
        sample_exact(*system.backend, *inputs.discretization, exact, chunk, u.electrodes);
    add_terms(*system.backend,
              varying_potentials(scene, inputs.discretization->coverage, inputs.sources, chunk),
              known.view());
    totals.merge(system.backend->run(
        Domain::over(known.layout()),
        Compare<Real>{system.volumes(), u.nodes.view(), known.view(),
                      scene.has_zeros ? system.network->flags.view() : View<Flags>()}));
  }
  totals = system.team().merge(totals);
  return {totals.largest(), std::sqrt(totals.total() / system.volume)};
}

}  // namespace

template <class Real>
Analysis analyse_solution(const Inputs& inputs, const Equations<Real>& equations,
                          const Vector<Real>& u, const std::optional<Scalar>& exact) {
  const Scene& scene = inputs.discretization->scene;
  const RightHandSide<Real>& rhs = equations.rhs();
  const Scales& scales = inputs.discretization->scales;
  const ChargeBalance balance = balance_charges(equations, u);
  std::vector<std::optional<double>> potentials;
  for (std::size_t e = 0; e < scene.electrodes.size(); ++e)
    potentials.push_back(inputs.sources.electrodes[e].pattern.varies()
                             ? std::nullopt
                             : std::optional(u.electrodes[e]));
  for (int side = 0; side < side_count; ++side) {
    if (scene.walls[side].kind == Wall::Kind::fixed)
      potentials.push_back(constant_of(inputs.sources.walls[side]));
  }
  Analysis analysis;
  for (const std::string& name : scene.conductor_names()) {
    const std::size_t i = analysis.conductors.size();
    analysis.conductors.push_back(
        {name, potentials[i], require_finite(balance.charges[i] * scales.charge)});
  }
  analysis.energy =
      require_finite((balance.energy + rhs.kink_energy +
                      energy_along_faces(scene, inputs.discretization->contacts, inputs.sources)) *
                     scales.charge);
  analysis.absolute_charge = balance.absolute * scales.charge;
  analysis.source_charge = rhs.sources.absolute * scales.charge;
  analysis.charge_imbalance = balance.imbalance;
  analysis.added_density = (rhs.added_density + u.split.added_density) / scales.density;
  const unsigned infinite = walls_of_infinite_charge(scene.stated, inputs.sources);
  for (int side = 0; side < side_count; ++side) {
    if (!has_side(infinite, side)) continue;
    std::ranges::find(analysis.conductors, wall_names[side], &Conductor::name)->charge =
        not_a_number;
    analysis.energy = not_a_number;
  }

  const Box box = scene.lattice.box().intersection(scene.window);
  if (const auto found = equations.system().slabs.extremes(box, Values<Real>{u.nodes.view(), {}})) {
    analysis.min = {found->min, scene.grid.position(box.node(found->min_index))};
    analysis.max = {found->max, scene.grid.position(box.node(found->max_index))};
  }
  if (exact) analysis.exact = deviation_from(*exact, inputs, equations.system(), u);
  return analysis;
}

template Analysis analyse_solution(const Inputs&, const Equations<float>&, const Vector<float>&,
                                   const std::optional<Scalar>&);
template Analysis analyse_solution(const Inputs&, const Equations<double>&, const Vector<double>&,
                                   const std::optional<Scalar>&);

}  // namespace poisson3d
