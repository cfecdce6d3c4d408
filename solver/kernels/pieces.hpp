#pragma once

// The connected pieces of a sparse network, and conjugate gradients on one. All of these kernels
// run over its vertices.

#include "solver/kernels/graph_view.hpp"

namespace poisson3d {

/// Each vertex points to a lower one of its piece, and a piece's root to itself. Threads join and
/// shorten these trees at the same time, but the roots that result do not depend on their order:
/// see Playne and Hawick, IEEE Trans. Parallel Distrib. Syst. 29 (2018) 1217.
struct Forest {
  View<int> parents;

  POISSON_HD int root_of(const Node& n, int vertex) const {
    for (int parent = parent_of(n, vertex); parent != vertex; parent = parent_of(n, vertex)) {
      const int next = parent_of(n, parent);
      if (next != parent) lower(parents.item(n, vertex), next);
      vertex = next;
    }
    return vertex;
  }

  POISSON_HD void join(const Node& n, int first, int second) const {
    while (true) {
      first = root_of(n, first);
      second = root_of(n, second);
      if (first == second) return;
      const int higher = larger(first, second);
      second = smaller(first, second);
      first = lower(parents.item(n, higher), second);
      if (first == higher) return;
    }
  }

  /// Returns what it was before.
  static POISSON_HD int lower(int& entry, int value) {
#ifdef __CUDA_ARCH__
    return atomicMin(&entry, value);
#else
    int before = __atomic_load_n(&entry, __ATOMIC_RELAXED);
    while (value < before && !__atomic_compare_exchange_n(&entry, &before, value, true,
                                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return before;
#endif
  }

 private:
  POISSON_HD int parent_of(const Node& n, int vertex) const {
    return static_cast<volatile int&>(parents.item(n, vertex));
  }
};

/// For a network whose vertices are in the order of their sites.
POISSON_HD bool crosses_seam(int from, const Edge& edge) {
  return is_upper(edge.side()) == (edge.to() < from);
}

/// With `starts`, it makes the forest, in which each vertex points to its lowest neighbour.
struct JoinNeighbours {
  static constexpr bool is_scalar = true;
  GraphView graph;
  bool starts;
  bool skips_seams;
  Forest forest;

  POISSON_HD void operator()(const Node& n) const {
    int lowest = n.index();
    graph.for_each_edge(n, n.index(), [&](const Edge& edge) {
      if (edge.to() > n.index() || (skips_seams && crosses_seam(n.index(), edge))) return;
      lowest = smaller(lowest, edge.to());
      if (!starts) forest.join(n, n.index(), edge.to());
    });
    if (starts) forest.parents[n] = lowest;
  }
};

struct PointToRoots {
  static constexpr bool is_scalar = true;
  Forest forest;

  POISSON_HD void operator()(const Node& n) const {
    Forest::lower(forest.parents[n], forest.root_of(n, n.index()));
  }
};

/// Marks the root of each piece that has a ground on one of some sides, or a leak if that counts.
struct MarkGroundedPieces {
  static constexpr bool is_scalar = true;
  static constexpr unsigned leaks = 1U << side_count;
  View<const Vertex> vertices;
  View<const int> roots;
  unsigned sides;
  View<std::uint8_t> marks;

  POISSON_HD void operator()(const Node& n) const {
    const Vertex vertex = vertices[n];
    bool is_grounded = (sides & leaks) != 0 && vertex.leak > 0;
    for (int side = 0; side < side_count; ++side)
      is_grounded = is_grounded || (has_side(sides, side) && vertex.ground[side] > 0);
    if (is_grounded) marks.item(n, roots[n]) = 1;
  }
};

/// Grounds the root of each piece that is not marked. Where a piece's charges sum to 0, nothing
/// flows there, and the matrix has an inverse.
struct PinLoosePieces {
  static constexpr bool is_scalar = true;
  GraphView graph;
  View<const int> roots;
  View<const std::uint8_t> marks;

  POISSON_HD void operator()(const Node& n) const {
    if (n.index() == no_vertex || roots[n] != n.index() || marks[n] != 0) return;
    float links = 0;
    graph.for_each_edge(n, n.index(), [&](const Edge& edge) { links += edge.conductance; });
    graph.vertices[n].leak = links > 0 ? links : 1;
  }
};

/// Lists each vertex of the pieces that are not marked, with its root. Without a `list`, it counts
/// them into `places`, and yields that.
struct ListUnmarked {
  static constexpr bool is_scalar = true;
  View<const int> roots;
  View<const std::uint8_t> marks;
  View<int> places;
  View<Int3> list;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    const int count = n.index() != no_vertex && marks.item(n, roots[n]) == 0 ? 1 : 0;
    if (!list) places[n] = count;
    if (list && count == 1) list.item(n, places[n]) = {n.index(), roots[n], 0};
    return {{1.0 * count}, {}};
  }
};

/// Two pieces that meet at a periodic seam: `upper` lies just below it.
struct Seam {
  int upper = 0, lower = 0;
  int axis = 0;
};

/// Without `seams` it counts each vertex's into `places`, and yields that.
struct ListSeams {
  static constexpr bool is_scalar = true;
  GraphView graph;
  View<const int> roots;
  View<int> places;
  View<Seam> seams;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    int count = 0;
    graph.for_each_edge(n, n.index(), [&](const Edge& edge) {
      if (!is_upper(edge.side()) || !crosses_seam(n.index(), edge)) return;
      if (seams)
        seams.item(n, places[n] + count) = {roots[n], roots.item(n, edge.to()),
                                            axis_of(edge.side())};
      ++count;
    });
    if (!seams) places[n] = count;
    return {{1.0 * count}, {}};
  }
};

/// Yields x y.
struct SparseDot {
  View<const double> x, y;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const { return {{x[n] * y[n]}, {}}; }
};

/// y += factor A x. Yields x A x.
struct AddProduct {
  static constexpr bool is_scalar = true;
  SparseRows matrix;
  double factor;
  View<const double> x;
  View<double> y;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    const double product = matrix.apply(n, matrix.rows[n], x);
    y[n] += factor * product;
    return {{x[n] * product}, {}};
  }
};

/// x += stride p, and r -= stride A p. Yields r^2; and |stride p|, |x| and |r| over the diagonal.
struct SparseStep {
  static constexpr bool is_scalar = true;
  View<const Row> rows;  ///< Without them, the last figure is 0.
  double stride;
  View<const double> p, image;
  View<double> x, r;

  POISSON_HD Tally<1, 3> operator()(const Node& n) const {
    const double value = x[n] += stride * p[n];
    const double residual = r[n] -= stride * image[n];
    const double diagonal = rows ? rows[n].diagonal : 0;
    return {{residual * residual},
            {magnitude(stride * p[n]), magnitude(value),
             diagonal > 0 ? magnitude(residual / diagonal) : 0}};
  }
};

struct CopyDiagonals {
  static constexpr bool is_scalar = true;
  View<const Row> rows;
  View<double> diagonals;

  POISSON_HD void operator()(const Node& n) const { diagonals[n] = rows[n].diagonal; }
};

using PieceKernel =
    std::variant<JoinNeighbours, PointToRoots, MarkGroundedPieces, PinLoosePieces, ListUnmarked,
                 ListSeams, SparseDot, AddProduct, SparseStep, CopyDiagonals>;

}  // namespace poisson3d
