#pragma once

#include "solver/kernels/cut_cell_grid.hpp"
#include "solver/kernels/layer_stack.hpp"
#include "solver/sampling/layers.hpp"

namespace poisson3d {

/// The media around a cell (the space between eight nodes), where they are parallel layers that are
/// curved or tilted.
struct Laminate {
  LayerStack layers;
  /// A bit for each node of the cell's patch that does not lie in these layers, but behind another
  /// surface.
  std::uint64_t hidden = 0;
  /// A film is a layer that is too thin for the nodes, and conducts better than those beside it.
  /// This is how many times as well as they it conducts along the cell, or 0 if there is none.
  double film_strength = 0;

  /// Nothing, unless such layers cut the cell and nothing else does. The cell goes by its lowest
  /// node, and must lie in the stated grid. `room` is the scene's `room_for_patches`.
  static std::optional<Laminate> around(const Scene& scene, const Box& room, Int3 cell);
};

/// The nodes that the patch around a cell may hold. They go on across a periodic seam and an
/// insulating wall, and a flat axis has one.
Box room_for_patches(const Scene& scene);

/// The cells within which a material may have a curved or tilted face.
Box cells_with_oblique_faces(const Scene& scene);
/// The same question for a whole structure, before it has a scene.
bool may_have_oblique_faces(const Structure& structure);

}  // namespace poisson3d
