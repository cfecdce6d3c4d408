#pragma once

// A problem as the user states it. Each `place` says where, for messages: "file:line:column".

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "solver/model/shape.hpp"
#include "solver/model/text.hpp"

namespace poisson3d {

/// A number, or a function of position that any thread may call.
struct Scalar {
  double constant = 0;
  std::function<double(const Vec3&)> function{};
  std::string place{};

  bool varies() const { return static_cast<bool>(function); }
  bool is(double value) const { return !varies() && constant == value; }
  /// Throws an `InputError` where the value is not finite.
  double at(const Vec3& point) const;
};

/// Values on the grid's nodes or cells.
struct Dataset {
  enum class Centering { nodes, cells };

  Centering centering = Centering::nodes;
  /// Fills a box of nodes or cells, in (z, y, x) order.
  std::function<void(const Box&, std::span<double>)> read;
  std::string place{};
};

using Distribution = std::variant<Scalar, Dataset>;

/// Its value, if it is one number everywhere.
std::optional<double> constant_of(const Distribution& distribution);

struct Wall {
  enum class Kind { fixed, robin, open, periodic };

  Kind kind = Kind::fixed;
  /// A fixed wall's potential; or a phi + b dphi/dn = value, with n pointing outward.
  Scalar value{};
  Scalar a{};
  Scalar b{1};
  std::optional<Vec3> center{};  ///< Of an open wall.
  std::string place{};

  bool is_insulating() const { return kind == Kind::robin && a.is(0) && value.is(0); }
  /// Whether anything flows through it, other than into a conductor.
  bool has_face_terms() const {
    switch (kind) {
      case Kind::robin:
        return !is_insulating();
      case Kind::open:
        return true;
      case Kind::fixed:
      case Kind::periodic:
        break;
    }
    return false;
  }
};

struct Material {
  Shape shape;
  std::optional<Scalar> permittivity{};      ///< Without one, that of the background.
  std::optional<double> screening_length{};  ///< Likewise; infinite for none.
};

struct Electrode {
  std::string name;
  Shape shape;
  bool floats = false;
  double value = 0;  ///< Its charge if it floats, and else its potential.
  std::string place{};
};

struct PointCharge {
  Vec3 at{};
  double charge = 0;
};

struct Charges {
  std::vector<PointCharge> points;
  std::string place{};
};

struct Density {
  Distribution value;
  std::optional<Shape> shape{};
};

struct Problem {
  Grid grid;
  /// The unit of length in metres. With one, all else is SI; without, eps0 is 1.
  std::optional<double> unit;
  std::array<Wall, side_count> walls{};
  Distribution permittivity = Scalar{1};
  double screening_length = infinity;
  std::vector<Material> materials;
  std::vector<Electrode> electrodes;
  std::vector<Charges> charges;
  std::vector<Density> densities;
  bool neutralize = false;
  std::optional<Scalar> exact;
  std::string grid_place;
  std::string sources_place;

  double metres() const { return unit.value_or(1); }
  /// CODATA 2018.
  double vacuum_permittivity() const { return unit ? 8.8541878128e-12 : 1; }

  bool is_periodic(int axis) const { return walls[lower_side(axis)].kind == Wall::Kind::periodic; }
  Lattice lattice() const;
  /// All of the grid's nodes, with a periodic axis seen as two walls that own half a cell each.
  Lattice halves() const { return {grid.nodes, {}}; }
  unsigned sides_of(Wall::Kind kind) const;
  /// The distinct nodes that lie on no fixed wall.
  Box free_box() const;
  /// One medium, and no electrodes.
  bool is_uniform() const;
  bool is_screened() const;
  /// The electrodes, then the fixed walls.
  std::vector<std::string> conductor_names() const;
  /// A point moved into the grid along the periodic axes; nothing if it is still outside.
  std::optional<Vec3> inside(Vec3 point) const;

  /// 1 for each periodic axis on whose seam a point lies, and 0 for the others.
  Int3 seams_at(const Vec3& point) const;
  /// Calls `visit(image)` for a point of the grid; on a periodic seam, for it on each of the walls.
  template <class Visit>
  void for_each_image(const Vec3& point, Visit&& visit) const {
    const Int3 seams = seams_at(point);
    for_each_node(Box::of({1 + seams[0], 1 + seams[1], 1 + seams[2]}), [&](Int3 wall) {
      Vec3 image = point;
      for (int axis = 0; axis < 3; ++axis) {
        if (seams[axis] == 1) image[axis] = grid.origin[axis] + wall[axis] * grid.size(axis);
      }
      visit(image);
    });
  }

  /// The same problem with half the spacing. Cells of a dataset split, and nodes interpolate.
  Problem refined() const;
};

}  // namespace poisson3d
