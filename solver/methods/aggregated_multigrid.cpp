// A multigrid cycle whose coarse levels follow the conductances and not the grid. Nodes merge only
// along their strong links, and a floating electrode is one more vertex, so neither stretched cells
// nor contrasts nor islands slow it.

#include <algorithm>

#include "solver/methods/cycle_base.hpp"
#include "solver/methods/first_aggregates.hpp"
#include "solver/methods/sparse_cycle.hpp"

namespace poisson3d {
namespace {

/// Rounding to float32 puts noise on the strongest links, which must stay far below the flow along
/// the weakest. Their ratio is the contrast times the square of the cells' aspect.
bool needs_full_precision(double contrast, double aspect) {
  return contrast > highest_float32_contrast || contrast * aspect * aspect > 1e11;
}

template <class Real, class Rough>
class AggregatedMultigrid final : public CycleBase<Real, Rough> {
 public:
  AggregatedMultigrid(const System<Real>& system, const std::vector<int>& floating)
      : CycleBase<Real, Rough>(system),
        floating_(floating),
        level_(Hierarchy::Level::finest_of(system)),
        coarse_(*system.backend,
                coarsen(*system.backend, aggregates_.build(system, level_, floating)),
                system.free_box.size()) {
    this->allocate_finest(!floating.empty());
    if (!floating.empty()) zeros_ = Field<double>(*backend_, system.electrode_entries.layout());
  }

  Totals run_cycle(const Vector<Real>& r, std::vector<double>& electrode_z) override {
    if (system_->network) return cycle(level_.op(), level_.domain, r, electrode_z);
    return cycle(system_->graded_operator(), system_->domain, r, electrode_z);
  }

  std::optional<AnyPrecision<View>> z_if_nonlinear() override { return finest_.z.view(); }

 private:
  using CycleBase<Real, Rough>::system_;
  using CycleBase<Real, Rough>::backend_;
  using CycleBase<Real, Rough>::finest_;

  /// The smoother leaves the floating electrodes alone: at 0 before the coarse correction, and at
  /// their vertices' values after it.
  template <class Operator>
  Totals cycle(const Operator& op, const Domain& domain, const Vector<Real>& r,
               std::vector<double>& electrode_z) {
    Smoother<Rough, Operator> smoother{backend_, &system_->slabs,         &domain,
                                       op,       this->rough_residual(r), &finest_};
    smoother.before();
    system_->slabs.run(
        domain, finest_.spare.view(),
        Defect<Operator, Rough>{op, smoother.r, finest_.spare.view(), finest_.z.view()});
    backend_->run(aggregates_.blocks,
                  SumChildren<Rough>{aggregates_.view(), finest_.z.view(), coarse_.r().view()});
    gather_defect();
    if (!floating_.empty()) add_electrodes_defect(r.electrodes);
    coarse_.solve();
    backend_->run(aggregates_.blocks, AddToChildren<Rough>{aggregates_.view(), coarse_.z().view(),
                                                           finest_.spare.view()});
    if (floating_.empty()) return smoother.after(true);

    if constexpr (std::is_same_v<Real, Rough>) finest_.r.copy_from(r.nodes);
    backend_->run(Domain::over(aggregates_.contacts.layout()),
                  AddInflows<Rough>{{aggregates_.contacts.view()},
                                    domain.box,
                                    aggregates_.electrode_vertices.view(),
                                    coarse_.z().view(),
                                    finest_.r.view()});
    smoother.r = finest_.r.view();
    smoother.after(false);
    const std::vector<double> values = coarse_.z().read(electrode_vertices());
    for (std::size_t i = 0; i < floating_.size(); ++i) electrode_z[floating_[i]] = values[i];
    return backend_->run(domain, Dot<Real, Rough>{r.nodes.view(), finest_.z.view()});
  }

  Box electrode_vertices() const {
    return Layout::list(std::ssize(floating_)).box.moved({1, 0, 0});
  }

  void gather_defect() {
    if (system_->team().size() == 1) return;
    std::vector<double> defect = coarse_.r().read(aggregates_.own_vertices);
    system_->team().join(defect, true);
    coarse_.r().write(coarse_.r().layout().box, defect);
  }

  void add_electrodes_defect(const std::vector<double>& residuals) {
    Network<Real>& network = *system_->network;
    const Domain runs = Domain::list(network.floating_runs);
    backend_->run(runs, SumContacts<Rough>{network.stored_runs.view(), network.contact_order.view(),
                                           aggregates_.contacts.view(), zeros_.view(),
                                           finest_.spare.view(), network.run_sums.view()});
    const std::vector<ContactSums> sums = network.run_sums.read(runs.box);
    std::vector<double> flows(residuals.size());
    for (std::size_t i = 0; i < sums.size(); ++i) flows[network.runs[i].electrode] += sums[i].flow;
    system_->team().add_up(flows);
    std::vector<double> defects(floating_.size());
    std::ranges::transform(floating_, defects.begin(),
                           [&](int e) { return residuals[e] - flows[e]; });
    coarse_.r().write(electrode_vertices(), defects);
  }

  std::vector<int> floating_;
  Hierarchy::Level level_;
  FirstAggregates aggregates_;
  SparseCycle coarse_;
  Field<double> zeros_;  ///< A potential for each electrode.
};

/// About how many aggregates there are for each node. A node merges along its shortest steps alone.
double aggregates_in_a_node(const Structure& structure) {
  constexpr int samples = 16;
  const Lattice lattice = structure.distinct_nodes();
  double sum = 0;
  for_each_node(Box::of({samples, samples, samples}), [&](Int3 sample) {
    Vec3 links{};
    for (int axis = 0; axis < 3; ++axis) {
      const Axis& along = structure.grid[axis];
      if (lattice.count[axis] > 1)
        links[axis] = std::pow(
            along.step(static_cast<int>((sample[axis] + 0.5) / samples * along.cells())), -2);
    }
    const double total = links[0] + links[1] + links[2];
    sum += std::exp2(
        -std::ranges::count_if(links, [&](double link) { return link > least_strength * total; }));
  });
  return sum / std::pow(samples, 3);
}

}  // namespace

Memory aggregated_multigrid_memory(const Footprint& size) {
  const Structure& structure = *size.structure;
  const double rough =
      needs_full_precision(contrast_to_plan_for(structure), structure.grid.aspect())
          ? size.real
          : sizeof(float);
  const bool floats = std::ranges::any_of(structure.electrodes, &Electrode::floats);
  const double finest = finest_level_bytes(size, rough) +
                        size.nodes * (1 + (floats && rough == size.real ? rough : 0));

  // Interfaces part some blocks. A vertex has about seven edges and five vectors, and the levels
  // below it add a third.
  const double parted =
      structure.materials.empty() && constant_of(structure.permittivity) ? 1 : 1.5;
  const double vertices =
      std::min(parted * aggregates_in_a_node(structure), 0.5) * size.nodes / size.share;
  const double vertex_bytes =
      sizeof(Row) + 8 * sizeof(Edge) + sizeof(Membership) + 5 * sizeof(double);
  const double levels = 4.0 / 3 * vertex_bytes * vertices;
  // Set-up needs as much again, but before the vectors of the nodes take theirs.
  const double set_up = 1.6 * levels - size.field();
  return {std::max(finest + levels, set_up), size.share < 1 ? levels : 0};
}

template <class Real>
std::unique_ptr<Preconditioner<Real>> make_aggregated_multigrid(const System<Real>& system,
                                                                const std::vector<int>& floating) {
  if (needs_full_precision(system.contrast, system.aspect))
    return std::make_unique<AggregatedMultigrid<Real, Real>>(system, floating);
  return std::make_unique<AggregatedMultigrid<Real, float>>(system, floating);
}

template std::unique_ptr<Preconditioner<float>> make_aggregated_multigrid(const System<float>&,
                                                                          const std::vector<int>&);
template std::unique_ptr<Preconditioner<double>> make_aggregated_multigrid(const System<double>&,
                                                                           const std::vector<int>&);

}  // namespace poisson3d
