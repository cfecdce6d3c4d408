#pragma once

#include <memory>
#include <optional>

#include "solver/system/footprint.hpp"
#include "solver/system/system.hpp"

namespace poisson3d {

/// z = M r on the free nodes, for a symmetric positive M near the inverse of A. It owns z.
template <class Real>
class Preconditioner {
 public:
  Preconditioner() = default;
  Preconditioner(const Preconditioner&) = delete;
  Preconditioner& operator=(const Preconditioner&) = delete;
  virtual ~Preconditioner() = default;

  /// Where the caller must keep a float32 copy of r; empty if none is needed.
  virtual View<float> rounded_residual() { return {}; }
  /// Returns this process's sum of r z over the nodes as the total, and their largest |z|. The
  /// electrodes' entries of z come as r / diagonal, and it may put better ones there. It leaves r
  /// as it was.
  virtual Totals apply(Vector<Real>& r, std::vector<double>& electrode_z) = 0;
  /// The nodes' z, if M changes with r. CG then needs a further pass to find its direction.
  virtual std::optional<AnyPrecision<View>> z_if_nonlinear() { return std::nullopt; }
  /// p = z + beta p, where p is float32 if r is rounded.
  virtual void extend(double beta, const AnyPrecision<View>& p) = 0;
  /// Called when M proves not to be positive. Returns whether a safer one has taken its place.
  virtual bool fall_back() { return false; }
};

template <class Real>
std::unique_ptr<Preconditioner<Real>> make_diagonal(const System<Real>& system);
template <class Real>
std::unique_ptr<Preconditioner<Real>> make_multigrid(const System<Real>& system);
/// With CG's search direction, which has the cycle's precision.
Memory multigrid_memory(const Footprint& size);

/// Multigrid by aggregates, for a system with no constant stencil in which these electrodes float.
template <class Real>
std::unique_ptr<Preconditioner<Real>> make_aggregated_multigrid(const System<Real>& system,
                                                                const std::vector<int>& floating);
Memory aggregated_multigrid_memory(const Footprint& size);

}  // namespace poisson3d
