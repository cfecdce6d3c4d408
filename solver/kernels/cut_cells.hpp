#pragma once

// What the cells that a curved or tilted interface cuts add to the network's matrix. Each adds
//
//   sum of y_k^2 over six k  -  sum of q_k^2 over three k
//
// to u'Au, where y_k and q_k are weighted sums of potentials around the cell: see
// cut_cell_energy.hpp. The bulk's kernels know nothing of these terms. The few flows that
// they cause are worked out here, over lists, and put in before or after such a kernel.

#include <variant>

#include "solver/core/tally.hpp"
#include "solver/kernels/operators.hpp"

namespace poisson3d {

/// One node of the up to 4 x 4 x 4 around a cut cell, with its weight in each y.
struct alignas(16) Tap {
  static constexpr int terms = 6;

  Index offset = 0;  ///< In the system's layout.
  std::array<float, terms> weight{};
};

struct CutCell {
  static constexpr int terms = 3;
  static constexpr int most_taps = 64;

  /// A corner, with its weight in each q.
  struct Corner {
    int tap = 0;  ///< Counted from the cell's first.
    std::array<float, terms> weight{};
  };

  int first_tap = 0;
  int taps = 0;
  /// From one tap to the next in their list. On a GPU those of neighbouring cells alternate, so
  /// that the threads of a warp read and write whole lines of memory.
  int stride = 1;
  /// The tap from which all potentials count. Its own weights are 0, and it takes up all that flows
  /// from the others, so charge is conserved however the weights were rounded.
  int reference = 0;
  std::array<Corner, 8> corners{};

  POISSON_HD int place_of(int tap) const { return first_tap + tap * stride; }
};

/// A node, and the run of a list that names all of its taps.
struct CutRow {
  Int3 at{};
  int first = 0;
  int count = 0;
};

/// Over the cells: the flow out of each tap.
template <class Value>
struct FindTapFlows {
  View<const CutCell> cells;
  View<const Tap> taps;
  View<const Value> u;
  View<double> flows;

  POISSON_HD void operator()(const Node& n) const {
    const CutCell cell = cells[n];
    const auto tap_at = [&](int tap) { return taps.item(n, cell.place_of(tap)); };
    const double level = u.item(n, tap_at(cell.reference).offset);
    std::array<double, Tap::terms> y{};
    for (int i = 0; i < cell.taps; ++i) {
      const Tap tap = tap_at(i);
      add_weighted(y, tap.weight, u.item(n, tap.offset) - level);
    }
    std::array<double, CutCell::terms> q{};
    for (const CutCell::Corner& corner : cell.corners)
      add_weighted(q, corner.weight, u.item(n, tap_at(corner.tap).offset) - level);

    double total = 0;
    for (int i = 0; i < cell.taps; ++i)
      total += flows.item(n, cell.place_of(i)) = weighted_sum(tap_at(i).weight, y);
    for (const CutCell::Corner& corner : cell.corners) {
      const double flow = weighted_sum(corner.weight, q);
      flows.item(n, cell.place_of(corner.tap)) -= flow;
      total -= flow;
    }
    flows.item(n, cell.place_of(cell.reference)) = -total;
  }

  template <std::size_t Terms>
  static POISSON_HD void add_weighted(std::array<double, Terms>& sums,
                                      const std::array<float, Terms>& weights, double value) {
    POISSON_UNROLL
    for (std::size_t k = 0; k < Terms; ++k) sums[k] += weights[k] * value;
  }
  template <std::size_t Terms>
  static POISSON_HD double weighted_sum(const std::array<float, Terms>& weights,
                                        const std::array<double, Terms>& values) {
    double sum = 0;
    POISSON_UNROLL
    for (std::size_t k = 0; k < Terms; ++k) sum += weights[k] * values[k];
    return sum;
  }
};

/// Over the cells: for each tap, half the sum of the magnitudes in its row of the y^2 terms.
/// Jacobi's iteration converges if it adds these to the diagonal that it divides by. See Baker,
/// Falgout, Kolev and Yang, SIAM J. Sci. Comput. 33 (2011) 2864.
struct FindTapDamping {
  static constexpr bool is_scalar = true;

  View<const CutCell> cells;
  View<const Tap> taps;
  View<double> damping;

  POISSON_HD void operator()(const Node& n) const {
    const CutCell cell = cells[n];
    std::array<double, Tap::terms> sum{};
    std::array<double, Tap::terms> absolute{};
    for (int i = 0; i < cell.taps; ++i) {
      const Tap tap = taps.item(n, cell.place_of(i));
      POISSON_UNROLL
      for (int k = 0; k < Tap::terms; ++k) {
        sum[k] += tap.weight[k];
        absolute[k] += std::fabs(tap.weight[k]);
      }
    }
    for (int i = 0; i < cell.taps; ++i) {
      const Tap tap = taps.item(n, cell.place_of(i));
      double total = 0;
      POISSON_UNROLL
      for (int k = 0; k < Tap::terms; ++k) {
        total += std::fabs(i == cell.reference ? sum[k] : tap.weight[k]) *
                 (absolute[k] + std::fabs(sum[k])) / 2;
      }
      damping.item(n, cell.place_of(i)) = total;
    }
  }
};

/// Over the rows: adds up a value of each of their taps, in a fixed order.
struct SumTaps {
  static constexpr bool is_scalar = true;

  View<const CutRow> rows;
  View<const int> order;
  View<const double> values;
  View<double> sums;

  POISSON_HD void operator()(const Node& n) const {
    const CutRow row = rows[n];
    double sum = 0;
    for (int i = row.first; i < row.first + row.count; ++i) {
      values.prefetch_listed(order, i);
      sum += values.item(n, order.item(n, i));
    }
    sums[n] = sum;
  }
};

/// Over the rows: yields the flow times a field's value there.
template <class Value>
struct WeighRowFlows {
  static constexpr bool is_scalar = true;

  View<const CutRow> rows;
  View<const double> flows;
  View<const Value> field;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    return {{flows[n] * field.at(n, rows[n].at)}, {}};
  }
};

/// Over the rows: field -= factor flow. The field's remainder is optional, as is `saved`, which
/// keeps both for `RestoreRows`.
template <class Real>
struct SubtractRowFlows {
  static constexpr bool is_scalar = true;

  View<const CutRow> rows;
  View<const double> flows;
  double factor;
  View<Real> field;
  View<float> remainder;
  View<std::array<double, 2>> saved;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = rows[n].at;
    const std::array<double, 2> parts{field.at(n, at), remainder ? remainder.at(n, at) : 0.0F};
    if (saved) saved[n] = parts;
    const double value = parts[0] + parts[1] - factor * flows[n];
    field.at(n, at) = static_cast<Real>(value);
    if (remainder) remainder.at(n, at) = static_cast<float>(value - static_cast<Real>(value));
  }
};

template <class Real>
struct RestoreRows {
  static constexpr bool is_scalar = true;

  View<const CutRow> rows;
  View<const std::array<double, 2>> saved;
  View<Real> field;
  View<float> remainder;

  POISSON_HD void operator()(const Node& n) const {
    field.at(n, rows[n].at) = static_cast<Real>(saved[n][0]);
    if (remainder) remainder.at(n, rows[n].at) = static_cast<float>(saved[n][1]);
  }
};

/// Over the rows: turns the step that `Relax` made for the network alone into the damped one for
/// the whole matrix.
template <class Real>
struct MendRelaxedRows {
  static constexpr bool is_scalar = true;

  NetworkOperator<Real> op;
  double weight;
  View<const CutRow> rows;
  View<const double> flows;
  View<const double> damping;
  View<const Real> u;
  View<Real> next;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = rows[n].at;
    const double diagonal = op.diagonal_at(n, at);
    const double before = u.at(n, at);
    const double residual = diagonal * (next.at(n, at) - before) - weight * flows[n];
    next.at(n, at) = static_cast<Real>(before + over_diagonal(residual, diagonal + damping[n]));
  }
};

/// Over the rows: turns their damping into the diagonal S of `SurfaceCorrection`. The damping keeps
/// S E under 1 where the terms are stiff.
template <class Real>
struct FindRowScales {
  static constexpr bool is_scalar = true;

  NetworkOperator<Real> op;
  View<const CutRow> rows;
  View<double> scales;

  POISSON_HD void operator()(const Node& n) const {
    scales[n] = over_diagonal(0.5, larger(1.25 * op.diagonal_at(n, rows[n].at), scales[n]));
  }
};

/// Over the rows: to = scale from.
template <class Real, class Rough>
struct ScaleRows {
  static constexpr bool is_scalar = true;

  View<const CutRow> rows;
  View<const double> scales;
  View<const Real> from;
  View<Rough> to;

  POISSON_HD void operator()(const Node& n) const {
    to.at(n, rows[n].at) = static_cast<Rough>(scales[n] * from.at(n, rows[n].at));
  }
};

/// Over the rows: field -= scale flow.
template <class Real>
struct SubtractScaledFlows {
  static constexpr bool is_scalar = true;

  View<const CutRow> rows;
  View<const double> scales;
  View<const double> flows;
  View<Real> field;

  POISSON_HD void operator()(const Node& n) const {
    field.at(n, rows[n].at) -= static_cast<Real>(scales[n] * flows[n]);
  }
};

using CutCellKernel = std::variant<
    FindTapFlows<float>, FindTapFlows<double>, FindTapDamping, SumTaps, WeighRowFlows<float>,
    WeighRowFlows<double>, SubtractRowFlows<float>, SubtractRowFlows<double>, RestoreRows<float>,
    RestoreRows<double>, MendRelaxedRows<float>, MendRelaxedRows<double>, FindRowScales<float>,
    FindRowScales<double>, ScaleRows<float, float>, ScaleRows<double, float>,
    ScaleRows<double, double>, SubtractScaledFlows<float>, SubtractScaledFlows<double>>;

}  // namespace poisson3d
