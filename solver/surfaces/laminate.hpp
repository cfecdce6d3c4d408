#pragma once

#include <bitset>

#include "solver/sampling/layers.hpp"

namespace poisson3d {

/// The media around a cell (the space between eight nodes), where they are parallel layers that are
/// curved or tilted. A point's `height` says which layer it lies in.
class Laminate {
 public:
  static constexpr int most_nodes = 64;

  /// Nothing, unless such layers cut the cell and nothing else does. The cell goes by its lowest
  /// node, and must lie in the stated grid.
  static std::optional<Laminate> around(const Scene& scene, Int3 cell);

  /// The cell's corners, and the up to 4 x 4 x 4 nodes around it. A flat axis has one of each.
  /// The patch goes on across a periodic seam and an insulating wall.
  static Box corners_of(const Scene& scene, Int3 cell);
  static Box patch_of(const Scene& scene, Int3 cell);
  /// The space between some nodes.
  static Bounds span_of(const Scene& scene, const Box& nodes) {
    return {scene.position_beyond(nodes.lo),
            scene.position_beyond({nodes.hi[0] - 1, nodes.hi[1] - 1, nodes.hi[2] - 1})};
  }

  /// Whether a node, by its place in the patch, lies in these layers: not behind another surface.
  bool holds(Index node) const { return !hidden_[node]; }
  /// A film is a layer that is too thin for the nodes, and conducts better than those beside it.
  /// This is how many times as well as they it conducts along the cell, or 0 if there is none.
  double film_strength() const { return film_strength_; }

  double height(const Vec3& point) const { return face_.height(point); }
  Vec3 normal(const Vec3& point) const { return face_.normal(point); }
  double permittivity(double height) const { return permittivities_[layer_at(height)]; }
  /// The integral of 1 / permittivity up to a height, from a level beside the best conductor.
  double resistance(double height) const;

  /// Over a cell, a face or a link. Places count from the region's centre.
  struct Means {
    bool is_cut = false;
    double permittivity = 0;
    double resistivity = 0;
    Vec3 place{};
    double resistance = 0;
    Vec3 weighted_place{};  ///< These two are weighted by the permittivity.
    double weighted_resistance = 0;
  };
  /// They are exact for flat layers.
  Means means_over(const Frame& frame, const Bounds& region) const;

 private:
  friend class LaminateSearch;
  friend class LayerQuadrature;
  static constexpr int most_levels = 8;

  int layer_at(double height) const {
    int layer = 0;
    while (layer < level_count_ && levels_[layer] <= height) ++layer;
    return layer;
  }
  bool has_level_within(Interval heights) const;

  Face face_;
  double tolerance_ = 0;
  int level_count_ = 0;
  std::array<double, most_levels> levels_{};       ///< The heights of the interfaces, in order.
  std::array<double, most_levels> resistances_{};  ///< At those.
  std::array<double, most_levels + 1> permittivities_{};
  std::bitset<most_nodes> hidden_;
  double film_strength_ = 0;
};

/// The cells within which a material may have a curved or tilted face.
Box cells_with_oblique_faces(const Scene& scene);
/// The same question for a whole structure, before it has a scene.
bool may_have_oblique_faces(const Structure& structure);

}  // namespace poisson3d
