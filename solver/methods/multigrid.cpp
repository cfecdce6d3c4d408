// A multigrid cycle as a preconditioner, whose levels are all grids. See Trottenberg, Oosterlee and
// Schueller, "Multigrid" (2001).

#include "solver/methods/band.hpp"
#include "solver/methods/cycle_base.hpp"
#include "solver/methods/hierarchy.hpp"
#include "solver/methods/preconditioner.hpp"
#include "solver/model/irregular_nodes.hpp"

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
      : Multigrid(system, BandShape::of(system, sizeof(Rough))) {}

  Multigrid(const System<Real>& system, const std::optional<BandShape>& band)
      : CycleBase<Real, Rough>(system), hierarchy_(Hierarchy::of(system, !band)) {
    if (band) band_.emplace(system, *band);
    this->allocate_finest();
    for (std::size_t depth = 1; depth < hierarchy_.levels.size(); ++depth) {
      const auto field = [&] {
        return Field<Rough>(*backend_, hierarchy_.levels[depth].domain.layout);
      };
      coarse_.push_back({field(), field(), field()});
    }
    while (hierarchy_.levels[recorded_depth_].slabs.is_split()) ++recorded_depth_;
  }

  Totals run_cycle(const Vector<Real>& r, std::vector<double>& /*electrode_z*/) override {
    return cycle_finest(this->rough_residual(r));
  }

  // A second visit can overshoot at high contrast; single visits are positive for any network.
  bool fall_back() override {
    if (visits_ == 1) return false;
    visits_ = 1;
    solve_coarse_ = nullptr;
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

  /// They are recorded on first use, while a GPU is still busy with the finer ones.
  void solve_recorded_levels() {
    if (!solve_coarse_) solve_coarse_ = backend_->record([this] { solve(recorded_depth_); });
    solve_coarse_();
  }

  Totals cycle_finest(View<const Rough> r) {
    Work& work = work_at(0);
    if (system_->network && !band_) {
      smoother_at(0, r).before();
      correct(0, r);
      return smoother_at(0, r).after(true);
    }
    system_->slabs.exchange(r, 2);
    sweep_uniform(r, true);
    restrict_uniform_defect(r);
    add_coarse_answer(0, work.z);
    if (const std::optional<Totals> projection = sweep_uniform(r, false)) return *projection;
    return backend_->run(uniform_domain_, Project<Rough>{system_->uniform, r, work.z.view()});
  }

  /// Returns what `Project` would yield, if that came with the sweeps.
  std::optional<Totals> sweep_uniform(View<const Rough> r, bool from_zero) {
    Work& work = work_at(0);
    Sweeps<Rough> sweeps{system_->uniform,
                         {},
                         work.z.view(),
                         work.spare.view(),
                         {smoothing_weights.begin(), smoothing_weights.end()},
                         from_zero,
                         static_cast<int>(smoothing_weights.size())};
    sweeps.load.dense = r;
    if (!from_zero && system_->uniform.mirrored == 0)
      sweeps.projects_outside = band_ ? band_->mended_rows() : Box{};
    if (band_) band_->start_sweeps(r, from_zero ? View<Rough>() : work.z.view());
    SweepReport report = system_->slabs.sweep(uniform_domain_, system_->free_box, sweeps);
    if (report.swapped) swap(work.z, work.spare);
    if (band_) {
      const Totals in_band =
          band_->finish_sweeps(r, work.z.view(), work.spare.view(), report.projection.has_value());
      if (report.projection) report.projection->merge(in_band);
    }
    return report.projection;
  }

  void restrict_uniform_defect(View<const Rough> r) {
    const Pairing& pairing = hierarchy_.levels.front().pairing;
    const View<const Rough> z = work_at(0).z.view();
    const View<Rough> defect = work_at(0).spare.view();
    Domain parents = hierarchy_.levels[1].made();
    if (system_->uniform.mirrored == 0 && pairing.shift[0] == 1) {
      system_->slabs.exchange(z, 1);
      backend_->run(parents, RestrictDefect<Rough>{system_->uniform, uniform_domain_, pairing, r, z,
                                                   work_at(1).r.view()});
      if (!band_) return;
      parents.box = pairing.rows_of_parents(*system_->irregular_nodes);
    } else {
      system_->slabs.run(uniform_domain_, z,
                         Defect<UniformOperator, Rough>{system_->uniform, r, z, defect});
    }
    if (band_) band_->find_defect(r, z, defect);
    restrict_to(parents, 0, defect);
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
    correct(depth, r);
    if (visits_ == 2 && is_visited_twice(depth, level.pairing.fine, !system_->network)) {
      for (int sweep = 0; sweep < 4; ++sweep) smoother.sweep(middle_weights[sweep], sweep % 2 == 1);
      correct(depth, r);
    }
    smoother.after(false);
  }

  /// Improves a packed level's spare by the next level's answer to its defect.
  void correct(std::size_t depth, View<const Rough> r) {
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    Work& work = work_at(depth);
    level.slabs.run(level.domain, work.spare.view(),
                    Defect<PackedOperator, Rough>{level.op(), r, work.spare.view(), work.z.view()});
    restrict_to(hierarchy_.levels[depth + 1].made(), depth, work.z.view());
    add_coarse_answer(depth, work.spare);
  }

  /// Sums a level's defect into the r of some nodes of the next.
  void restrict_to(const Domain& parents, std::size_t depth, View<const Rough> defect) {
    const Pairing& pairing = hierarchy_.levels[depth].pairing;
    const View<Rough> r = work_at(depth + 1).r.view();
    backend_->run(parents, pairing.shift[0] == 1 ? Kernel(Restrict<Rough, 1>{pairing, defect, r})
                                                 : Kernel(Restrict<Rough, 0>{pairing, defect, r}));
  }

  /// Solves on the level below `depth`, and adds the answer to z.
  void add_coarse_answer(std::size_t depth, Field<Rough>& z) {
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    const Hierarchy::Level& below = hierarchy_.levels[depth + 1];
    Work& next = work_at(depth + 1);
    below.makers.exchange(next.r.view());
    depth + 1 == recorded_depth_ ? solve_recorded_levels() : solve(depth + 1);
    const Domain rows =
        Domain::over(z.layout(), level.domain.box.with(0, 0, below.domain.box.hi[0]));
    const Pairing& pairing = level.pairing;
    backend_->run(rows, pairing.shift[0] == 1
                            ? Kernel(Prolong<Rough, 1>{pairing, next.z.view(), z.view()})
                            : Kernel(Prolong<Rough, 0>{pairing, next.z.view(), z.view()}));
  }

  Hierarchy hierarchy_;
  /// The constant stencil need not look for the contacts of floating electrodes.
  Domain uniform_domain_ = system_->domain.without_marks();
  std::optional<Band<Rough>> band_;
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
  const std::optional<BandShape> band = BandShape::of(
      structure.distinct_nodes(), structure.free_box(), irregular_nodes_at_most(structure), rough);
  double bytes = band && size.share == 1
                     ? finest_level_bytes(size, rough, false) + band->bytes(rough)
                     : finest_level_bytes(size, rough);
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
