#pragma once

#include <vector>

#include "solver/model/sources.hpp"
#include "solver/sampling/coverage.hpp"
#include "solver/sampling/scales.hpp"
#include "solver/system/footprint.hpp"

namespace poisson3d {

/// The terms of the walls that `Wall::has_face_terms`, laid out as `Faces` describes.
class WallTerms {
 public:
  WallTerms() = default;
  /// Throws an `InputError` for a wall that makes the problem indefinite.
  WallTerms(const Scene& scene, const Scales& scales, const Coverage& coverage);
  static Memory memory(const Footprint& size);

  const Faces& layout() const { return layout_; }
  const std::vector<double>& grounds() const { return grounds_; }
  /// For these values of the walls. Empty if all of them are 0.
  std::vector<double> inflows(const Scene& scene, const Scales& scales,
                              const std::array<Scalar, side_count>& values) const;
  /// What enters each electrode through the bare parts of its own nodes' pieces of the walls.
  std::vector<double> electrode_inflows(const Scene& scene, const Scales& scales,
                                        const std::array<Scalar, side_count>& values) const;

  /// Calls `visit(terms)` with some nodes at a time, of a list like those two. Each term has its
  /// node's share multiplied in, and no node is in one call twice.
  void for_each_batch(const Lattice& lattice, const std::vector<double>& list,
                      const std::function<void(const std::vector<PointTerm>&)>& visit) const;

 private:
  /// A node of an electrode that leaves some of its piece of a wall bare.
  struct Rim {
    int side;
    Int3 at;
    int electrode;
    double weight;
  };

  void set_aside_covered(const Scene& scene, const Coverage& coverage, int side, const Box& nodes);

  Faces layout_;
  std::vector<double> grounds_;
  /// Of its value, at each of a wall's nodes, the repeated ones of periodic axes too. They are 0
  /// under an electrode.
  std::array<std::vector<double>, side_count> weights_;
  std::vector<Rim> rims_;
};

/// The point that an `open` or `free_space` wall of a stated structure measures r from.
Vec3 open_center(const Structure& structure, int side);

}  // namespace poisson3d
