#pragma once

#include "solver/geometry/continued.hpp"
#include "solver/geometry/shape_list.hpp"
#include "solver/model/irregular_nodes.hpp"
#include "solver/model/sources.hpp"
#include "solver/model/structure.hpp"

namespace poisson3d {

inline constexpr int no_electrode = -1;

/// A structure on the grid that is solved on (see `with_solved_grid`), with what makes questions
/// about its places quick to answer. Its media go on into the padding, and its electrodes do not.
struct Scene : Structure {
  explicit Scene(const Structure& structure);

  Structure stated;  ///< As the user gave it.
  Box window;        ///< The nodes of that.
  Lattice lattice;   ///< Its distinct nodes.
  Frame frame;
  ShapeList material_shapes, electrode_shapes;
  /// Where a medium is anisotropic: for each axis, this scene with the permittivities along that.
  std::vector<Scene> axis_scenes;

  /// As `Axis::stated_width`, for a distinct node: one on a periodic seam has the half cells on
  /// both of the walls.
  double width(int axis, int node) const {
    const bool is_seam = node == 0 && lattice.periodic[axis];
    return grid[axis].stated_width(node) + (is_seam ? grid[axis].width(grid[axis].cells()) : 0);
  }
  /// The same, with any padding.
  double whole_width(int axis, int node) const {
    return lattice.periodic[axis] ? width(axis, node) : grid[axis].width(node);
  }
  /// The stated width from the face of a node's cell to a part of the way along its link on a side.
  double width_beyond_face(Int3 at, int side, double way) const;
  double volume(Int3 at) const { return width(0, at[0]) * width(1, at[1]) * width(2, at[2]); }
  /// The sum of all nodes' volumes.
  double whole_volume() const;

  /// From the indices of the stated grid to those of this one, and back.
  Box from_stated(const Box& box) const { return box.moved(window.lo); }
  Box to_stated(const Box& box) const {
    return box.moved({-window.lo[0], -window.lo[1], -window.lo[2]});
  }
  /// A density on this grid. It ends at the window.
  Density on_grid(Density density) const;

  /// The area of the face of a distinct node's cell across an axis, with any padding.
  double area(Int3 at, int axis) const {
    const auto [a, b] = axes_across(axis);
    return whole_width(a, at[a]) * whole_width(b, at[b]);
  }

  /// Beyond a wall lie the grid's mirror image, or on a periodic axis its next period. These give
  /// the place of a node there, and the distinct node or the point that one there stands for.
  Vec3 position_beyond(Int3 at) const;
  Int3 folded(Int3 at) const;
  Vec3 folded(Vec3 point) const;

  /// 1 for each periodic axis on whose seam a point lies, and 0 for the others.
  Int3 seams_at(const Vec3& point) const;
  /// Calls `visit(image)` for a point of the grid; on a periodic seam, for it on each of the walls.
  template <class Visit>
  void for_each_image(const Vec3& point, Visit&& visit) const {
    const Int3 seams = seams_at(point);
    for_each_node(Box::of({1 + seams[0], 1 + seams[1], 1 + seams[2]}), [&](Int3 wall) {
      Vec3 image = point;
      for (int axis = 0; axis < 3; ++axis) {
        if (seams[axis] == 1) image[axis] = wall[axis] == 0 ? grid[axis].start() : grid[axis].end();
      }
      visit(image);
    });
  }

  /// The last of some shapes that holds a point, on either side of a periodic seam; -1 if none.
  int last_containing(const ShapeList& shapes, const Vec3& point) const;
  int electrode_containing(const Vec3& point) const {
    return last_containing(electrode_shapes, point);
  }
};

/// The space from `below` steps under a box's nodes to `above` steps over them, within the grid.
/// Half a step is to the face of a cell.
Bounds region_around(const Grid& grid, const Box& box, double below, double above);
/// The weight of the cell on one side of a node, in a mean around it. A cell of the padding has the
/// values of the one inside the wall, so its weight does not matter.
inline double weight_of_cell(const Axis& along, int node, bool is_above) {
  return along.has_like_cells() ? 1 : larger(along.width_towards(node, is_above, 0.5), 1e-30);
}
/// The cells that have a corner among some nodes.
inline Box cells_around(const Grid& grid, const Box& nodes) {
  return Box{nodes.grown(1).lo, nodes.hi}.intersection(Box::of(grid.cell_counts()));
}
/// The mean of `value(cell)` over those of the cells around a node that lie in `among`, each by the
/// volume that the node has in it.
template <class Value>
double mean_around(const Grid& grid, Int3 at, const Box& among, Value&& value) {
  const Box cells = Box{{at[0] - 1, at[1] - 1, at[2] - 1}, Box::at(at).hi}.intersection(among);
  double sum = 0;
  double total = 0;
  for_each_node(cells, [&](Int3 cell) {
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (cells.extent(axis) > 1)
        weight *= weight_of_cell(grid[axis], at[axis], cell[axis] == at[axis]);
    }
    sum += weight * value(cell);
    total += weight;
  });
  return sum / total;
}

/// A point inside both of two shapes, if the search finds one within the grid. It halves down to a
/// 128th of a cell, and gives up on surfaces that run side by side.
std::optional<Vec3> common_point(const Grid& grid, const Shape& first, const Shape& second);

}  // namespace poisson3d
