#pragma once

// What the two kinds of multigrid cycle share.

#include "solver/methods/hierarchy.hpp"
#include "solver/methods/preconditioner.hpp"
#include "solver/methods/surface_correction.hpp"
#include "solver/model/contrast.hpp"

namespace poisson3d {

/// Above this contrast a float32 cycle cannot tell apart the potentials within a good conductor.
inline constexpr double highest_float32_contrast = 1e5;

/// Three Jacobi sweeps with these weights make the Chebyshev polynomial of [1/2, 2]: the inverses
/// of 5/4 + 3/4 cos(30, 90 and 150 degrees). The rough modes reach down to 1/3, but aiming that low
/// costs an iteration. Unlike red-black sweeps these fuse into one pass, and suit a periodic axis
/// of any length. See Adams, Brezina, Hu and Tuminaro, J. Comput. Phys. 188 (2003) 593.
inline constexpr std::array<double, 3> smoothing_weights{0.5264491, 0.8, 1.6653317};

/// The vectors of a level that lies on a grid.
template <class Rough>
struct LevelWork {
  Field<Rough> r, z, spare;
};

/// Jacobi's sweeps on such a level, between its z and its spare.
template <class Rough, class Operator>
struct Smoother {
  Backend* backend;
  const Slabs* slabs;
  const Domain* domain;
  Operator op;
  View<const Rough> r;
  LevelWork<Rough>* work;

  /// One sweep from z into the spare, or back.
  Totals sweep(double weight, bool from_z, bool tallied = false) const {
    const Smooth<Rough, Operator> kernel{op,
                                         {static_cast<Rough>(weight)},
                                         r,
                                         (from_z ? work->z : work->spare).view(),
                                         (from_z ? work->spare : work->z).view()};
    return slabs->run(*domain, kernel.z, tallied_if(tallied, kernel));
  }

  /// From zero into the spare.
  void before() const {
    backend->run(*domain,
                 SmoothZero<Rough, Operator>{
                     op, {static_cast<Rough>(smoothing_weights[0])}, r, work->spare.view()});
    sweep(smoothing_weights[1], false);
    sweep(smoothing_weights[2], true);
  }

  /// From the spare into z.
  Totals after(bool tallied) const {
    sweep(smoothing_weights[2], false);
    sweep(smoothing_weights[1], true);
    return sweep(smoothing_weights[0], false, tallied);
  }
};

/// A cycle that runs in `Rough`, which may be float32 inside a float64 solve.
template <class Real, class Rough>
class CycleBase : public Preconditioner<Real> {
 public:
  View<float> rounded_residual() final {
    if constexpr (std::is_same_v<Real, Rough>) {
      return {};
    } else {
      return finest_.r.view();
    }
  }

  Totals apply(Vector<Real>& r, std::vector<double>& electrode_z) final {
    const auto cycle = [&] { return run_cycle(r, electrode_z); };
    return correction_ ? correction_->apply(r.nodes, rounded_residual(), finest_.z, cycle)
                       : cycle();
  }
  /// As `apply`, for the network alone.
  virtual Totals run_cycle(const Vector<Real>& r, std::vector<double>& electrode_z) = 0;

  void extend(double beta, const AnyPrecision<View>& p) final {
    backend_->run(system_->domain, Direction<Rough>{finest_.z.view(), static_cast<Rough>(beta),
                                                    std::get<View<Rough>>(p)});
  }

 protected:
  explicit CycleBase(const System<Real>& system) : system_(&system), backend_(system.backend) {
    if (SurfaceCorrection<Real, Rough>::pays_for(system)) correction_.emplace(system);
  }

  /// Comes after the levels are built, so that their set-up has the memory.
  void allocate_finest(bool needs_own_r = false) {
    const auto field = [&] { return Field<Rough>(*backend_, system_->layout()); };
    finest_ = {needs_own_r || !std::is_same_v<Real, Rough> ? field() : Field<Rough>(), field(),
               field()};
  }

  View<const Rough> rough_residual(const Vector<Real>& r) const {
    if constexpr (std::is_same_v<Real, Rough>) {
      return r.nodes.view();
    } else {
      return finest_.r.view();
    }
  }

  const System<Real>* system_;
  Backend* backend_;
  LevelWork<Rough> finest_;
  std::optional<SurfaceCorrection<Real, Rough>> correction_;
};

/// Of z, its spare, CG's search direction and a rounded copy of r; and of a network's packed
/// conductances.
inline double finest_level_bytes(const Footprint& size, double rough, bool is_packed = true) {
  const double packed = size.structure->has_one_medium() || !is_packed
                            ? 0
                            : 2 * sizeof(std::uint32_t) * size.nodes + sizeof(int) * size.rows;
  return size.nodes * rough * (rough < size.real ? 4 : 3) + packed;
}

}  // namespace poisson3d
