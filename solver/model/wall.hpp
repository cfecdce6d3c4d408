#pragma once

#include "solver/model/values.hpp"

namespace poisson3d {

/// The kind of condition on one side of the grid. Its value is a source: see `Sources::walls`. The
/// normal n points outward.
struct Wall {
  enum class Kind {
    fixed,       ///< phi = value.
    periodic,    ///< It continues at the opposite wall.
    insulating,  ///< dphi/dn = 0, which makes it a mirror plane.
    robin,       ///< a phi + b dphi/dn = value.
    open,        ///< What a potential that falls as 1/r from `center` meets.
    free_space,  ///< Space goes on for ever behind it: see padding.hpp.
    flux,        ///< permittivity dphi/dn = value.
  };

  Kind kind = Kind::fixed;
  Scalar a{};
  Scalar b{1};
  std::optional<Vec3> center{};
  std::string place{};

  /// Whether anything flows through it, other than into a conductor or round to the opposite wall.
  /// `wall_ground` in assembly/walls.cpp says how much.
  bool has_face_terms() const {
    return kind != Kind::fixed && kind != Kind::periodic && kind != Kind::insulating;
  }
  /// Whether it stands for the space behind it, and so has no value.
  bool is_open() const { return kind == Kind::open || kind == Kind::free_space; }
  /// Whether the flow through it does not depend on the potential there.
  bool has_given_flux() const {
    return kind == Kind::insulating || kind == Kind::flux || (kind == Kind::robin && a.is(0));
  }
};

}  // namespace poisson3d
