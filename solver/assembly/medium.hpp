#pragma once

#include <vector>

#include "solver/assembly/layers.hpp"
#include "solver/kernels/terms.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d {

/// Permittivities further apart than this count as two media, with an interface between them.
bool are_distinct_media(double first, double second);

/// Part of a link's conductance that is carried by the parallel link from another node.
struct Handover {
  Int3 from{};
  Int3 to{};
  int axis = 0;
  double permittivity = 0;  ///< Over the whole cross-section of the link from `from`.
};

/// The permittivity and the screening around a box of the grid's nodes. Every average is over the
/// part of a cell that lies in the grid, and any thread may ask for one.
///
/// A background given as an expression is sampled at the cells' centres, like a voxel image, so
/// that a step on a node plane is exact.
class Medium {
 public:
  /// Throws an `InputError` where a permittivity is not above 0.
  Medium(const Problem& problem, const Box& box);

  const Layers& materials() const { return materials_; }
  /// The permittivity of a whole region that no shape cuts, if it is one number.
  std::optional<double> constant(int material) const;
  double screening_length(int material) const;

  /// As `Layers::at`; but a periodic seam belongs to the last material on either side of it.
  int material_at(const Layers& layers, const Vec3& point) const;
  /// The same on both walls of a periodic axis.
  double at_point(const Layers& layers, const Vec3& point) const;
  /// Of the link from `at` up `axis`, or of `part` of it: harmonic along, arithmetic across.
  /// With `handovers`, some of it may go there instead.
  double along_link(const Layers& layers, Int3 at, int axis, Interval part,
                    std::vector<Handover>* handovers = nullptr) const;
  /// The flags of the links up from a node that pass into another medium.
  Flags interfaces(const Layers& layers, Int3 at) const;
  /// The mean over a node's cell of permittivity / lambda^2.
  double screening(const Layers& layers, Int3 at) const;

  struct OnWall {
    double permittivity = 0;
    double over_lambda = 0;  ///< The mean of permittivity / lambda.
  };
  OnWall on_wall(Int3 at, int side) const;

 private:
  static constexpr int no_axis = -1;

  static double positive_at(const Scalar& scalar, const Vec3& point);
  double of(int material, double in_background, const Vec3& point) const;
  double background_at(Int3 at) const;
  /// The mean of the cells around a node; with an `axis`, of those above it on that axis alone.
  double background_around(Int3 at, int axis) const;
  double background_on_wall(Int3 at, int side) const;
  double in_series(std::span<const Segment> segments, const Ray& ray, double in_background) const;
  double hand_over_slivers(Int3 at, int axis, double in_background,
                           std::vector<Handover>& handovers) const;
  template <class Value>
  double mean_over(const Layers& layers, const Bounds& region, Value&& value) const;
  void sample_background(const Box& box);

  const Problem* problem_;
  Frame frame_;
  Layers materials_;
  const Scalar* scalar_;  ///< The background, unless it is a dataset.
  bool on_nodes_ = false;
  Box sampled_;
  std::vector<double> samples_;
};

}  // namespace poisson3d
