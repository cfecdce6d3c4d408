#pragma once

#include <optional>

#include "solver/methods/sparse_cycle.hpp"

namespace poisson3d {

/// Flexible conjugate gradients on a sparse network, with multigrid by aggregates. Its caller
/// writes the residual, and says when to stop.
class SparseCg {
 public:
  struct Figures {
    double change = 0;       ///< The largest of a step.
    double largest = 0;      ///< Of |x|.
    double norm = 0;         ///< Of the residual.
    double relative = 0;     ///< The largest |r| over the diagonal.
    double energy_gain = 0;  ///< By how much a step lowered e'Ae, where e is the error.
  };

  /// Of a graph that is finished. With a level above that, it has no `matrix`, and only steps.
  SparseCg(Backend& backend, Graph graph, UnstoredLevel* above = nullptr);
  /// About what it takes for each vertex at its peak, with the graph.
  static constexpr double bytes_for_a_vertex = 250;

  SparseMatrix& matrix() { return cycle_.matrix(); }
  /// A graph holds floats. From now on the matrix is the sum of it and this one.
  void add_remainder(SparseMatrix remainder) { remainder_ = std::move(remainder); }

  Field<double>& r() { return cycle_.r(); }
  /// r -= A x.
  void subtract_product(const Field<double>& x);
  /// Comes after r is written. It forgets the earlier directions, and measures r and x.
  Figures restart(Field<double>& x);
  /// Nothing, if rounding leaves no direction to go in.
  std::optional<Figures> step(Field<double>& x);

 private:
  /// y += factor A x, for one part of the matrix. Returns x A x.
  double add_product(SparseMatrix& part, double factor, const Field<double>& x, Field<double>& y);
  Figures move(Field<double>& x, double stride);

  Backend* backend_;
  Domain all_;
  SparseCycle cycle_;
  SparseMatrix remainder_;
  Field<double> p_, image_;
  double curvature_ = 0;  ///< p A p, or 0 before the first step.
};

}  // namespace poisson3d
