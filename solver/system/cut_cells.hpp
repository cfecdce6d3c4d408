#pragma once

#include <functional>
#include <vector>

#include "solver/backend/field.hpp"
#include "solver/backend/slabs.hpp"

namespace poisson3d {

/// The terms that cut cells add to the matrix (see kernels/cut_cells.hpp), for the nodes that this
/// process owns. A vector's flows are what those terms add to A v, as a list with an entry for each
/// row. All processes must make the same calls.
class CutCells {
 public:
  struct Lists {
    Field<CutCell> cells;
    Field<Tap> taps;
    Field<CutRow> rows;           ///< First the unknown nodes, and then those on fixed walls.
    Field<int> order;             ///< The taps, sorted by their rows.
    std::vector<unsigned> walls;  ///< The fixed walls that each of the later rows lies on.
  };

  CutCells(Backend& backend, Slabs slabs, Lists lists);

  View<const CutRow> rows() const { return lists_.rows.view(); }
  std::vector<CutRow> read_rows() const { return lists_.rows.read(); }
  double tap_count() const { return static_cast<double>(lists_.taps.layout().size()); }
  Domain free_rows() const {
    return Domain::list(lists_.rows.layout().size() - std::ssize(lists_.walls));
  }

  /// It allocates `flows` on first use.
  template <class Value>
  void find_flows(const Field<Value>& v, Field<double>& flows);
  /// The whole team's sum of q times the flows.
  template <class Value>
  double product(View<const Value> q, const Field<double>& flows) const;
  /// r -= factor flows, at the unknown nodes.
  template <class Real>
  void subtract(double factor, const Field<double>& flows, View<Real> r) const;
  /// Returns `pass()`, during which the flows are taken from b and its optional remainder.
  template <class Real>
  Totals with_flows_taken(const Field<double>& flows, View<Real> b, View<float> remainder,
                          const std::function<Totals()>& pass);

  /// What Jacobi's iteration must add to each row's diagonal.
  Field<double> damping();

  /// What the terms add to the energy, and to the flux that leaves each fixed wall.
  struct Balance {
    double twice_energy = 0;
    std::array<double, side_count> wall_flows{};
  };
  template <class Real>
  Balance balance(const Field<Real>& u);

  /// What a cell with so many taps takes, with its share of the rows.
  static double bytes_for_each_cell(int taps);

 private:
  void sum_taps(Field<double>& sums) const;

  Backend* backend_;
  Slabs slabs_;
  Lists lists_;
  Field<double> tap_values_;
  Field<std::array<double, 2>> saved_;
};

}  // namespace poisson3d
