#pragma once

// The passes of the direct solver, besides its matrix products.

#include <variant>

#include "solver/core/tally.hpp"
#include "solver/core/view.hpp"

namespace poisson3d {

/// An axis with like walls at both ends splits into an even and an odd half, which do not couple.
/// The work array holds the even part first and the odd part after it.
struct Halves {
  int first = 0;  ///< The grid index of the first unknown.
  int count = 0;
  int even = 0;  ///< `count`, on an axis that does not split.
  int odd = 0;
  int odd_start = 0;
  int extent = 0;  ///< Of the work array, where zeros may follow each part.

  POISSON_HD int near(int index) const { return first + index; }
  /// A node with no odd part is its own image.
  POISSON_HD int far(int index) const {
    return index < odd ? first + count - 1 - index : first + index;
  }
};

/// Replaces each pair of mirror images, among eight values, by their sum and difference.
template <class Real>
POISSON_HD void butterfly(std::array<Real, 8>& v) {
  const auto pair = [&](int a, int b) {
    const Real sum = v[a] + v[b];
    v[b] = v[a] - v[b];
    v[a] = sum;
  };
  pair(0, 1), pair(2, 3), pair(4, 5), pair(6, 7);
  pair(0, 2), pair(1, 3), pair(4, 6), pair(5, 7);
  pair(0, 4), pair(1, 5), pair(2, 6), pair(3, 7);
}

/// The eight images of a node of the even parts, in the grid and in the work array. Bit `axis` of
/// `image` picks the far node, or the odd part.
struct Images {
  std::array<Halves, 3> halves;

  POISSON_HD Int3 in_grid(Int3 at, int image) const {
    const auto index = [&](int axis) {
      return (image >> axis & 1) != 0 ? halves[axis].far(at[axis]) : halves[axis].near(at[axis]);
    };
    return {index(0), index(1), index(2)};
  }
  POISSON_HD Int3 in_work(Int3 at, int image) const {
    const auto index = [&](int axis) {
      return at[axis] + ((image >> axis & 1) != 0 ? halves[axis].odd_start : 0);
    };
    return {index(0), index(1), index(2)};
  }
  POISSON_HD bool exists(Int3 at, int image) const {
    const auto has = [&](int axis) {
      return (image >> axis & 1) == 0 || at[axis] < halves[axis].odd;
    };
    return has(0) && has(1) && has(2);
  }
};

template <class Real>
struct Clear {
  static constexpr bool is_scalar = true;

  View<Real> work;

  POISSON_HD void operator()(const Node& n) const { work[n] = 0; }
};

/// Over the even parts: splits r into its even and odd parts.
template <class Real>
struct Fold {
  Images images;
  View<const Real> r;
  View<Real> work;

  POISSON_HD void operator()(const Node& n) const {
    std::array<Real, 8> v{};
    POISSON_UNROLL
    for (int image = 0; image < 8; ++image) v[image] = r.at(n, images.in_grid(n.at(), image));
    butterfly(v);
    POISSON_UNROLL
    for (int image = 0; image < 8; ++image) {
      if (images.exists(n.at(), image)) work.at(n, images.in_work(n.at(), image)) = v[image] / 8;
    }
  }
};

/// Over the even parts: joins the parts again, and writes them times `factor` to x.
template <class Real>
struct Unfold {
  Images images;
  View<const Real> work;
  double factor;
  View<Real> x;

  POISSON_HD void operator()(const Node& n) const {
    std::array<Real, 8> v{};
    POISSON_UNROLL
    for (int image = 0; image < 8; ++image) {
      if (images.exists(n.at(), image)) v[image] = work.at(n, images.in_work(n.at(), image));
    }
    butterfly(v);
    POISSON_UNROLL
    for (int image = 0; image < 8; ++image) {
      if (images.exists(n.at(), image))
        x.at(n, images.in_grid(n.at(), image)) = static_cast<Real>(factor * v[image]);
    }
  }
};

/// A row of nodes joined by equal links, whose two ends may own less and have a link to ground.
struct Chain {
  int count = 0;
  double link = 0;
  std::array<double, 2> share{1, 1};
  std::array<double, 2> ground{};

  bool operator==(const Chain&) const = default;
};

/// Gaussian elimination up the z chain of each mode of x and y. It keeps each pivot's excess over
/// its link, which is a sum of positive terms, so weakly held modes lose no digits.
template <class Real>
struct Eliminate {
  static constexpr int z_order = 1;

  Chain chain;
  View<const double> x_eigenvalues;
  View<const double> y_eigenvalues;  ///< With the screening added.
  View<Real> values;
  View<Real> slack;  ///< excess / pivot.

  POISSON_HD void operator()(const Node& n) const {
    const bool first = has_side(n.sides(), lower_side(2));
    const bool last = has_side(n.sides(), upper_side(2));
    const double share = (first ? chain.share[0] : 1) * (last ? chain.share[1] : 1);
    const double ground = (first ? chain.ground[0] : 0) + (last ? chain.ground[1] : 0);
    const double mode = x_eigenvalues.item(n, n.at()[0]) + y_eigenvalues.item(n, n.at()[1]);
    double excess = share * mode + ground;
    double load = share * values[n];
    if (!first) {
      excess += chain.link * slack.beside(n, lower_side(2));
      load += chain.link * values.beside(n, lower_side(2));
    }
    // The last pivot is 0 for the constant mode of a problem that nothing fixes.
    const double pivot = excess + (last ? 0 : chain.link);
    const double inverse = pivot > 0 ? 1 / pivot : 0;
    slack[n] = static_cast<Real>(excess * inverse);
    values[n] = static_cast<Real>(load * inverse);
  }
};

/// Back substitution down the z chains.
template <class Real>
struct Substitute {
  static constexpr int z_order = -1;

  View<const Real> slack;
  View<Real> values;

  POISSON_HD void operator()(const Node& n) const {
    if (has_side(n.sides(), upper_side(2))) return;

    const Real above = values.beside(n, upper_side(2));
    values[n] = (values[n] - slack[n] * above) + above;
  }
};

template <class Real>
using SeparableKernel =
    std::variant<Clear<Real>, Fold<Real>, Unfold<Real>, Eliminate<Real>, Substitute<Real>>;

}  // namespace poisson3d
