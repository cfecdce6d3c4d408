#pragma once

// What is computed from a solution. These kernels address nodes by position, walls included.

#include <variant>

#include "solver/core/tally.hpp"
#include "solver/kernels/graded_operator.hpp"
#include "solver/kernels/gradient.hpp"

namespace poisson3d {

/// A flow out of some nodes, the sum of its parts' magnitudes, and twice the energy that goes with
/// it: g d, g |d| and g d^2, for conductances g with drops d.
struct Drain {
  double flow = 0;
  double absolute_flow = 0;
  double twice_energy = 0;

  POISSON_HD Tally<3, 0> tally() const { return {{flow, absolute_flow, twice_energy}, {}}; }
  static Drain of(const Totals& all) { return {all.sum[0], all.sum[1], all.sum[2]}; }

  /// What leaves a node for ground, through screening and through the walls.
  template <class Operator>
  static POISSON_HD Drain at_node(const Operator& op, const Faces& inflows, const Node& n, Int3 at,
                                  double u) {
    const double leak = op.leak(n, at) * u;
    Drain drain{leak, std::fabs(leak), leak * u};
    if (op.faces.touched(at) == 0) return drain;
    const double share = op.lattice.share(at);
    for (int side = 0; side < side_count; ++side) {
      const double ground = op.faces.sum(n, at, side_bit(side));
      const double inflow = inflows.sum(n, at, side_bit(side));
      const double flow = ground * u - inflow;
      drain.flow += share * flow;
      drain.absolute_flow += share * (std::fabs(ground * u) + std::fabs(inflow));
      if (ground > 0) drain.twice_energy += share * flow * flow / ground;
    }
    return drain;
  }
};

/// Over all distinct nodes. Yields the node's `Drain`, with the energy in its upper links added.
template <class Operator, class Real>
struct Dissipation {
  Operator op;
  Faces inflows;
  View<const Real> u;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    u.prefetch(n);
    const double centre = u[n];
    const auto along = [&](int axis) {
      const double drop = centre - u.beside(n, upper_side(axis));
      return op.conductance(n, n.at(), axis) * drop * drop;
    };
    const double leak = op.leak(n, n.at()) * centre;
    const Drain drain = n.is_irregular() ? Drain::at_node(op, inflows, n, n.at(), centre)
                                         : Drain{leak, std::fabs(leak), leak * centre};
    const double twice_energy = drain.twice_energy + along(0) + along(1) + along(2);
    return Drain{drain.flow, drain.absolute_flow, twice_energy}.tally();
  }
};

/// Over one fixed wall. Yields the flux that leaves it at a node, as a `Drain`. Where fixed
/// walls meet, each takes the flux along its own normal, and they share the rest.
template <class Operator, class Real>
struct WallFlux {
  static constexpr bool is_scalar = true;

  Operator op;
  int wall;
  unsigned fixed;
  Faces inflows;
  View<const double> electrodes;
  View<const Real> u;

  POISSON_HD Tally<3, 0> operator()(const Node& n) const {
    const Int3 at = n.at();
    unsigned walls = 0;
    int wall_count = 0;
    for (int side = 0; side < side_count; ++side) {
      if (!has_side(fixed, side) || !op.lattice.on_wall(at, side)) continue;
      walls |= side_bit(side);
      ++wall_count;
    }
    const auto part = [&](int side) {
      if (axis_of(side) == axis_of(wall)) return 1.0;
      return (walls & axis_bits(axis_of(side))) != 0 ? 0.0 : 1.0 / wall_count;
    };
    const double centre = u[n];
    double flux = Drain::at_node(op, inflows, n, at, centre).flow / wall_count;
    for (int side = 0; side < side_count; ++side) {
      if (op.lattice.on_wall(at, side)) continue;
      const Int3 next = op.lattice.neighbour(at, side);
      const double link = op.conductance(n, is_upper(side) ? at : next, axis_of(side));
      flux += part(side) * link * (centre - u.at(n, next));
    }
    op.for_each_contact(n, at, [&](const Contact& contact) {
      const double drop = centre - electrodes.item(n, contact.electrode);
      flux += part(contact.side) * contact.conductance * drop;
    });
    return Drain{flux, std::fabs(flux)}.tally();
  }
};

/// A plane of nodes, moved by a fraction of a spacing along its normal.
struct Offset {
  int axis = 0;
  double fraction = 0;
};

/// Over any box of the grid: copies the potential out, interpolated by `offset`.
template <class Operator, class Real>
struct SamplePotential {
  Gradient<Operator, Real> gradient;
  Offset offset;
  Flags hidden;  ///< A node with one of these flags gives NaN.
  View<Real> out;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = gradient.op.lattice.wrapped(n.at());
    out[n] = static_cast<Real>(offset.fraction == 0 ? on_node(n, at) : between(n, at));
  }

  POISSON_HD double on_node(const Node& n, Int3 at) const {
    return gradient.has_flag(n, at, hidden) ? not_a_number : gradient.u.at(n, at);
  }

  /// Linear from each node to the first thing that its link meets, and level inside a conductor.
  POISSON_HD double between(const Node& n, Int3 at) const {
    const int up = upper_side(offset.axis);
    const Int3 next = gradient.op.lattice.neighbour(at, up);
    double value = on_node(n, offset.fraction < 0.5 ? at : next);
    for (int end = 0; end < 2; ++end) {
      const Int3 from = end == 0 ? at : next;
      if (gradient.is_covered(n, from)) continue;
      const auto arm = gradient.arm(n, from, end == 0 ? up : opposite(up));
      if (arm.length == 0) continue;
      const double way = (end == 0 ? offset.fraction : 1 - offset.fraction) / arm.length;
      if (way <= 1) return (1 - way) * gradient.u.at(n, from) + way * arm.value;
      value = arm.value;
    }
    return value;
  }
};

/// Over any box of the grid: the field, interpolated by `offset` on the near side of any surface.
template <class Operator, class Real>
struct SampleField {
  static constexpr bool is_scalar = true;

  Gradient<Operator, Real> gradient;
  Offset offset;
  Vec3 spacing;    ///< Each axis's largest step: in metres, where the problem has units.
  View<Real> out;  ///< With three elements along x for each node.

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = gradient.op.lattice.wrapped(n.at());
    std::array<double, 2> weight{1, 0};
    if (offset.fraction != 0) weight = weights(n, at);
    std::array<Real, 3> field{};
    for (int end = 0; end < 2; ++end) {
      if (weight[end] == 0) continue;
      const Int3 from = end == 0 ? at : gradient.op.lattice.neighbour(at, upper_side(offset.axis));
      for (int axis = 0; axis < 3; ++axis) {
        field[axis] -=
            static_cast<Real>(weight[end] * gradient.slope(n, from, axis) / spacing[axis]);
      }
    }
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      out.at(n, {3 * n.at()[0] + axis, n.at()[1], n.at()[2]}) = field[axis];
  }

  POISSON_HD std::array<double, 2> weights(const Node& n, Int3 at) const {
    const int up = upper_side(offset.axis);
    const Int3 next = gradient.op.lattice.neighbour(at, up);
    const double fraction = offset.fraction;
    if (!gradient.is_covered(n, at)) {
      const auto arm = gradient.arm(n, at, up);
      if (arm.crosses_interface || arm.length == 0)
        return {fraction < 0.5 ? 1.0 : 0.0, fraction < 0.5 ? 0.0 : 1.0};
      if (!arm.ends_on_conductor) return {1 - fraction, fraction};
      if (fraction <= arm.length + snap_distance) return {1, 0};
    }
    const bool reached = !gradient.is_covered(n, next) &&
                         1 - fraction <= gradient.arm(n, next, opposite(up)).length + snap_distance;
    return {0, reached ? 1.0 : 0.0};
  }
};

/// Over a box of distinct nodes. Yields the squared difference from a known solution, times the
/// node's volume; and its magnitude.
template <class Real>
struct Compare {
  static constexpr bool is_scalar = true;
  Volumes volumes;
  View<const Real> u;
  View<const double> known;
  View<const Flags> flags;  ///< Optional.

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    if (flags && (flags.at(n, n.at()) & flag::left_out) != 0) return {};
    const double difference = u.at(n, n.at()) - known[n];
    return {{volumes[n] * difference * difference}, {magnitude(difference)}};
  }
};

template <class Real>
using AnalysisKernel =
    std::variant<Dissipation<UniformOperator, Real>, Dissipation<GradedOperator, Real>,
                 Dissipation<NetworkOperator<Real>, Real>, WallFlux<UniformOperator, Real>,
                 WallFlux<GradedOperator, Real>, WallFlux<NetworkOperator<Real>, Real>,
                 SamplePotential<UniformOperator, Real>, SamplePotential<GradedOperator, Real>,
                 SamplePotential<NetworkOperator<Real>, Real>, SampleField<UniformOperator, Real>,
                 SampleField<GradedOperator, Real>, SampleField<NetworkOperator<Real>, Real>,
                 Compare<Real>>;

}  // namespace poisson3d
