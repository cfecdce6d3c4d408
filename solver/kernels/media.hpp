#pragma once

// From permittivities to a network's links. These kernels see a periodic axis as two walls with
// half a cell each, and `AddRepeatedNodes` then adds the halves up.

#include "solver/kernels/network.hpp"
#include "solver/kernels/sampling.hpp"

namespace poisson3d {

/// Permittivities further apart than this count as two media, with an interface between them.
POISSON_HD bool are_distinct_media(double first, double second) {
  return larger(first, second) > 1.25 * smaller(first, second);
}

/// The permittivity of a link whose ends have these.
POISSON_HD double between_nodes(double first, double second) {
  return 2 / (1 / first + 1 / second);
}

/// The medium around a node.
struct NodeMedium {
  Vec3 permittivity{};   ///< Of the link up each axis.
  double screening = 0;  ///< The mean over its cell of permittivity / lambda^2.
  Flags interfaces = 0;
};

template <class Real>
struct LinkWriter {
  AxisTables grid;
  Vec3 link_scale;  ///< These two are those of `Scales`.
  double leak_scale;
  NetworkViews<Real> network;

  POISSON_HD void write(const Node& n, Int3 at, const NodeMedium& medium) const {
    const auto width = [&](int axis) { return grid.at(n, AxisTables::width, axis, at[axis]); };
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto [a, b] = axes_across(axis);
      const double shape =
          width(a) * width(b) * grid.at(n, AxisTables::conductance, axis, at[axis]);
      network.link[axis].at(n, at) =
          static_cast<Real>(medium.permittivity[axis] * link_scale[axis] * shape);
    }
    if (network.screening) {
      network.screening.at(n, at) =
          static_cast<Real>(medium.screening * leak_scale * grid.volume(n, AxisTables::width, at));
    }
    network.flags.at(n, at) = medium.interfaces;
  }
};

/// The permittivity under all materials, around a chunk. It gives every node at once what
/// `Background` gives the host for one.
struct BackgroundSamples {
  double constant = 0;  ///< Where there are no samples.
  bool on_nodes = false;
  View<const double> samples;
  std::array<View<const double>, 3> in_series;  ///< What the links along each axis take a mean of.

  POISSON_HD double sample_at(const Node& n, Int3 at) const {
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) at[axis] = smaller(at[axis], samples.box().hi[axis] - 1);
    return samples.at(n, at);
  }

  /// The mean over the four cells around the link from the kernel's node up an axis.
  POISSON_HD double around_link(const Node& n, const AxisTables& grid, int axis) const {
    const std::array<int, 2> across = axes_across(axis);
    Int3 cell = n.at();
    cell[axis] = smaller(cell[axis], grid.cells[axis] - 1);
    return grid.mean_along(n, across[1], [&](int second) {
      return grid.mean_along(n, across[0], [&](int first) {
        cell[across[0]] = first;
        cell[across[1]] = second;
        return in_series[axis].at(n, cell);
      });
    });
  }
};

template <class Real>
struct LayBackground {
  static constexpr bool is_scalar = true;

  BackgroundSamples background;
  double screening_length;
  LinkWriter<Real> writer;

  POISSON_HD void operator()(const Node& n) const {
    const double own = background.samples ? background.sample_at(n, n.at()) : background.constant;
    NodeMedium medium{{own, own, own}};
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!background.samples || n.at()[axis] == writer.grid.cells[axis]) continue;
      Int3 above = n.at();
      ++above[axis];
      const double next = background.sample_at(n, above);
      medium.permittivity[axis] = background.on_nodes
                                      ? between_nodes(own, next)
                                      : background.around_link(n, writer.grid, axis);
      if (are_distinct_media(own, next)) medium.interfaces |= flag::interface(axis);
    }
    if (writer.network.screening) {
      const bool on_cells = background.samples && !background.on_nodes;
      medium.screening = (on_cells ? writer.grid.mean_of_cells(n, background.samples) : own) /
                         (screening_length * screening_length);
    }
    writer.write(n, n.at(), medium);
  }
};

/// A few nodes that have the same medium.
struct MediumBox {
  Box box;
  NodeMedium medium;
};

/// Over a list of boxes that do not overlap.
template <class Real>
struct LayBoxes {
  static constexpr bool is_scalar = true;

  View<const MediumBox> boxes;
  LinkWriter<Real> writer;

  POISSON_HD void operator()(const Node& n) const {
    const MediumBox entry = boxes[n];
    for_each_node(entry.box, [&](Int3 at) { writer.write(n, at, entry.medium); });
  }
};

/// A material's own expression, around the nodes of some boxes within it.
struct ExpressionSamples {
  View<const Box> boxes;
  std::array<View<const double>, 3> on_links;
  View<const double> in_cells;  ///< Empty, where there is no screening.
  double screening_length;

  POISSON_HD NodeMedium at(const Node& n, Int3 node) const {
    return {{on_links[0].at(n, node), on_links[1].at(n, node), on_links[2].at(n, node)},
            in_cells ? in_cells.at(n, node) / (screening_length * screening_length) : 0};
  }
};

/// Over those boxes: marks the ones in which it may jump, or is not above 0. Yields their count;
/// and of the others the largest permittivity, and the largest inverse of one.
struct MarkSuspectBoxes {
  static constexpr bool is_scalar = true;

  ExpressionSamples samples;
  std::array<View<const double>, 3>
      reach;  ///< Along a diagonal of the space that a node's links fill.
  View<std::uint8_t> marks;

  POISSON_HD Tally<1, 2> operator()(const Node& n) const {
    bool is_suspect = false;
    double least = infinity;
    double most = 0;
    for_each_node(samples.boxes[n], [&](Int3 at) {
      const ThreeValues values{reach[0].at(n, at), reach[1].at(n, at), reach[2].at(n, at)};
      const NodeMedium medium = samples.at(n, at);
      is_suspect = is_suspect || values.may_jump(values.change()) ||
                   (samples.in_cells && !(medium.screening > 0 && medium.screening < infinity));
      for (const double permittivity : medium.permittivity) {
        least = smaller(least, permittivity);
        most = larger(most, magnitude(permittivity));
      }
    });
    is_suspect = is_suspect || least <= 0 || most == infinity;
    marks[n] = is_suspect ? 1 : 0;
    return is_suspect ? Tally<1, 2>{{1}, {}} : Tally<1, 2>{{0}, {most, 1 / least}};
  }
};

template <class Real>
struct LayExpression {
  static constexpr bool is_scalar = true;

  ExpressionSamples samples;
  LinkWriter<Real> writer;

  POISSON_HD void operator()(const Node& n) const {
    for_each_node(samples.boxes[n], [&](Int3 at) { writer.write(n, at, samples.at(n, at)); });
  }
};

/// Over nodes that repeat the start of a periodic axis: adds them to those that are `shift` away.
template <class Real>
struct AddRepeatedNodes {
  static constexpr bool is_scalar = true;

  NetworkViews<Real> repeated;
  Int3 shift;
  NetworkViews<Real> network;

  POISSON_HD void operator()(const Node& n) const {
    const Int3 at = shifted(n.at(), shift);
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) network.link[axis].at(n, at) += repeated.link[axis][n];
    if (network.screening) network.screening.at(n, at) += repeated.screening[n];
  }
};

using MediaKernel =
    std::variant<LayBackground<float>, LayBackground<double>, LayBoxes<float>, LayBoxes<double>,
                 MarkSuspectBoxes, LayExpression<float>, LayExpression<double>,
                 AddRepeatedNodes<float>, AddRepeatedNodes<double>>;

}  // namespace poisson3d
