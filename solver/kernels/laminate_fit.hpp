#pragma once

// In parallel layers, the simplest potentials have a uniform field along the layers and a uniform
// flux across them. They are the sums of a constant and of multiples of three basis functions: the
// place along two tangents, and the resistance along the normal.

#include <cstdint>

#include "solver/core/cholesky.hpp"
#include "solver/kernels/layer_stack.hpp"

namespace poisson3d {

inline constexpr int most_patch_nodes = 64;

/// A number for each node of a patch. Mostly they are weights, and stand for the sum of the
/// potentials times them.
using PatchValues = std::array<double, most_patch_nodes>;

/// The nodes around a cell, in its layers.
struct LaminatePatch {
  const LayerStack* layers;
  Box box;
  std::array<std::array<double, 4>, 3> coordinates;
  Vec3 sizes;  ///< The least by which each basis function changes in a step that changes it.
  PatchValues resistances;
  PatchValues permittivities;  ///< 0 for a node that takes no part.

  POISSON_HD int index_of(Int3 at) const { return static_cast<int>(box.linear_index(at)); }
  POISSON_HD Vec3 place_of(Int3 at) const {
    const auto along = [&](int axis) { return coordinates[axis][at[axis] - box.lo[axis]]; };
    return {along(0), along(1), along(2)};
  }

  /// Sets all else from the first three members. `hidden` has a bit for each node that takes no
  /// part, and `step` is the cell's shortest.
  POISSON_HD void sample(std::uint64_t hidden, double step) {
    int node = 0;
    double largest = 0;
    for_each_node(box, [&](Int3 at) {
      const double height = layers->face.height(place_of(at));
      resistances[node] = layers->resistance(height);
      permittivities[node] = (hidden >> node & 1) == 0 ? layers->permittivity(height) : 0;
      largest = larger(largest, permittivities[node]);
      ++node;
    });
    sizes = {step, step, step / largest};
  }
};

/// A least-squares fit of those potentials to some nodes of a patch, around the middle of a cell or
/// of a face. A node weighs its permittivity over its distance to the fourth power.
class LaminateFit {
 public:
  POISSON_HD LaminateFit(const LaminatePatch& patch, const Box& corners, const Box& nodes)
      : patch_(&patch),
        nodes_(nodes),
        middle_(midway(patch.place_of(corners.lo), patch.place_of(corners.last()))) {
    directions_[2] = patch.layers->face.normal(middle_);
    directions_[0] = at_right_angles_to(directions_[2]);
    directions_[1] = cross(directions_[2], directions_[0]);

    const bool is_flat =
        patch.box.extent(0) == 1 || patch.box.extent(1) == 1 || patch.box.extent(2) == 1;
    double total = 0;
    for_each_node(nodes, [&](Int3 at) {
      const auto steps = [&](int axis) {
        return at[axis] - (corners.lo[axis] + corners.hi[axis] - 1) / 2.0;
      };
      const Vec3 way{steps(0), steps(1), steps(2)};
      const int node = patch.index_of(at);
      weights_[node] = patch.permittivities[node] * nearness(dot(way, way), is_flat);
      total += weights_[node];
      mean_ = moved_by(mean_, basis_at(at), weights_[node]);
    });
    mean_ = scaled(mean_, 1 / total);
    Cholesky<3>::Matrix matrix{};
    for_each_node(nodes, [&](Int3 at) {
      Cholesky<3>::add_square(matrix, weights_[patch.index_of(at)],
                              way_between(mean_, basis_at(at)));
    });
    Vec3 floor{};
    for (int k = 0; k < 3; ++k) floor[k] = total * patch.sizes[k] * patch.sizes[k];
    normal_matrix_ = Cholesky<3>(matrix, floor);
  }

  /// The two tangents, and the normal.
  POISSON_HD const std::array<Vec3, 3>& directions() const { return directions_; }
  /// The basis functions, at a place that counts from the middle.
  POISSON_HD Vec3 basis(const Vec3& place, double resistance) const {
    return {dot(directions_[0], place), dot(directions_[1], place), resistance};
  }
  POISSON_HD Vec3 basis_at(Int3 at) const {
    return basis(way_between(middle_, patch_->place_of(at)),
                 patch_->resistances[patch_->index_of(at)]);
  }

  /// Each of three vectors holds factors for the fitted slopes, and so makes a weighted sum of the
  /// potentials. This calls `visit(node, weights)` with a node's weight in each of those sums.
  template <class Visit>
  POISSON_HD void for_each_weight(const std::array<Vec3, 3>& factors, Visit&& visit) const {
    const std::array<Vec3, 3> solved{normal_matrix_.solve(factors[0]),
                                     normal_matrix_.solve(factors[1]),
                                     normal_matrix_.solve(factors[2])};
    for_each_node(nodes_, [&](Int3 at) {
      const int node = patch_->index_of(at);
      const Vec3 pull = scaled(way_between(mean_, basis_at(at)), weights_[node]);
      visit(node, Vec3{dot(solved[0], pull), dot(solved[1], pull), dot(solved[2], pull)});
    });
  }

 private:
  /// A node of a flat grid stands for the four in a row that a thick one would have.
  static POISSON_HD double nearness(double steps_squared, bool is_flat) {
    const auto at = [&](double depth) {
      const double square = steps_squared + depth * depth;
      return 1 / (square * square);
    };
    return is_flat ? at(0.5) + at(1.5) : at(0);
  }

  const LaminatePatch* patch_;
  Box nodes_;
  Vec3 middle_;
  std::array<Vec3, 3> directions_{};
  Vec3 mean_{};  ///< Of the basis.
  PatchValues weights_;
  Cholesky<3> normal_matrix_;
};

}  // namespace poisson3d
