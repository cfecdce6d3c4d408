#pragma once

#include "solver/assembly/chunk_samples.hpp"

namespace poisson3d {

/// The permittivity under all materials, sampled on a back end for a box of the grid's nodes.
class ChunkBackground {
 public:
  /// Throws an `InputError` where it is not above 0.
  ChunkBackground(Backend& backend, const Scene& scene, const Box& box);

  BackgroundSamples view() const;
  /// Of the samples that its links are means of. It is empty for a constant.
  const Extremes& range() const { return range_; }
  /// The cells beside the box's nodes in which an expression jumps, in (z, y, x) order. The samples
  /// do not hold there.
  std::span<const Int3> jumps() const { return jumps_; }

 private:
  void sample_expression(const Scalar& expression);
  void sample_dataset(const Dataset& data);
  void find_jumps(const Field<double>& corners);
  /// Returns the range of some samples, or has the host name the first place that is at fault.
  Extremes require_positive(const Field<double>& values, const Box& box) const;

  Backend* backend_;
  const Scene* scene_;
  Box box_;
  bool on_nodes_ = false;
  Field<double> samples_;
  std::vector<Field<double>> in_series_;
  Extremes range_;
  HostArray<Int3> jumps_;
};

}  // namespace poisson3d
