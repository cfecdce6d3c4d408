#include "solver/analysis/solution.hpp"

namespace poisson3d {
namespace {

template <class T>
std::vector<T>& as_vector(Samples& samples) {
  if (!std::holds_alternative<std::vector<T>>(samples)) samples = std::vector<T>();
  return std::get<std::vector<T>>(samples);
}

/// Inside an electrode the known solution is its potential, whatever `exact` says there.
std::vector<double> sample_exact(const Blueprint& blueprint, const Scalar& exact, const Box& box,
                                 const std::vector<double>& electrodes) {
  std::vector<double> values(static_cast<std::size_t>(box.size()));
  parallel_for_each_node(box, [&](Int3 at, Index rank) {
    const int electrode = blueprint.coverage.electrode_at(at);
    values[rank] = electrode == no_electrode ? exact.at(blueprint.problem.grid.position(at))
                                             : electrodes[electrode];
  });
  return values;
}

template <class Real>
Deviation compare(const Blueprint& blueprint, const Scalar& exact, const System<Real>& system,
                  const Vector<Real>& u) {
  Backend& backend = *system.backend;
  Totals totals;
  for (const Box& chunk : chunks_of(system.all_nodes().box)) {
    Field<double> known(backend, Layout::dense(chunk), Contents::unset);
    known.write(chunk, sample_exact(blueprint, exact, chunk, u.electrodes));
    totals.merge(backend.run(Domain::over(known.layout()),
                             Compare<Real>{blueprint.lattice, u.nodes.view(), known.view()}));
  }
  totals = system.team().merge(totals);
  return {totals.max[0], std::sqrt(totals.sum[0] / blueprint.lattice.cells())};
}

}  // namespace

void check_exact(const Blueprint& blueprint, const Box& box) {
  if (!blueprint.problem.exact) return;
  const std::vector<double> electrodes(blueprint.problem.electrodes.size());
  for (const Box& chunk : chunks_of(box))
    sample_exact(blueprint, *blueprint.problem.exact, chunk, electrodes);
}

template <class Real>
void StoredSolution<Real>::sample(Quantity quantity, const Section& section, Samples& samples) {
  const bool on_backend = traits_of(quantity).is_solved;
  if (!on_backend && !equations_->system().team().is_root()) {
    as_vector<Real>(samples).clear();
  } else if (quantity == Quantity::conductor) {
    samples = sample_conductors(*blueprint_, section);
  } else if (!on_backend) {
    const std::vector<double> values =
        quantity == Quantity::density
            ? sample_density(*blueprint_, equations_->excitation().added_density, section)
            : sample_permittivity(*blueprint_, section);
    as_vector<Real>(samples).assign(values.begin(), values.end());
  } else {
    sample_on_backend(quantity, section, as_vector<Real>(samples));
  }
}

template <class Real>
void StoredSolution<Real>::sample_on_backend(Quantity quantity, const Section& section,
                                             std::vector<Real>& values) {
  const Problem& problem = blueprint_->problem;
  const System<Real>& system = equations_->system();
  unsigned insulating = 0;
  for (int side = 0; side < side_count; ++side) {
    const Wall& wall = problem.walls[side];
    const bool unloaded = !equations_->excitation().uses_wall_values &&
                          wall.kind == Wall::Kind::robin && wall.a.is(0);
    if (wall.is_insulating() || unloaded) insulating |= side_bit(side);
  }
  Vec3 spacing = problem.grid.spacing;
  for (double& length : spacing) length *= problem.metres();

  // The repeated plane of a periodic z is the last slab's first ghost.
  const Slabs& slabs = system.slabs;
  const Box box = section.box.intersection(section.box.with(
      2, slabs.first(), slabs.end() + (slabs.end() == system.lattice.count[2] ? 1 : 0)));
  const int width = traits_of(quantity).components;
  Field<Real> out(*system.backend, Layout::dense(box.with(0, width * box.lo[0], width * box.hi[0])),
                  Contents::unset);
  equations_->show_electrodes(*u_);
  system.with_operator([&]<class Operator>(const Operator& op) {
    const Gradient<Operator, Real> gradient{op, insulating, system.electrode_entries.view(),
                                            u_->nodes.view()};
    const Offset offset{section.axis, section.fraction};
    return system.backend->run(
        Domain::over(Layout::dense(box)),
        quantity == Quantity::field
            ? Kernel(SampleField<Operator, Real>{gradient, offset, spacing, out.view()})
            : Kernel(SamplePotential<Operator, Real>{gradient, offset, out.view()}));
  });
  values.resize(static_cast<std::size_t>(width * box.size()));
  out.read(out.layout().box, values);
  system.team().join(values, false);
}

template <class Real>
Probe StoredSolution<Real>::probe(const Vec3& point) {
  const Neighbourhood near(*blueprint_, point, [&](Quantity quantity, const Box& box) {
    std::vector<Real> values;
    sample_on_backend(quantity, {box}, values);
    return std::vector<double>(values.begin(), values.end());
  });
  std::vector<Probe> probe;
  if (equations_->system().team().is_root())
    probe.push_back(interpolate_probe(*blueprint_, near, u_->electrodes));
  equations_->system().team().join(probe, true);
  return probe.front();
}

template <class Real>
Analysis StoredSolution<Real>::analyse() {
  const System<Real>& system = equations_->system();
  const Problem& problem = blueprint_->problem;
  Analysis analysis = account_for_charge(*blueprint_, *equations_, *u_);
  const Box box = blueprint_->lattice.box();
  if (const auto found = system.slabs.extremes(box, Values<Real>{u_->nodes.view(), {}})) {
    analysis.min = {found->min, problem.grid.position(box.node(found->min_rank))};
    analysis.max = {found->max, problem.grid.position(box.node(found->max_rank))};
  }
  analysis.added_density = equations_->excitation().added_density / blueprint_->scales.density;
  if (problem.exact && equations_->excitation().uses_wall_values)
    analysis.exact = compare(*blueprint_, *problem.exact, system, *u_);
  return analysis;
}

template class StoredSolution<float>;
template class StoredSolution<double>;

}  // namespace poisson3d
