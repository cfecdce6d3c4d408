#include "solver/methods/hierarchy.hpp"
#include "solver/methods/preconditioner.hpp"

namespace poisson3d {
namespace {

/// Three Jacobi sweeps with these weights make the Chebyshev polynomial of [1/2, 2]: the inverses
/// of 5/4 + 3/4 cos(30, 90 and 150 degrees). The rough modes reach down to 1/3, but aiming that low
/// costs an iteration. Unlike red-black sweeps these fuse into one pass, and suit a periodic axis
/// of any length.
constexpr std::array<double, 3> weights{0.5264491, 0.8, 1.6653317};
/// Between a level's two visits of the next, these four for [0.4, 2] do as well as six of those.
constexpr std::array<double, 4> middle_weights{0.5157022, 0.6639459, 1.1187519, 2.1696851};

/// Electrodes and materials fall between the coarse nodes, which second visits make up for. On
/// small levels launches cost more than that gains.
bool is_visited_twice(std::size_t depth, const Box& box, bool is_uniform) {
  if (is_uniform) return depth == 2;
  return depth <= 2 || (depth == 3 && box.size() > 100'000);
}

/// The cycle runs in `Rough`, which may be float32 inside a float64 solve.
template <class Real, class Rough>
class Multigrid final : public Preconditioner<Real> {
 public:
  explicit Multigrid(const System<Real>& system)
      : system_(&system), backend_(system.backend), hierarchy_(Hierarchy::of(system)) {
    for (const Hierarchy::Level& level : hierarchy_.levels) add_work(level.domain.layout);
    while (hierarchy_.levels[recorded_depth_].slabs.is_split()) ++recorded_depth_;
    record();
  }

  View<float> rounded_residual() override {
    if constexpr (std::is_same_v<Real, Rough>) {
      return {};
    } else {
      return work_.front().r.view();
    }
  }

  Totals apply(const Field<Real>& r) override {
    if constexpr (std::is_same_v<Real, Rough>) {
      return cycle_finest(r.view());
    } else {
      return cycle_finest(work_.front().r.view());
    }
  }

  void extend(double beta, const AnyPrecision<View>& p) override {
    backend_->run(system_->domain,
                  Direction<Rough>{work_.front().z.view(), static_cast<Rough>(beta),
                                   std::get<View<Rough>>(p)});
  }

  // A second visit can overshoot at high contrast; single visits are positive for any network.
  bool fall_back() override {
    if (visits_ == 1) return false;
    visits_ = 1;
    record();
    return true;
  }

 private:
  struct Work {
    Field<Rough> r, z, spare;
  };

  void add_work(const Layout& layout) {
    const bool borrows_r = work_.empty() && std::is_same_v<Real, Rough>;
    work_.push_back({borrows_r ? Field<Rough>() : Field<Rough>(*backend_, layout),
                     Field<Rough>(*backend_, layout), Field<Rough>(*backend_, layout)});
  }

  void record() {
    solve_coarse_ = backend_->record([this] { solve(recorded_depth_); });
  }

  Totals cycle_finest(View<const Rough> r) {
    Work& work = work_.front();
    if (system_->network) {
      presmooth(0, r);
      correct(0, hierarchy_.levels.front().op(), hierarchy_.levels.front().domain, r, work.spare,
              work.z);
      return postsmooth(0, r);
    }
    system_->slabs.exchange(r, 2);
    sweep_uniform(r, true);
    correct(0, system_->uniform, system_->domain, r, work.z, work.spare);
    sweep_uniform(r, false);
    return backend_->run(system_->domain, Project<Rough>{system_->uniform, r, work.z.view()});
  }

  void sweep_uniform(View<const Rough> r, bool from_zero) {
    Work& work = work_.front();
    Sweeps<Rough> sweeps{system_->uniform,
                         {},
                         work.z.view(),
                         work.spare.view(),
                         {weights.begin(), weights.end()},
                         from_zero,
                         static_cast<int>(weights.size())};
    sweeps.load.dense = r;
    if (system_->slabs.sweep(system_->domain, system_->free_box, sweeps).swapped)
      swap(work.z, work.spare);
  }

  /// Improves on z = 0 for a coarse level's r.
  void solve(std::size_t depth) {
    Work& work = work_[depth];
    if (depth + 1 == hierarchy_.levels.size()) {
      const Domain& domain = hierarchy_.levels.back().domain;
      backend_->run(domain, ApplyInverse<Rough>{domain.box, hierarchy_.inverse.view(),
                                                work.r.view(), work.z.view()});
      return;
    }
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    const View<const Rough> r = work.r.view();
    presmooth(depth, r);
    correct(depth, level.op(), level.domain, r, work.spare, work.z);
    if (visits_ == 2 && is_visited_twice(depth, level.pairing.fine, !system_->network)) {
      for (int sweep = 0; sweep < 4; ++sweep)
        smooth(depth, r, middle_weights[sweep], sweep % 2 == 1);
      correct(depth, level.op(), level.domain, r, work.spare, work.z);
    }
    postsmooth(depth, r);
  }

  /// Adds the next level's answer to the defect of `z`, which passes through `scratch`.
  template <class Operator>
  void correct(std::size_t depth, const Operator& op, const Domain& domain, View<const Rough> r,
               Field<Rough>& z, Field<Rough>& scratch) {
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    const Hierarchy::Level& below = hierarchy_.levels[depth + 1];
    const Pairing& pairing = level.pairing;
    Work& next = work_[depth + 1];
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

  /// One sweep from z into `spare`, or back. Only the finest level's last one yields its tally.
  Totals smooth(std::size_t depth, View<const Rough> r, double weight, bool from_z,
                bool tallied = false) {
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    Work& work = work_[depth];
    const Smooth<Rough> kernel{level.op(),
                               {static_cast<Rough>(weight)},
                               r,
                               (from_z ? work.z : work.spare).view(),
                               (from_z ? work.spare : work.z).view()};
    return level.slabs.run(level.domain, kernel.z,
                           tallied ? Kernel(kernel) : Kernel(Untallied<Smooth<Rough>>{kernel}));
  }

  /// From zero into `spare`.
  void presmooth(std::size_t depth, View<const Rough> r) {
    const Hierarchy::Level& level = hierarchy_.levels[depth];
    backend_->run(level.domain,
                  SmoothZero<Rough>{
                      level.op(), {static_cast<Rough>(weights[0])}, r, work_[depth].spare.view()});
    smooth(depth, r, weights[1], false);
    smooth(depth, r, weights[2], true);
  }

  /// From `spare` into z.
  Totals postsmooth(std::size_t depth, View<const Rough> r) {
    smooth(depth, r, weights[2], false);
    smooth(depth, r, weights[1], true);
    return smooth(depth, r, weights[0], false, depth == 0);
  }

  const System<Real>* system_;
  Backend* backend_;
  Hierarchy hierarchy_;
  std::vector<Work> work_;
  int visits_ = 2;
  std::size_t recorded_depth_ = 1;  ///< From here down, a cycle needs no other process.
  std::function<void()> solve_coarse_;
};

}  // namespace

template <class Real>
std::unique_ptr<Preconditioner<Real>> make_multigrid(const System<Real>& system) {
  if (system.contrast > highest_float32_contrast)
    return std::make_unique<Multigrid<Real, Real>>(system);
  return std::make_unique<Multigrid<Real, float>>(system);
}

template std::unique_ptr<Preconditioner<float>> make_multigrid(const System<float>&);
template std::unique_ptr<Preconditioner<double>> make_multigrid(const System<double>&);

}  // namespace poisson3d
