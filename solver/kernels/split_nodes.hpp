#pragma once

// A network in which some media have a permittivity of 0. A node's cell then holds any number of
// groups of media that are joined within it, and each group is an unknown of its own.

#include "solver/kernels/analysis.hpp"
#include "solver/kernels/octants.hpp"
#include "solver/kernels/sites.hpp"

namespace poisson3d {

struct alignas(4) NodeGroups {
  Octants live;
  std::uint8_t count : 7 = 0;
  /// Whether shapes cut its cell. The host then lists its shares, and its links upwards.
  std::uint8_t is_listed : 1 = 0;
  std::uint16_t numbers = 0;  ///< The group of each live octant, in two bits.

  static POISSON_HD NodeGroups of(Octants live) {
    NodeGroups groups{live};
    groups.count = static_cast<std::uint8_t>(live.count_groups() & 7);
    for (int octant = 0; octant < 8 && groups.count > 1; ++octant) {
      if (live.has(octant)) groups.put(octant, live.group_of(octant));
    }
    return groups;
  }
  POISSON_HD void put(int octant, int group) {
    live.bits = static_cast<std::uint8_t>(live.bits | 1U << octant);
    numbers = static_cast<std::uint16_t>(numbers | group << 2 * octant);
  }
  POISSON_HD int group_of(int octant) const { return numbers >> 2 * octant & 3; }
};

struct ListedNode {
  Int3 at{};
  NodeGroups groups;
  std::array<double, Octants::most_groups> volumes{};  ///< As parts of the node's cell.
};

/// A part of the link from a listed node up an axis.
struct ListedLink {
  Int3 at{};
  std::uint8_t axis = 0, from = 0;
  std::uint8_t to = 0;  ///< A group of the node above if that is listed, and else an octant.
  double conductance = 0;
};

/// A material that fills some nodes' cells.
struct FilledBox {
  Box box;
  bool conducts = false;
};

struct SplitView {
  Lattice lattice;
  View<const NodeGroups> groups;
  View<const double> samples;  ///< Of a dataset's permittivity, if there is one.
  bool on_nodes = false;
  std::array<View<const double>, 3> lower_parts;  ///< Of each node's cell, along each axis.
  NodeList<ListedNode> nodes;
  NodeList<ListedLink> links;

  /// The part of a node's cell that is in an octant, or across one axis the part of its face.
  POISSON_HD double part_of(const Node& n, Int3 at, int octant, int across = -1) const {
    double part = 1;
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double lower = lower_parts[axis].item(n, at[axis]);
      if (axis != across) part *= (octant >> axis & 1) != 0 ? 1 - lower : lower;
    }
    return part;
  }

  /// For an octant within the grid.
  POISSON_HD double sample_in(const Node& n, Int3 at, int octant) const {
    if (!samples) return 1;
    Int3 cell = on_nodes ? at : Octants::cell_of(at, octant);
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) cell[axis] += cell[axis] < 0 ? lattice.count[axis] : 0;
    return samples.at(n, cell);
  }

  POISSON_HD double volume_of(const Node& n, Int3 at, int group) const {
    const NodeGroups own = groups.at(n, at);
    double volume = 0;
    if (own.is_listed)
      nodes.for_each_at(n, at, [&](const ListedNode& node) { volume = node.volumes[group]; });
    for (int octant = 0; octant < 8 && !own.is_listed; ++octant)
      volume += own.live.has(octant) && own.group_of(octant) == group ? part_of(n, at, octant) : 0;
    return volume;
  }
  /// The part of what lies on a node that is one group's.
  POISSON_HD double share_of(const Node& n, Int3 at, int group) const {
    const int count = groups.at(n, at).count;
    if (count == 1) return 1;
    double all = 0;
    for (int other = 0; other < count; ++other) all += volume_of(n, at, other);
    return all > 0 ? volume_of(n, at, group) / all : 1.0 / count;
  }

  /// Calls `visit(octant, part)` for the quarters of a node's link that have a medium in them.
  template <class Visit>
  POISSON_HD void for_each_quarter(const Node& n, Int3 at, int side, Visit&& visit) const {
    const Octants live = groups.at(n, at).live;
    const auto weight = [&](int octant) {
      if (!live.has(octant) || !Octants::lies_on(octant, side)) return 0.0;
      // A material may cover a 0 of the dataset, and then all four quarters alike.
      return part_of(n, at, octant, axis_of(side)) * larger(sample_in(n, at, octant), 1e-100);
    };
    double all = 0;
    for (int octant = 0; octant < 8; ++octant) all += weight(octant);
    for (int octant = 0; octant < 8; ++octant) {
      if (weight(octant) > 0) visit(octant, weight(octant) / all);
    }
  }

  /// Calls `visit(lower group, upper group, conductance)` for the parts of a link up an axis.
  template <class Visit>
  POISSON_HD void for_each_part(const Node& n, Int3 lower, Int3 upper, int axis, double whole,
                                Visit&& visit) const {
    const NodeGroups below = groups.at(n, lower);
    const NodeGroups above = groups.at(n, upper);
    if (below.count == 0 || above.count == 0) return;
    if (below.is_listed) {
      links.for_each_at(n, lower, [&](const ListedLink& link) {
        if (link.axis != axis || (!above.is_listed && !above.live.has(link.to))) return;
        visit(link.from, above.is_listed ? link.to : above.group_of(link.to), link.conductance);
      });
    } else if (below.count == 1 && above.count == 1) {
      visit(0, 0, whole);
    } else {
      for_each_quarter(n, lower, upper_side(axis), [&](int octant, double part) {
        const int far = Octants::across(octant, axis);
        if (above.live.has(far)) visit(below.group_of(octant), above.group_of(far), part * whole);
      });
    }
  }

  /// The part of a contact that is one group's. A listed node's first group is the nearest to it.
  POISSON_HD double share_of(const Node& n, const Contact& contact, int group) const {
    const NodeGroups own = groups.at(n, contact.at);
    if (own.count == 1 || own.is_listed) return group == 0 ? 1 : 0;
    double share = 0;
    for_each_quarter(n, contact.at, contact.side, [&](int octant, double part) {
      share += own.group_of(octant) == group ? part : 0;
    });
    return share;
  }
};

/// Over the distinct nodes: their groups in the background, which conducts unless `is_zero`.
struct FindGroups {
  static constexpr bool is_scalar = true;
  SplitView split;
  bool is_zero;
  View<NodeGroups> groups;

  POISSON_HD void operator()(const Node& n) const {
    unsigned bits = 0;
    for (int octant = 0; octant < 8 && !is_zero; ++octant)
      bits |= split.part_of(n, n.at(), octant) > 0 && split.sample_in(n, n.at(), octant) > 0
                  ? 1U << octant
                  : 0U;
    groups[n] = NodeGroups::of({static_cast<std::uint8_t>(bits)});
  }
};

/// Over a list of boxes that do not overlap.
struct FillGroups {
  static constexpr bool is_scalar = true;
  SplitView split;
  View<const FilledBox> boxes;
  View<NodeGroups> groups;

  POISSON_HD void operator()(const Node& n) const {
    const FilledBox filled = boxes[n];
    for_each_node(filled.box, [&](Int3 at) {
      unsigned bits = 0;
      for (int octant = 0; octant < 8 && filled.conducts; ++octant)
        bits |= split.part_of(n, at, octant) > 0 ? 1U << octant : 0U;
      groups.at(n, at) = NodeGroups::of({static_cast<std::uint8_t>(bits)});
    });
  }
};

struct LayListedNodes {
  static constexpr bool is_scalar = true;
  View<const ListedNode> nodes;
  View<NodeGroups> groups;

  POISSON_HD void operator()(const Node& n) const { groups.at(n, nodes[n].at) = nodes[n].groups; }
};

/// Over the distinct nodes.
struct FlagGroups {
  static constexpr bool is_scalar = true;
  View<const NodeGroups> groups;
  View<Flags> flags;

  POISSON_HD void operator()(const Node& n) const {
    Flags& own = flags.at(n, n.at());
    const int count = groups[n].count;
    if ((own & flag::covered) == 0 && count != 1) own |= count == 0 ? flag::left_out : flag::split;
  }
};

using GroupKernel = std::variant<FindGroups, FillGroups, LayListedNodes, FlagGroups>;

}  // namespace poisson3d
