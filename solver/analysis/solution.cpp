#include "solver/analysis/solution.hpp"

#include "solver/analysis/layered_arms.hpp"
#include "solver/analysis/point_values.hpp"
#include "solver/analysis/probe_site.hpp"
#include "solver/analysis/solution_figures.hpp"
#include "solver/assembly/chunk_samples.hpp"

namespace poisson3d {
namespace {

template <class T>
std::vector<T>& as_vector(Samples& samples) {
  if (!std::holds_alternative<std::vector<T>>(samples)) samples = std::vector<T>();
  return std::get<std::vector<T>>(samples);
}

/// The walls that no field crosses.
unsigned sides_without_flux(const Scene& scene, const Sources& sources) {
  unsigned sides = 0;
  for (int side = 0; side < side_count; ++side) {
    if (scene.walls[side].has_given_flux() && sources.walls[side].is(0)) sides |= side_bit(side);
  }
  return sides;
}

}  // namespace

template <class Real>
StoredSolution<Real>::StoredSolution(System<Real>& system, RightHandSide<Real> rhs, Inputs inputs,
                                     std::vector<std::string> warnings)
    : inputs_(std::move(inputs)),
      rhs_(std::move(rhs)),
      equations_(system, rhs_),
      u_(equations_.start()),
      warnings_(std::move(warnings)) {}

template <class Real>
void StoredSolution<Real>::set_potential(const Box& box, std::span<const double> values) {
  if constexpr (std::is_same_v<Real, double>) {
    if (!has_zeros()) return u_.nodes.write(scene().from_stated(box), values);
  }
  std::vector<Real> own(values.begin(), values.end());
  std::ranges::replace_if(
      own, [](Real value) { return std::isnan(value); }, 0);
  u_.nodes.write(scene().from_stated(box), own);
}

template <class Real>
void StoredSolution<Real>::add(const Solution& other, double factor) {
  equations_.add(u_, dynamic_cast<const StoredSolution&>(other).u_, factor);
  equations_.fill_electrode_nodes(u_);
}

template <class Real>
void StoredSolution<Real>::set_state(const std::vector<double>& electrode_potentials,
                                     const Progress& progress) {
  for (const int e : rhs_.floating) u_.electrodes[e] = electrode_potentials.at(e);
  equations_.fill_electrode_nodes(u_);
  outcome_.progress = progress;
}

template <class Real>
Box StoredSolution<Real>::padded_nodes() const {
  Box box = scene().to_stated(scene().grid.box());
  for (int axis = 0; axis < 3; ++axis) {
    if (scene().stated.grid[axis].is_flat()) box.hi[axis] = 1;
  }
  return box;
}

template <class Real>
void StoredSolution<Real>::refresh() {
  if (!rhs_.floating.empty()) equations_.fill_electrode_nodes(u_);
  equations_.system().slabs.exchange(u_.nodes.view());
}

template <class Real>
void StoredSolution<Real>::sample(Quantity quantity, const Section& section, Samples& samples) {
  const Section own{scene().from_stated(section.box), section.axis, section.fraction};
  if (traits_of(quantity).is_solved) {
    sample_on_backend(quantity, own, as_vector<Real>(samples));
  } else if (!equations_.system().team().is_root()) {
    as_vector<Real>(samples).clear();
  } else if (quantity == Quantity::conductor) {
    samples = inputs_.conductors(own);
  } else {
    const std::vector<double> values =
        quantity == Quantity::density ? inputs_.density(own) : inputs_.permittivity(own);
    as_vector<Real>(samples).assign(values.begin(), values.end());
  }
}

template <class Real>
Field<Real> StoredSolution<Real>::sampled(Quantity quantity, const Section& section,
                                          bool for_probes) {
  const Scene& scene = this->scene();
  const System<Real>& system = equations_.system();
  Vec3 steps = scene.grid.each(&Axis::largest_step);
  for (double& length : steps) length *= scene.metres();

  // The repeated plane of a periodic z is the last slab's first ghost.
  const Slabs& slabs = system.slabs;
  const Box box = section.box.intersection(section.box.with(
      2, slabs.first(), slabs.end() + (slabs.end() == system.lattice.count[2] ? 1 : 0)));
  const int width = traits_of(quantity).components;
  Field<Real> out(*system.backend, Layout::dense(box.with(0, width * box.lo[0], width * box.hi[0])),
                  Contents::unset);
  const auto hidden = static_cast<Flags>(flag::left_out | (for_probes ? flag::split : 0));
  equations_.show_electrodes(u_);
  const Field<LayeredArm> arms(
      *system.backend, quantity == Quantity::field ? layered_arms(box) : std::vector<LayeredArm>());
  system.with_operator([&]<class Operator>(const Operator& op) {
    const Gradient<Operator, Real> gradient{
        op,
        sides_without_flux(scene, inputs_.sources),
        system.electrode_entries.view(),
        u_.nodes.view(),
        system.spacings,
        {arms.view()},
        scene.has_zeros,
        std::ranges::any_of(scene.electrodes, &Electrode::varies)};
    const Offset offset{section.axis, section.fraction};
    return system.backend->run(
        Domain::over(Layout::dense(box)),
        quantity == Quantity::field
            ? Kernel(SampleField<Operator, Real>{gradient, offset, steps, out.view()})
            : Kernel(SamplePotential<Operator, Real>{gradient, offset, hidden, out.view()}));
  });
  return out;
}

template <class Real>
void StoredSolution<Real>::sample_on_backend(Quantity quantity, const Section& section,
                                             std::vector<Real>& values, bool for_probes) {
  const Field<Real> own = sampled(quantity, section, for_probes);
  values.resize(static_cast<std::size_t>(own.layout().size()));
  own.read(own.layout().box, values);
  equations_.system().team().join(values, false);
}

template <class Real>
SharedArray StoredSolution<Real>::volume(Quantity quantity, std::optional<int> gpu) {
  const Box all = scene().stated.grid.box();
  const int width = traits_of(quantity).components;
  SharedArray::Shape shape{all.extent(2), all.extent(1), all.extent(0)};
  if (width > 1) shape.push_back(width);
  const ElementType type =
      quantity == Quantity::conductor ? ElementType::of<std::int32_t>() : ElementType::of<Real>();
  SharedArray array = SharedArray::allocate(type, shape, gpu);
  Samples samples;
  for (const Box& chunk : chunks_of(all)) {
    Interruption::poll();
    const Index start = width * all.linear_index(chunk.lo);
    if (traits_of(quantity).is_solved) {
      copy_out(equations_.backend(), sampled(quantity, {scene().from_stated(chunk)}), array, start);
    } else {
      sample(quantity, {chunk}, samples);
      std::visit([&](const auto& values) { array.write(start, std::as_bytes(std::span(values))); },
                 samples);
    }
  }
  return array;
}

template <class Real>
SharedArray StoredSolution<Real>::values_at(Quantity quantity, const SharedArray& points) {
  SharedArray::Shape shape{points.shape.front()};
  if (quantity == Quantity::field) shape.push_back(3);
  SharedArray values = SharedArray::allocate(ElementType::of<double>(), shape, points.gpu);
  const auto sample_box = [this](Quantity wanted, const Box& box) {
    return sampled(wanted, {box}, true);
  };
  const ElectrodePotentials electrodes{&scene(), &inputs_.sources, &u_.electrodes};
  PointValues<Real>(*inputs_.discretization, equations_.system(), sample_box, electrodes)
      .find(quantity, points, values);
  return values;
}

// A node's field reads the arms of its neighbours, and a slice's also those of the next plane.
template <class Real>
std::vector<LayeredArm> StoredSolution<Real>::layered_arms(const Box& box) const {
  const System<Real>& system = equations_.system();
  if (box.empty() || has_zeros() || !may_have_layers(scene())) return {};
  Box near = system.layout().box;
  for (int axis = 0; axis < 3; ++axis) {
    const int count = system.lattice.count[axis];
    const bool wraps = system.lattice.periodic[axis] && !(axis == 2 && system.lattice.ghosted);
    if (wraps && (box.lo[axis] < 2 || box.hi[axis] + 2 > count)) continue;
    near = near.intersection(near.with(axis, box.lo[axis] - 2, box.hi[axis] + 2));
    if (!system.lattice.periodic[axis]) near = near.intersection(near.with(axis, 0, count));
  }
  return find_layered_arms(*inputs_.discretization, near, system.network->flags.read(near));
}

template <class Real>
Probe StoredSolution<Real>::probe(const Vec3& point) {
  const auto read = [&](Quantity quantity, const Box& box) {
    std::vector<Real> values;
    sample_on_backend(quantity, {box}, values, true);
    return std::vector<double>(values.begin(), values.end());
  };
  const ProbeSite site(*inputs_.discretization, point, read);
  Team& team = equations_.system().team();
  std::vector<Probe> probe;
  if (team.is_root()) probe.push_back(site.value({&scene(), &inputs_.sources, &u_.electrodes}));
  team.join(probe, true);
  return probe.front();
}

template <class Real>
double StoredSolution<Real>::largest_potential() const {
  const System<Real>& system = equations_.system();
  return system.team().largest(
      system.backend->run(system.all_nodes(), Measure<Real>{system.volumes(), u_.nodes.view()})
          .largest());
}

template <class Real>
Analysis StoredSolution<Real>::analyse(const std::optional<Scalar>& exact) {
  return analyse_solution(inputs_, equations_, u_, exact);
}

template class StoredSolution<float>;
template class StoredSolution<double>;

}  // namespace poisson3d
