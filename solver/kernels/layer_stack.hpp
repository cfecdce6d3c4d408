#pragma once

// Parallel layers that are curved or tilted, and their means over a cell, a face or a link.

#include "solver/core/quadric.hpp"

namespace poisson3d {

/// A point's height over `face` says which layer it lies in.
struct LayerStack {
  static constexpr int most_levels = 8;

  Quadric face;
  double tolerance = 0;
  int level_count = 0;
  std::array<double, most_levels> levels{};       ///< The heights of the interfaces, in order.
  std::array<double, most_levels> resistances{};  ///< At those.
  std::array<double, most_levels + 1> permittivities{};

  bool operator==(const LayerStack&) const = default;

  POISSON_HD int layer_at(double height) const {
    int layer = 0;
    while (layer < level_count && levels[layer] <= height) ++layer;
    return layer;
  }
  POISSON_HD bool has_level_between(double low, double high) const {
    return layer_at(low + tolerance) < layer_at(high - tolerance);
  }
  POISSON_HD double permittivity(double height) const { return permittivities[layer_at(height)]; }
  /// The integral of 1 / permittivity up to a height, from a level beside the best conductor.
  POISSON_HD double resistance(double height) const {
    const int layer = layer_at(height);
    const int level = larger(layer - 1, 0);
    return resistances[level] + (height - levels[level]) / permittivities[layer];
  }
};

/// Places count from the region's centre.
struct LayerMeans {
  bool is_cut = false;
  double permittivity = 0;
  double resistivity = 0;
  Vec3 place{};
  double resistance = 0;
  Vec3 weighted_place{};  ///< These two are weighted by the permittivity.
  double weighted_resistance = 0;
};

/// Integrates along one axis within another. Each range is split wherever an interface crosses an
/// edge of what is integrated within it, so that Gauss's rule meets no kink. See Saye, SIAM J. Sci.
/// Comput. 37 (2015) A993. It is exact for flat layers.
class LayerQuadrature {
 public:
  /// Between two corners of a box, which may have no thickness along one or two axes.
  static POISSON_OUTLINED LayerMeans means_over(const LayerStack& layers, bool is_axial,
                                                const Vec3& lo, const Vec3& hi) {
    return LayerQuadrature(layers, is_axial, lo, hi).means();
  }

 private:
  POISSON_HD LayerQuadrature(const LayerStack& layers, bool is_axial, const Vec3& lo,
                             const Vec3& hi)
      : layers_(&layers), is_axial_(is_axial), lo_(lo), hi_(hi), centre_(midway(lo, hi)) {
    const Vec3 normal = layers.face.normal(centre_);
    for (int axis = 0; axis < 3; ++axis) {
      if (width(axis) == 0) continue;
      // The innermost axis is the one along which the height changes most.
      const auto rise = [&](int along) { return std::fabs(normal[along]) * width(along); };
      int place = dimensions_++;
      for (; place > 0 && rise(axes_[place - 1]) < rise(axis); --place)
        axes_[place] = axes_[place - 1];
      axes_[place] = axis;
    }
  }

  POISSON_HD double width(int axis) const { return hi_[axis] - lo_[axis]; }

  POISSON_HD LayerMeans means() {
    if (dimensions_ == 1) integrate<0>(centre_, 1);
    if (dimensions_ == 2) integrate<1>(centre_, 1);
    if (dimensions_ == 3) integrate<2>(centre_, 1);
    for (int corner = 0; corner < 1 << dimensions_; ++corner)
      note(layers_->face.height(moved_to_corner(centre_, dimensions_, corner)));
    return {layers_->has_level_between(lowest_, highest_),
            sums_.permittivity / total_,
            sums_.resistivity / total_,
            scaled(sums_.place, 1 / total_),
            sums_.resistance / total_,
            scaled(sums_.weighted_place, 1 / sums_.permittivity),
            sums_.weighted_resistance / sums_.permittivity};
  }

  /// Along the innermost `count` axes.
  POISSON_HD Vec3 moved_to_corner(Vec3 point, int count, int corner) const {
    for (int i = 0; i < count; ++i)
      point[axes_[i]] = ((corner >> i & 1) == 0 ? lo_ : hi_)[axes_[i]];
    return point;
  }

  template <int Depth>
  POISSON_HD void integrate(Vec3 point, double weight) {
    const int axis = axes_[Depth];
    point[axis] = lo_[axis];
    std::array<double, (2 << Depth) * LayerStack::most_levels + 1> ends;
    ends[0] = width(axis);
    int count = 1;
    const auto insert_in_order = [&](double way) {
      if (!(way > 0 && way < width(axis))) return;
      int place = count++;
      for (; place > 0 && ends[place - 1] > way; --place) ends[place] = ends[place - 1];
      ends[place] = way;
    };
    for (int edge = 0; edge < 1 << Depth; ++edge) {
      for (int level = 0; level < layers_->level_count; ++level) {
        layers_->face.for_each_crossing(moved_to_corner(point, Depth, edge), unit_vector(axis),
                                        layers_->levels[level], insert_in_order);
      }
    }
    for (int i = 0; i < count; ++i) {
      const double length = ends[i] - (i == 0 ? 0 : ends[i - 1]);
      const double middle = lo_[axis] + ends[i] - length / 2;
      if constexpr (Depth == 0) {
        point[axis] = middle;
        add(point, weight * length);
      } else {
        for (int sign = -1; sign <= 1; sign += 2) {
          point[axis] = middle + sign * length / std::sqrt(12.0);
          integrate<Depth - 1>(point, weight * length);
        }
      }
    }
  }

  POISSON_HD void note(double height) {
    lowest_ = smaller(lowest_, height);
    highest_ = larger(highest_, height);
  }

  POISSON_HD void add(const Vec3& point, double weight) {
    if (is_axial_ && width(0) > 0) weight *= point[0];
    const double height = layers_->face.height(point);
    const double permittivity = layers_->permittivity(height);
    const double resistance = layers_->resistance(height);
    const Vec3 place = way_between(centre_, point);
    note(height);
    total_ += weight;
    sums_.permittivity += weight * permittivity;
    sums_.resistivity += weight / permittivity;
    sums_.place = moved_by(sums_.place, place, weight);
    sums_.resistance += weight * resistance;
    sums_.weighted_place = moved_by(sums_.weighted_place, place, weight * permittivity);
    sums_.weighted_resistance += weight * permittivity * resistance;
  }

  const LayerStack* layers_;
  bool is_axial_;
  Vec3 lo_, hi_, centre_;
  Int3 axes_{};
  int dimensions_ = 0;
  double total_ = 0;
  double lowest_ = infinity, highest_ = -infinity;  ///< Of the heights that were met.
  LayerMeans sums_;
};

}  // namespace poisson3d
