#pragma once

// How the media hang together in a node's cell that shapes cut, where some have a permittivity of
// 0. Lines join a small lattice of samples, so that a barrier of any thickness is found.

#include "solver/kernels/split_nodes.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {

class CellGroups {
 public:
  /// A line of samples through a face of the cell.
  struct Strand {
    int group = -1;  ///< -1 in a 0.
    int octant = 0;
    double area = 0;  ///< As a part of the face.
    Vec3 through{};
  };
  struct Found {
    ListedNode node;
    /// For each axis, in the same order on both faces of any cell in that row.
    std::array<std::vector<std::int8_t>, 3> lower_groups;
    std::array<std::vector<Strand>, 3> upper_strands;
  };

  explicit CellGroups(const Scene& scene);

  /// For a distinct node. Nothing, unless a shape and a 0 meet in its cell or on its links upwards.
  std::optional<Found> around(Int3 at) const;
  /// The harmonic mean along a strand's link, of all that is not 0.
  double permittivity_along(Int3 at, int axis, const Vec3& through) const;

 private:
  /// Along one axis. The first and the last lie on the cell's faces, unless those are walls.
  struct Sample {
    double coordinate = 0;
    double lo = 0, hi = 0;  ///< What it stands for, which is nothing on a face.
    double weight = 0;
    bool is_above = false;  ///< The node.
  };
  using Samples = std::vector<Sample>;
  class SampledCell;

  /// A sample on a face lies so far past it, in steps, so that no flat face of a shape passes
  /// through.
  static constexpr double past_a_face = 1.37e-4;

  Samples samples_along(int axis, int node) const;
  void add_half(int axis, double from, double to, bool is_above, Samples& samples) const;
  Layers layers_for(Int3 at) const;
  bool has_zero_near(Int3 at, const Layers& layers) const;
  /// In sampled_cell.cpp.
  Found join_samples(Int3 at, const Layers& layers) const;

  const Scene* scene_;
  Medium medium_;
  std::array<std::vector<double>, 3> flat_faces_;
};

}  // namespace poisson3d
