#pragma once

#include "solver/kernels/operators.hpp"
#include "solver/kernels/spacings.hpp"

namespace poisson3d {

/// An arm that passes through flat layers. The flux is the same in all of them, so the slope in the
/// node's own medium is the mean slope times a factor.
struct LayeredArm {
  Int3 at{};
  int side = 0;
  double factor = 1;
};

/// The slope of the potential at a node, to second order, from points of the node's own medium
/// alone: a difference never reaches into a conductor or across an interface.
template <class Operator, class Real>
struct Gradient {
  Operator op;
  unsigned insulating = 0;  ///< The walls that no field crosses.
  View<const double> electrodes;
  View<const Real> u;
  Spacings spacings;
  NodeList<LayeredArm> layered_arms;  ///< Where a node has no better arm, or one is a contact.
  bool has_zeros = false;             ///< Whether a link may lead to no medium.
  bool has_varying_electrode = false;

  /// The next known point from a node towards one side.
  struct Arm {
    double length = 0;  ///< As a part of the link; 0 at a wall of the stated grid.
    double value = 0;
    bool ends_on_conductor = false;
    bool crosses_interface = false;
    double step = 1;    ///< The link's length, over the axis's largest step.
    double factor = 1;  ///< Of a `LayeredArm`.

    POISSON_HD double distance() const { return length * step; }
    /// What it would be if the node's own medium went on.
    POISSON_HD double rise(double centre) const { return factor * (value - centre); }

    /// A very short arm would magnify the rounding of its two ends.
    POISSON_HD bool is_sound() const { return length > 0.01 && !crosses_interface; }
  };

  /// 0 where there is no link, or it lies in the padding.
  POISSON_HD double step_towards(const Node& n, Int3 at, int side) const {
    if (op.lattice.on_wall(at, side)) return 0;
    const int axis = axis_of(side);
    return spacings ? spacings.at(n, Spacings::step, axis, at[axis] - (is_upper(side) ? 0 : 1)) : 1;
  }

  POISSON_HD Arm arm(const Node& n, Int3 at, int side) const {
    const double step = step_towards(n, at, side);
    Arm found;
    op.for_each_contact(n, at, [&](const Contact& contact) {
      if (contact.side != side || contact.is_shunt() || contact.conductance == 0) return;
      found = {contact.length, electrodes.item(n, contact.electrode), true, false, step};
    });
    if (found.ends_on_conductor) return with_layers(n, at, side, found);
    if (step == 0) return found;
    const Int3 next = op.lattice.neighbour(at, side);
    if (has_zeros && is_blocked(n, at, next, side)) return found;
    const Flags flags = op.flags_at(n, is_upper(side) ? at : next);
    found = {1, u.at(n, next), false, (flags & flag::interface(axis_of(side))) != 0, step};
    return found.crosses_interface ? with_layers(n, at, side, found) : found;
  }

  /// A split node's mean is the potential of none of its media.
  POISSON_HD bool is_blocked(const Node& n, Int3 at, Int3 next, int side) const {
    return ((op.flags_at(n, at) | op.flags_at(n, next)) & (flag::left_out | flag::split)) != 0 ||
           op.conductance(n, is_upper(side) ? at : next, axis_of(side)) == 0;
  }
  POISSON_HD bool has_flag(const Node& n, Int3 at, Flags flags) const {
    return has_zeros && (op.flags_at(n, at) & flags) != 0;
  }

  POISSON_HD Arm with_layers(const Node& n, Int3 at, int side, Arm plain) const {
    layered_arms.for_each_at(n, at, [&](const LayeredArm& layered) {
      if (layered.side != side) return;
      plain.crosses_interface = true;
      plain.factor = layered.factor;
    });
    return plain;
  }

  POISSON_HD bool is_covered(const Node& n, Int3 at) const {
    return (op.flags_at(n, at) & flag::covered) != 0;
  }

  /// The change of potential over the largest step of `axis`.
  POISSON_HD double slope(const Node& n, Int3 at, int axis) const {
    const int lower = lower_side(axis);
    const int upper = upper_side(axis);
    if (has_flag(n, at, flag::left_out)) return not_a_number;
    if (is_covered(n, at)) {
      // A sheet has two free sides; the stronger one is reported.
      const double below = -off_surface(n, at, lower);
      const double above = off_surface(n, at, upper);
      if (has_varying_electrode && below == 0 && above == 0) return in_electrode(n, at, axis);
      return std::fabs(below) > std::fabs(above) ? below : above;
    }
    if ((has_side(insulating, lower) && op.lattice.on_wall(at, lower)) ||
        (has_side(insulating, upper) && op.lattice.on_wall(at, upper))) {
      return 0;
    }
    const double centre = u.at(n, at);
    const Arm below = arm(n, at, lower);
    const Arm above = arm(n, at, upper);
    if (below.is_sound() != above.is_sound()) {
      return above.is_sound() ? one_sided(n, at, upper, above) : -one_sided(n, at, lower, below);
    }
    if (below.length == 0 && above.length == 0) return 0;
    if (below.length == 0) return above.rise(centre) / above.distance();
    if (above.length == 0) return -below.rise(centre) / below.distance();
    return parabola(-below.distance(), below.rise(centre), above.distance(), above.rise(centre));
  }

  /// The slope towards `side`, from the arm `near` and the one that follows it.
  POISSON_HD double one_sided(const Node& n, Int3 at, int side, const Arm& near) const {
    const double centre = u.at(n, at);
    if (!near.ends_on_conductor) {
      const Arm far = arm(n, op.lattice.neighbour(at, side), side);
      if (far.is_sound()) {
        return parabola(near.step, near.value - centre, near.step + far.distance(),
                        far.value - centre);
      }
    }
    return (near.value - centre) / near.distance();
  }

  /// The slope towards `side` at a covered node: 0 unless the surface passes through it.
  POISSON_HD double off_surface(const Node& n, Int3 at, int side) const {
    const double step = step_towards(n, at, side);
    if (step == 0) return 0;
    const Int3 next = op.lattice.neighbour(at, side);
    // A surface that is oblique to the link may be found a little way along it.
    if (is_covered(n, next) || arm(n, next, opposite(side)).length < 0.999) return 0;
    const Arm near = with_layers(n, at, side, {1, u.at(n, next), false, false, step});
    return near.crosses_interface ? near.rise(u.at(n, at)) / step : one_sided(n, at, side, near);
  }

  /// The slope of an electrode's own potential, from the covered nodes along an axis.
  POISSON_HD double in_electrode(const Node& n, Int3 at, int axis) const {
    std::array<double, 2> ways{};
    std::array<double, 2> rises{};
    for (int end = 0; end < 2; ++end) {
      const int side = lower_side(axis) + end;
      const double step = step_towards(n, at, side);
      if (step == 0 || !is_covered(n, op.lattice.neighbour(at, side))) continue;
      ways[end] = end == 0 ? -step : step;
      rises[end] = static_cast<double>(u.at(n, op.lattice.neighbour(at, side))) - u.at(n, at);
    }
    if (ways[0] != 0 && ways[1] != 0) return parabola(ways[0], rises[0], ways[1], rises[1]);
    return ways[0] == ways[1] ? 0 : (rises[0] + rises[1]) / (ways[0] + ways[1]);
  }

  /// The slope at 0 of the parabola through (0, 0), (a, at_a) and (b, at_b).
  static POISSON_HD double parabola(double a, double at_a, double b, double at_b) {
    return (at_a * b / a - at_b * a / b) / (b - a);
  }
};

}  // namespace poisson3d
