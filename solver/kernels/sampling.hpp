#pragma once

// Expressions and datasets, on the nodes or the cells of a chunk.

#include <cstdint>
#include <variant>

#include "solver/core/tally.hpp"
#include "solver/kernels/formula.hpp"

namespace poisson3d {

/// A few numbers for each node along each axis of a box of the grid. See `Axis` for their unit.
struct AxisTables {
  enum Row {
    width,
    stated_width,
    conductance,  ///< Of the link from the node upwards; 0 where there is none.
    lower_part,   ///< The weight of the cell below the node in a mean around it.
    offset,       ///< The distance from the grid's lowest corner.
    row_count,
  };

  std::array<View<const double>, 3> axes;  ///< Each is indexed by the node and the row.
  Int3 cells{};                            ///< Of the whole grid.

  POISSON_HD double at(const Node& n, Row row, int axis, int index) const {
    return axes[axis].at(n, {index, row, 0});
  }
  POISSON_HD double volume(const Node& n, Row row, Int3 node) const {
    return at(n, row, 0, node[0]) * at(n, row, 1, node[1]) * at(n, row, 2, node[2]);
  }

  /// The mean of `value(cell)` over the cells on both sides of the kernel's node, along one axis.
  template <class Value>
  POISSON_HD double mean_along(const Node& n, int axis, Value&& value) const {
    const int node = n.at()[axis];
    const double part = at(n, lower_part, axis, node);
    return part * value(larger(node - 1, 0)) + (1 - part) * value(smaller(node, cells[axis] - 1));
  }
  /// Likewise over all the cells that meet at the node.
  POISSON_HD double mean_of_cells(const Node& n, const View<const double>& values) const {
    return mean_along(n, 2, [&](int k) {
      return mean_along(n, 1, [&](int j) {
        return mean_along(n, 0, [&](int i) { return values.at(n, {i, j, k}); });
      });
    });
  }
};

/// What the stored values from `least` to `most` stand for.
struct Label {
  double least = 0, most = 0;
  double meaning = 0;
};

/// The meaning of a value, among `count` labels in rising order; NaN if it has none.
template <class LabelAt>
POISSON_SHARED double meaning_of(double value, int count, LabelAt&& label_at) {
  int first = 0;
  for (int end = count; end - first > 1;) {
    const int middle = (first + end) / 2;
    (label_at(middle).least <= value ? first : end) = middle;
  }
  if (count == 0) return not_a_number;
  const Label label = label_at(first);
  return label.least <= value && value <= label.most ? label.meaning : not_a_number;
}

/// Replaces each value by its meaning.
struct ApplyLabels {
  static constexpr bool is_scalar = true;
  View<const Label> labels;
  View<double> values;

  POISSON_HD void operator()(const Node& n) const {
    values[n] =
        meaning_of(values[n], labels.box().extent(0), [&](int i) { return labels.item(n, i); });
  }
};

/// Over a box of a dataset as it is stored.
template <class Stored>
struct Decode {
  View<const Stored> stored;
  View<const double> meanings;  ///< Of each value that an integer type can hold.
  View<double> values;

  POISSON_HD void operator()(const Node& n) const {
    double& value = values.at(n, n.at());
    if constexpr (std::is_integral_v<Stored>) {
      value = meanings.item(n, stored[n]);
    } else {
      value = stored[n];
    }
  }
};

/// Takes values from the cells to the nodes.
struct MeanOfCells {
  static constexpr bool is_scalar = true;

  AxisTables grid;
  View<const double> cells;
  View<double> nodes;

  POISSON_HD void operator()(const Node& n) const { nodes[n] = grid.mean_of_cells(n, cells); }
};

/// Three values at even steps along a line.
struct ThreeValues {
  double first = 0;
  double middle = 0;
  double last = 0;

  POISSON_HD double bend() const { return std::fabs(first - 2 * middle + last); }
  POISSON_HD double change() const { return std::fabs(middle - first) + std::fabs(last - middle); }
  /// A cheap first test. Across a jump, most of the change lies in one half.
  POISSON_HD bool may_jump(double change_nearby) const {
    return both(bend() > change_nearby / 2, bend() > 1e-9 * std::fabs(middle));
  }
};

/// One of the two ends of one of a cell's four diagonals.
POISSON_HD Int3 end_of_diagonal(Int3 cell, int diagonal, int end) {
  return {cell[0] + end, cell[1] + (diagonal + end) % 2, cell[2] + (diagonal / 2 + end) % 2};
}

/// A surface that crosses a cell crosses one of its diagonals. This has a bit for each one on which
/// an expression may jump, by its values in the centre and at the corners.
template <class Corner>
POISSON_HD unsigned suspect_diagonals(Int3 cell, double centre, Corner&& corner) {
  std::array<ThreeValues, 4> diagonals{};
  double change = 0;
  POISSON_UNROLL
  for (int i = 0; i < 4; ++i) {
    diagonals[i] = {corner(end_of_diagonal(cell, i, 0)), centre,
                    corner(end_of_diagonal(cell, i, 1))};
    change = larger(change, diagonals[i].change());
  }
  unsigned suspects = 0;
  POISSON_UNROLL
  for (int i = 0; i < 4; ++i) suspects |= static_cast<unsigned>(diagonals[i].may_jump(change)) << i;
  return suspects;
}

/// Over the cells. Yields the count of those that have a suspect diagonal.
struct MarkSuspectCells {
  View<const double> centres;
  View<const double> corners;
  View<std::uint8_t> marks;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    const unsigned suspects = suspect_diagonals(n.at(), centres.at(n, n.at()),
                                                [&](Int3 at) { return corners.at(n, at); });
    marks[n] = static_cast<std::uint8_t>(suspects);
    return {{suspects != 0 ? 1.0 : 0.0}, {}};
  }
};

using SamplingKernel =
    std::variant<ApplyLabels, EvaluateFormula, Decode<std::uint8_t>, Decode<std::uint16_t>,
                 Decode<float>, MeanOfCells, MarkSuspectCells>;

}  // namespace poisson3d
