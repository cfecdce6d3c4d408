#pragma once

#include <vector>

#include "solver/geometry/shape.hpp"
#include "solver/model/text.hpp"
#include "solver/model/wall.hpp"

namespace poisson3d {

/// A permittivity that has a value for each axis. Where one number is needed, it is their mean.
using AxisPermittivities = std::optional<std::array<Scalar, 3>>;

struct Material {
  ShapePtr shape;
  std::optional<Scalar> permittivity{};      ///< Without one, that of the background.
  std::optional<double> screening_length{};  ///< Likewise; infinite for none.
  std::string label{};                       ///< What messages call it.
  AxisPermittivities along_axes{};
};

struct Electrode {
  std::string name;
  ShapePtr shape;
  bool floats = false;  ///< Whether it may be given a charge in place of a potential.
  std::string place{};
  std::string keys{};   ///< The path to its potential or its charge in the config.
  bool varies = false;  ///< Whether it may be given a potential that varies over it.
};

/// What makes the matrix: the grid, the kinds of wall, the media and the electrodes' shapes.
struct Structure {
  Grid grid;
  /// The unit of length in metres. With one, all else is SI; without, eps0 is 1.
  std::optional<double> unit;
  std::array<Wall, side_count> walls{};
  Distribution permittivity = Scalar{1};
  AxisPermittivities along_axes;
  double screening_length = infinity;
  std::vector<Material> materials;
  std::vector<Electrode> electrodes;
  /// Whether a permittivity may be 0. For a dataset of plain values, assembly finds that out.
  bool has_zeros = false;
  /// The part of a figure by which free space may be off, so that less padding will do. With 0 the
  /// padding grows with the grid.
  double free_space_error = 0;
  bool probes_read_padding = true;  ///< A stored potential has none to read.
  std::string grid_place;
  bool has_listed_nodes =
      false;  ///< Whether `refine` or `coordinates` set the grid's size, and no count.

  double metres() const { return unit.value_or(1); }
  /// CODATA 2018.
  double vacuum_permittivity() const { return unit ? 8.8541878128e-12 : 1; }

  bool is_periodic(int axis) const { return walls[lower_side(axis)].kind == Wall::Kind::periodic; }
  unsigned sides_of(Wall::Kind kind) const;
  /// The fixed walls that a node lies on.
  unsigned fixed_walls_at(Int3 at) const;
  Lattice distinct_nodes() const;
  /// The distinct nodes that lie on no fixed wall.
  Box free_box() const;

  /// Whether there is one medium and no electrode, so that no conductance need be stored.
  bool has_one_medium() const;
  /// Whether, besides, all cells are alike, and so all rows of the matrix.
  bool has_constant_stencil() const;
  bool is_screened() const;
  bool is_anisotropic() const;
  /// Gives each medium, along all axes, the permittivity that it has along one.
  void take_permittivities_along(int axis);
  /// The background's permittivity along each axis over their mean, if those are numbers; else 1.
  Vec3 background_anisotropy() const;
  /// The electrodes, then the fixed walls.
  std::vector<std::string> conductor_names() const;
  /// A point moved into the grid along the periodic and the flat axes; nothing if it is still
  /// outside.
  std::optional<Vec3> inside(Vec3 point) const;
};

}  // namespace poisson3d
