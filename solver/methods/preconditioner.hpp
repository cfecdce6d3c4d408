#pragma once

#include <memory>

#include "solver/system/system.hpp"

namespace poisson3d {

/// Above this contrast a float32 cycle cannot tell apart the potentials within a good conductor.
inline constexpr double highest_float32_contrast = 1e5;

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
  /// Returns this process's sum of r z, and its largest |z|.
  virtual Totals apply(const Field<Real>& r) = 0;
  /// p = z + beta p, where p is float32 if r is rounded.
  virtual void extend(double beta, const AnyPrecision<View>& p) = 0;
  /// Called when M proves not to be positive. Returns whether a safer one has taken its place.
  virtual bool fall_back() { return false; }
};

template <class Real>
std::unique_ptr<Preconditioner<Real>> make_diagonal(const System<Real>& system);
template <class Real>
std::unique_ptr<Preconditioner<Real>> make_multigrid(const System<Real>& system);

}  // namespace poisson3d
