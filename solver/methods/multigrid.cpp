// A multigrid cycle as a preconditioner, whose levels are all grids. See Trottenberg, Oosterlee and
// Schueller, "Multigrid" (2001).

#include "solver/methods/cycle_base.hpp"
#include "solver/methods/hierarchy.hpp"
#include "solver/methods/preconditioner.hpp"

namespace poisson3d {
namespace {

/// Between a level's two visits of the next, these four for [0.4, 2] do as well as six of the
/// smoother.
constexpr std::array<double, 4> middle_weights{0.5157022, 0.6639459, 1.1187519, 2.1696851};

/// Electrodes and materials fall between the coarse nodes, which second visits make up for. On
/// small levels launches cost more than that gains. Fewer second visits are faster on some grids,
/// but far slower on others, where a plate lies differently among the coarse nodes.
bool is_visited_twice(std::size_t depth, const Box& box, bool has_constant_stencil) {
  if (has_constant_stencil) return depth == 2;
  return depth <= 2 || (depth == 3 && box.size() > 100'000);
}

template <class Real, class Rough>
class Multigrid final : public CycleBase<Real, Rough> {
 public:
  explicit Multigrid(const System<Real>& system)
      : CycleBase<Real, Rough>(system), hierarchy_(Hierarchy::of(system)) {
    this->allocate_finest();
    for (std::size_t depth = 1; depth < hierarchy_.levels.size(); ++depth) {
      const auto field = [&] {
        return Field<Rough>(*backend_, hierarchy_.levels[depth].domain.layout);
      };
      coarse_.push_back({field(), field(), field()});
    }
    while (hierarchy_.levels[recorded_depth_].slabs.is_split()) ++recorded_depth_;
    record();
  }

  Totals run_cycle(const Vector<Real>& r, std::vector<double>& /*electrode_z*/) override {
    return cycle_finest(this->rough_residual(r));
  }

  // A second visit can overshoot at high contrast; single visits are positive for any network.
  bool fall_back() override {
    if (visits_ == 1) return false;
    visits_ = 1;
    record();
    return true;
  }

 private:
  using CycleBase<Real, Rough>::system_;
  using CycleBase<Real, Rough>::backend_;
  using Work = LevelWork<Rough>;

  Work& work_at(std::size_t depth) { return depth == 0 ? this->finest_ : coarse_[depth - 1]; }

  Smoother<Rough, PackedOperator> smoother_at(std::size_t depth, View<const Rough> r) {
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    return {backend_, &level.slabs, &level.domain, level.op(), r, &work_at(depth)};
  }

  void record() {
    solve_coarse_ = backend_->record([this] { solve(recorded_depth_); });
  }

  Totals cycle_finest(View<const Rough> r) {
    Work& work = work_at(0);
    if (system_->network) {
      smoother_at(0, r).before();
      correct(0, hierarchy_.levels.front().op(), hierarchy_.levels.front().domain, r, work.spare,
              work.z);
      return smoother_at(0, r).after(true);
    }
    system_->slabs.exchange(r, 2);
    sweep_uniform(r, true);
    correct(0, system_->uniform, system_->domain, r, work.z, work.spare);
    sweep_uniform(r, false);
    return backend_->run(system_->domain, Project<Rough>{system_->uniform, r, work.z.view()});
  }

  void sweep_uniform(View<const Rough> r, bool from_zero) {
    Work& work = work_at(0);
    Sweeps<Rough> sweeps{system_->uniform,
                         {},
                         work.z.view(),
                         work.spare.view(),
                         {smoothing_weights.begin(), smoothing_weights.end()},
                         from_zero,
                         static_cast<int>(smoothing_weights.size())};
    sweeps.load.dense = r;
    if (system_->slabs.sweep(system_->domain, system_->free_box, sweeps).swapped)
      swap(work.z, work.spare);
  }

  /// Improves on z = 0 for a coarse level's r.
  void solve(std::size_t depth) {
    Work& work = work_at(depth);
    if (depth + 1 == hierarchy_.levels.size()) {
      const Domain& domain = hierarchy_.levels.back().domain;
      backend_->run(domain, ApplyInverse<Rough>{domain.box, hierarchy_.inverse.view(),
                                                work.r.view(), work.z.view()});
      return;
    }
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    const View<const Rough> r = work.r.view();
    const auto smoother = smoother_at(depth, r);
    smoother.before();
    correct(depth, level.op(), level.domain, r, work.spare, work.z);
    if (visits_ == 2 && is_visited_twice(depth, level.pairing.fine, !system_->network)) {
      for (int sweep = 0; sweep < 4; ++sweep) smoother.sweep(middle_weights[sweep], sweep % 2 == 1);
      correct(depth, level.op(), level.domain, r, work.spare, work.z);
    }
    smoother.after(false);
  }

  /// Adds the next level's answer to the defect of `z`, which passes through `scratch`.
  template <class Operator>
  void correct(std::size_t depth, const Operator& op, const Domain& domain, View<const Rough> r,
               Field<Rough>& z, Field<Rough>& scratch) {
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    const Hierarchy::Level& below = hierarchy_.levels[depth + 1];
    const Pairing& pairing = level.pairing;
    Work& next = work_at(depth + 1);
    const Domain rows = Domain::over(z.layout(), domain.box.with(0, 0, below.domain.box.hi[0]));
    level.slabs.run(domain, z.view(), Defect<Operator, Rough>{op, r, z.view(), scratch.view()});
    const auto transfer = [&]<int ShiftX>() {
      backend_->run(below.made(), Restrict<Rough, ShiftX>{pairing, scratch.view(), next.r.view()});
      below.makers.exchange(next.r.view());
      depth + 1 == recorded_depth_ ? solve_coarse_() : solve(depth + 1);
      backend_->run(rows, Prolong<Rough, ShiftX>{pairing, next.z.view(), z.view()});
    };
    pairing.shift[0] == 1 ? transfer.template operator()<1>() : transfer.template operator()<0>();
  }

  Hierarchy hierarchy_;
  std::vector<Work> coarse_;
  int visits_ = 2;
  std::size_t recorded_depth_ = 1;  ///< From here down, a cycle needs no other process.
  std::function<void()> solve_coarse_;
};

}  // namespace

Memory multigrid_memory(const Footprint& size) {
  const Structure& structure = *size.structure;
  const double rough =
      contrast_of(structure) > highest_float32_contrast ? size.real : sizeof(float);
  const double packed = 2 * sizeof(std::uint32_t);
  double bytes = finest_level_bytes(size, rough);
  for (const Pairing& pairing :
       plan_levels(structure.free_box(), structure.grid.each(&Axis::largest_step))) {
    const Layout level = Layout::padded(pairing.coarse());
    const double rows = 1.0 * level.box.extent(1) * level.box.extent(2);
    bytes += size.share *
             ((3 * rough + packed) * static_cast<double>(level.size()) + sizeof(int) * rows);
  }
  return {bytes};
}

template <class Real>
std::unique_ptr<Preconditioner<Real>> make_multigrid(const System<Real>& system) {
  if (system.contrast > highest_float32_contrast)
    return std::make_unique<Multigrid<Real, Real>>(system);
  return std::make_unique<Multigrid<Real, float>>(system);
}

template std::unique_ptr<Preconditioner<float>> make_multigrid(const System<float>&);
template std::unique_ptr<Preconditioner<double>> make_multigrid(const System<double>&);

}  // namespace poisson3d
