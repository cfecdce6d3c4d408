#pragma once

// In parallel layers, the simplest potentials have a uniform field along the layers and a uniform
// flux across them. They are the sums of a constant and of multiples of three basis functions: the
// place along two tangents, and the resistance along the normal.

#include "solver/core/cholesky.hpp"
#include "solver/surfaces/laminate.hpp"

namespace poisson3d {

/// A number for each node of a patch. Mostly they are weights, and stand for the sum of the
/// potentials times them.
using PatchValues = std::array<double, Laminate::most_nodes>;

/// The nodes around a cell, in its laminate.
struct LaminatePatch {
  LaminatePatch(const Scene& scene, const Laminate& layers, Int3 cell);

  Box box;
  std::array<Vec3, Laminate::most_nodes> places{};
  PatchValues resistances{};
  PatchValues permittivities{};  ///< 0 for a node that takes no part.
  Vec3 sizes{};  ///< The least by which each basis function changes in a step that changes it.
};

/// A least-squares fit of those potentials to some nodes of a patch, around the middle of a cell or
/// of a face. A node weighs its permittivity over its distance to the fourth power.
class LaminateFit {
 public:
  LaminateFit(const Scene& scene, const Laminate& layers, const LaminatePatch& patch,
              const Box& corners, const Box& nodes);

  /// The two tangents, and the normal.
  const std::array<Vec3, 3>& directions() const { return directions_; }
  /// The basis functions, at a place that counts from the middle.
  Vec3 basis(const Vec3& place, double resistance) const {
    return {dot(directions_[0], place), dot(directions_[1], place), resistance};
  }
  Vec3 basis_at(Index node) const {
    return basis(way_between(middle_, patch_->places[node]), patch_->resistances[node]);
  }
  /// Adds the weights that give the sum of the fitted slopes times some factors.
  void add_slopes(const Vec3& factors, PatchValues& weights) const;

 private:
  const LaminatePatch* patch_;
  Vec3 middle_;
  std::array<Vec3, 3> directions_{};
  int count_ = 0;
  std::array<Index, Laminate::most_nodes> nodes_;
  std::array<Vec3, Laminate::most_nodes> pulls_;  ///< The weight times the basis, less its mean.
  Cholesky<3> normal_matrix_;
};

}  // namespace poisson3d
