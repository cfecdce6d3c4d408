#pragma once

// The passes of a multigrid cycle, besides the Jacobi sweeps that smooth.

#include <variant>

#include "solver/kernels/jacobi.hpp"

namespace poisson3d {

/// How a level's nodes merge into those of the next, whose indices start at 0. Along a coarsened
/// axis nodes pair up, and an odd last one stays single.
struct Pairing {
  Box fine;
  Int3 shift{};  ///< 1 on a coarsened axis, else 0.

  Box coarse() const {
    const auto count = [&](int axis) { return divide_up(fine.extent(axis), 1 << shift[axis]); };
    return Box::of({count(0), count(1), count(2)});
  }
  POISSON_HD int first_child(int axis, int parent) const {
    return fine.lo[axis] + (parent << shift[axis]);
  }
  POISSON_HD int last_child(int axis, int parent) const {
    return smaller(first_child(axis, parent) + shift[axis], fine.hi[axis] - 1);
  }
  POISSON_HD int parent(int axis, int child) const {
    return (child - fine.lo[axis]) >> shift[axis];
  }
  /// The whole rows of the next level that have a child among some nodes.
  Box rows_of_parents(Box nodes) const {
    nodes = nodes.with(0, fine.lo[0], fine.hi[0]).intersection(fine);
    Box parents;
    for (int axis = 0; axis < 3 && !nodes.empty(); ++axis)
      parents =
          parents.with(axis, parent(axis, nodes.lo[axis]), parent(axis, nodes.hi[axis] - 1) + 1);
    return parents;
  }
  /// Whether a coarse node has two children along x; away from the row's end this is a constant.
  template <int Shift>
  POISSON_HD bool pairs_along_x(const Node& n) const {
    return Shift == 1 && (!has_side(n.sides(), upper_side(0)) || fine.extent(0) % 2 == 0);
  }
};

/// defect = r - A z, in the symmetric scaling.
template <class Operator, class Real>
struct Defect {
  Operator op;
  View<const Real> r;
  View<const Real> z;
  View<Real> defect;

  POISSON_HD void operator()(const Node& n) const {
    prefetch(n, r, z);
    defect[n] = op.template weight<Real>(n) * (r[n] - op.template apply<Real>(z, n));
  }
};

/// Over the coarse nodes: sums the children. `ShiftX` is the pairing's shift along x.
template <class Real, int ShiftX>
struct Restrict {
  Pairing pairing;
  View<const Real> fine;
  View<Real> coarse;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = n.at();
    const int i = pairing.fine.lo[0] + at[0] * (1 + ShiftX);
    const bool paired = pairing.pairs_along_x<ShiftX>(n);
    const auto row = [&](int j, int k) {
      return fine.at(n, {i, j, k}) + (paired ? fine.at(n, {i + 1, j, k}) : Real{0});
    };
    // A single child is read twice and counted once, which keeps the loop free of branches.
    const int j0 = pairing.first_child(1, at[1]);
    const int j1 = pairing.last_child(1, at[1]);
    const int k0 = pairing.first_child(2, at[2]);
    const int k1 = pairing.last_child(2, at[2]);
    const auto second_row = static_cast<Real>(j1 - j0);
    const auto second_plane = static_cast<Real>(k1 - k0);
    coarse[n] = (row(j0, k0) + second_row * row(j1, k0)) +
                second_plane * (row(j0, k1) + second_row * row(j1, k1));
  }
};

/// `Defect` and `Restrict` in one pass, for a uniform medium between fixed or periodic walls whose
/// nodes pair up along x. The flows among a node's children cancel, so only the outer ones count.
template <class Real>
struct RestrictDefect {
  UniformOperator op;
  Domain fine;
  Pairing pairing;
  View<const Real> r;
  View<const Real> z;
  View<Real> coarse;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = n.at();
    const int i = pairing.fine.lo[0] + 2 * at[0];
    const bool paired = pairing.pairs_along_x<1>(n);
    const int last = paired ? i + 1 : i;
    const int west = has_side(n.sides(), lower_side(0)) ? fine.beyond[lower_side(0)] : i - 1;
    const int east = has_side(n.sides(), upper_side(0)) ? fine.beyond[upper_side(0)] : i + 2;
    const int j0 = pairing.first_child(1, at[1]);
    const int j1 = pairing.last_child(1, at[1]);
    const int k0 = pairing.first_child(2, at[2]);
    const int k1 = pairing.last_child(2, at[2]);
    const int south = j0 + fine.step(lower_side(1), j0);
    const int north = j1 + fine.step(upper_side(1), j1);
    const int below = k0 + fine.step(lower_side(2), k0);
    const int above = k1 + fine.step(upper_side(2), k1);
    const auto link = [&](int axis) { return static_cast<Real>(op.link[axis]); };

    const auto pair = [&](const View<const Real>& field, int j, int k) {
      return field.at(n, {i, j, k}) + (paired ? field.at(n, {last, j, k}) : Real{0});
    };
    const auto row = [&](int j, int k) {
      const Real along_x = (z.at(n, {i, j, k}) - z.at(n, {west, j, k})) +
                           (z.at(n, {last, j, k}) - z.at(n, {east, j, k}));
      return pair(r, j, k) - static_cast<Real>(op.screening) * pair(z, j, k) - link(0) * along_x;
    };
    // As in `Restrict`, a single child is read twice and counted once.
    const auto second_row = static_cast<Real>(j1 - j0);
    const auto plane = [&](int k) {
      const Real along_y =
          (pair(z, j0, k) - pair(z, south, k)) + (pair(z, j1, k) - pair(z, north, k));
      return row(j0, k) + second_row * row(j1, k) - link(1) * along_y;
    };
    const auto along_z = [&](int j) {
      return (pair(z, j, k0) - pair(z, j, below)) + (pair(z, j, k1) - pair(z, j, above));
    };
    coarse[n] = plane(k0) + static_cast<Real>(k1 - k0) * plane(k1) -
                link(2) * (along_z(j0) + second_row * along_z(j1));
  }
};

/// Over coarse columns and fine rows and planes: adds each parent to its children. A child that
/// is no unknown is linked to nothing, so its value does no harm.
template <class Real, int ShiftX>
struct Prolong {
  Pairing pairing;
  View<const Real> coarse;
  View<Real> fine;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = n.at();
    const Real value = coarse.at(n, {at[0], pairing.parent(1, at[1]), pairing.parent(2, at[2])});
    const int i = pairing.fine.lo[0] + at[0] * (1 + ShiftX);
    fine.prefetch(n, Int3{i, at[1], at[2]});
    const Real first = fine.at(n, {i, at[1], at[2]}) + value;
    if (pairing.pairs_along_x<ShiftX>(n)) fine.at(n, {i + 1, at[1], at[2]}) += value;
    fine.at(n, {i, at[1], at[2]}) = first;
  }
};

/// a / b, to two units in the last place, which a GPU does in a tenth of the instructions.
template <class Real>
POISSON_HD Real roughly_over(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) return __fdividef(a, b);
#endif
  return a / b;
}

/// A weighted Jacobi update, from the links that meet at a node. It clears a node that is no
/// unknown.
template <class Real>
struct SmoothingRule {
  Real weight;

  POISSON_HD Real operator()(const Links& links, Real r, const Star<Real>& z) const {
    const Real diagonal = links.diagonal<Real>();
    const Real relaxed = z.centre + roughly_over(weight * (r - links.apply(z)), diagonal);
    return diagonal > 0 ? relaxed : Real{0};
  }
};

/// A smoothing sweep. Yields r times the new z, and |z|.
template <class Real, class Operator = PackedOperator>
struct Smooth {
  Operator op;
  SmoothingRule<Real> rule;
  View<const Real> r;
  View<const Real> z;
  View<Real> next;

  static POISSON_HD Tally<1, 1> tally(Real r, Real z) {
    return {{static_cast<double>(r) * z}, {magnitude(z)}};
  }

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    prefetch(n, r, z);
    const Real value = rule(op.links(n), r[n], Star<Real>::of(z, n));
    next[n] = value;
    return tally(r[n], value);
  }
};

/// A smoothing sweep from z = 0.
template <class Real, class Operator = PackedOperator>
struct SmoothZero {
  Operator op;
  SmoothingRule<Real> rule;
  View<const Real> r;
  View<Real> next;

  POISSON_HD void operator()(const Node& n) const {
    r.prefetch(n);
    next[n] = rule(op.links(n), r[n], {});
  }
};

/// Yields r z and |z| in a uniform medium.
template <class Real>
struct Project {
  UniformOperator op;
  View<const Real> r;
  View<const Real> z;

  POISSON_HD Tally<1, 1> operator()(const Node& n) const {
    return {{static_cast<double>(op.weight<Real>(n) * r[n]) * z[n]}, {magnitude(z[n])}};
  }
};

/// z = inverse r on the coarsest level.
template <class Real>
struct ApplyInverse {
  Box box;
  View<const double> inverse;
  View<const Real> r;
  View<Real> z;

  POISSON_HD void operator()(const Node& n) const {
    Index entry = box.linear_index(n.at());
    double total = 0;
    for (int k = box.lo[2]; k < box.hi[2]; ++k) {
      for (int j = box.lo[1]; j < box.hi[1]; ++j) {
        for (int i = box.lo[0]; i < box.hi[0]; ++i, entry += box.size()) {
          total += inverse.item(n, entry) * r.at(n, {i, j, k});
        }
      }
    }
    z[n] = static_cast<Real>(total);
  }
};

template <class Real>
using CycleKernel =
    std::variant<Defect<UniformOperator, Real>, Defect<PackedOperator, Real>, Restrict<Real, 0>,
                 Restrict<Real, 1>, RestrictDefect<Real>, Prolong<Real, 0>, Prolong<Real, 1>,
                 Smooth<Real>, Untallied<Smooth<Real>>, SmoothZero<Real>, Project<Real>,
                 ApplyInverse<Real>>;

template <class Real>
using GradedCycleKernel =
    std::variant<Defect<GradedOperator, Real>, Smooth<Real, GradedOperator>,
                 Untallied<Smooth<Real, GradedOperator>>, SmoothZero<Real, GradedOperator>>;

}  // namespace poisson3d
