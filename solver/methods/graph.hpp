#pragma once

#include "solver/backend/field.hpp"

namespace poisson3d {

/// A sparse network in a back end's memory, or the members of some aggregates.
struct SparseMatrix {
  Field<Row> rows;
  Field<Edge> edges;
  /// Empty, unless a row is long.
  Field<int> run_owners{};
  Field<double> run_sums{};

  int size() const { return rows.layout().box.extent(0); }
  Domain domain() const { return Domain::over(rows.layout()); }

  /// With room for its rows and edges.
  SparseMatrix of_the_same_shape(Backend& backend) const;
  /// For a kernel that is about to apply it to x. `centres` is x too, for a network.
  SparseRows for_vector(Backend& backend, View<const double> x, View<const double> centres);
};

/// A sparse network while it is built or coarsened. Its rows may have gaps between them.
struct Graph {
  /// Throws a `MachineError` where its indices cannot count so many.
  static void require_countable(double vertices, double edges);
  static Graph with_room(Backend& backend, double vertices, double edges);

  SparseMatrix matrix;
  Field<Vertex> vertices;
  Field<Tag> tags;

  GraphView view() {
    return {matrix.rows.view(), matrix.edges.view(), vertices.view(), tags.view()};
  }
  /// Makes it a level: see `FinishRows`.
  void finish(Backend& backend, View<const Stretches> stretches = {});
};

/// One of the sparse levels of multigrid by aggregates.
struct SparseLevel {
  SparseMatrix matrix;
  /// How it merges into the next. These are empty on the last level.
  Field<Membership> memberships{};
  SparseMatrix members{};
};

/// The levels from a finished graph down to one that is small enough to invert.
std::vector<SparseLevel> coarsen(Backend& backend, Graph graph);

}  // namespace poisson3d
