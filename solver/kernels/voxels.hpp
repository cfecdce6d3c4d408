#pragma once

// The two schemes that bound the conductivity of a voxel image, and the passes over their sites.
// The potential falls by 1 along the driven axis: between two faces, or from one period to the
// next.

#include "solver/kernels/octants.hpp"
#include "solver/kernels/sites.hpp"

namespace poisson3d {

struct VoxelGrid {
  enum Ends : std::uint8_t { insulating, periodic, driven };

  View<const std::uint8_t> phases;
  View<const double> values;  ///< The conductivity of each phase.
  Vec3 shape{};               ///< For each axis, a voxel's area over its length.
  std::array<Ends, 3> ends{};

  POISSON_HD int count(int axis) const { return phases.box().hi[axis]; }
  /// Moves an index that is one beyond the voxels onto them, if the axis is periodic.
  POISSON_HD int wrapped(int axis, int index) const {
    if (ends[axis] != periodic) return index;
    return index < 0 ? count(axis) - 1 : index == count(axis) ? 0 : index;
  }
  /// 0 outside the image.
  POISSON_HD double at(const Node& n, Int3 cell) const {
    POISSON_UNROLL
    for (int axis = 0; axis < 3; ++axis) cell[axis] = wrapped(axis, cell[axis]);
    return phases.box().contains(cell) ? values.item(n, phases.at(n, cell)) : 0;
  }

  /// The link from a site among `sites` towards a side, but for its vertex and conductance. Sets
  /// `at` to the site at its far end, and returns whether that is one of them.
  POISSON_HD bool follow(const Box& sites, Int3& at, SiteLink& link) const {
    const int axis = axis_of(link.side);
    at[axis] += is_upper(link.side) ? 1 : -1;
    if (sites.spans(axis, at[axis])) return true;
    link.drive = !is_upper(link.side) ? 1 : ends[axis] == periodic ? -1 : 0;
    at[axis] = wrapped(axis, at[axis]);
    return ends[axis] == periodic;
  }
};

/// An unknown at the centre of each voxel, and harmonic means on the faces.
struct CellScheme {
  static constexpr double first_site = 0.5;  ///< In voxels.
  static constexpr int most_edges = side_count;

  VoxelGrid grid;
  View<int> firsts;

  POISSON_HD int groups_at(const Node& n, Int3 at) const { return grid.at(n, at) > 0 ? 1 : 0; }
  POISSON_HD int groups(const Node& n) const { return groups_at(n, n.at()); }
  static POISSON_HD double leak(const Node& /*n*/, int /*group*/) { return 0; }

  template <class Visit>
  POISSON_HD void for_each_link(const Node& n, int group, Visit&& visit) const {
    for_each_link_at(n, n.at(), group, visit);
  }

  template <class Visit>
  POISSON_HD void for_each_link_at(const Node& n, Int3 at, int /*group*/, Visit&& visit) const {
    const double own = grid.at(n, at);
    POISSON_UNROLL
    for (int side = 0; side < side_count; ++side) {
      SiteLink link{side, no_vertex, 2 * own * grid.shape[axis_of(side)]};
      Int3 next = at;
      if (grid.follow(firsts.box(), next, link)) {
        const double other = grid.values.item(n, grid.phases.at(n, next));
        if (other == 0) continue;
        link.to = firsts.at(n, next);
        link.conductance = 2 * (own * other) / (own + other) * grid.shape[axis_of(side)];
      } else if (grid.ends[axis_of(side)] == VoxelGrid::insulating) {
        continue;
      }
      visit(link);
    }
  }
};

/// An unknown for each group of voxels at each corner. A voxel gives a quarter of its conductance
/// to each of its edges.
struct NodeScheme {
  static constexpr double first_site = 0;
  static constexpr int most_edges = 2 * side_count;

  VoxelGrid grid;
  View<int> firsts;
  View<const Octants> octants;  ///< The voxels around each site that conduct.

  POISSON_HD int groups_at(const Node& n, Int3 at) const {
    return octants.at(n, at).count_groups();
  }
  POISSON_HD int groups(const Node& n) const { return octants[n].count_groups(); }
  static POISSON_HD double leak(const Node& /*n*/, int /*group*/) { return 0; }

  template <class Visit>
  POISSON_HD void for_each_link(const Node& n, int group, Visit&& visit) const {
    for_each_link_at(n, n.at(), group, visit);
  }

  template <class Visit>
  POISSON_HD void for_each_link_at(const Node& n, Int3 at, int group, Visit&& visit) const {
    const Octants own = octants.at(n, at).group(group);
    std::array<double, 8> values;
    POISSON_UNROLL
    for (int octant = 0; octant < 8; ++octant)
      values[octant] = own.has(octant) ? grid.at(n, Octants::cell_of(at, octant)) : 0;
    POISSON_UNROLL
    for (int side = 0; side < side_count; ++side) {
      const int axis = axis_of(side);
      double all = 0;
      POISSON_UNROLL
      for (int octant = 0; octant < 8; ++octant)
        all += Octants::lies_on(octant, side) ? values[octant] : 0;
      if (all == 0) continue;
      SiteLink link{side, no_vertex, all * grid.shape[axis] / 4};
      Int3 next = at;
      const bool is_site = grid.follow(firsts.box(), next, link);
      if (is_site) link.to = firsts.at(n, next);
      if (!is_site || octants.at(n, next).is_one_group()) {
        visit(link);
      } else {
        visit_quarters(n, at, own, octants.at(n, next), link, visit);
      }
    }
  }

 private:
  template <class Visit>
  POISSON_HD void visit_quarters(const Node& n, Int3 at, Octants own, Octants other, SiteLink link,
                                 Visit&& visit) const {
    const int axis = axis_of(link.side);
    const int first = link.to;
    for (int octant = 0; octant < 8; ++octant) {
      if (!own.has(octant) || !Octants::lies_on(octant, link.side)) continue;
      link.to = first + other.group_of(Octants::across(octant, axis));
      link.conductance = grid.at(n, Octants::cell_of(at, octant)) * grid.shape[axis] / 4;
      visit(link);
    }
  }
};

/// Over the fine voxels: gives each the phase of the one that it lies in. The image may repeat.
struct Subdivide {
  static constexpr bool is_scalar = true;
  View<const std::uint8_t> coarse;
  Int3 parts;
  View<std::uint8_t> fine;

  POISSON_HD void operator()(const Node& n) const {
    const auto along = [&](int axis) { return n.at()[axis] / parts[axis] % coarse.box().hi[axis]; };
    fine[n] = coarse.at(n, {along(0), along(1), along(2)});
  }
};

/// Over the corners.
struct FindOctants {
  static constexpr bool is_scalar = true;
  VoxelGrid grid;
  View<Octants> octants;

  POISSON_HD void operator()(const Node& n) const {
    unsigned bits = 0;
    POISSON_UNROLL
    for (int octant = 0; octant < 8; ++octant)
      bits |= grid.at(n, Octants::cell_of(n.at(), octant)) > 0 ? 1U << octant : 0U;
    octants[n] = {static_cast<std::uint8_t>(bits)};
  }
};

/// Over the vertices: gives the root of each piece the one potential that it has, or NaN if it
/// joins both faces.
struct LevelPieces {
  static constexpr bool is_scalar = true;
  View<const std::uint8_t> on_lower_face, on_upper_face;
  View<float> levels;

  POISSON_HD void operator()(const Node& n) const {
    const bool spans = on_lower_face[n] != 0 && on_upper_face[n] != 0;
    levels[n] =
        spans ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(on_lower_face[n]);
  }
};

/// A piece with no level starts with an even fall. Yields the count of those pieces' vertices.
template <class Scheme>
struct StartPotential {
  static constexpr bool is_scalar = true;
  Scheme scheme;
  int axis;
  View<const int> parents;  ///< Optional. The pieces are then those of these aggregates.
  View<const int> roots;
  View<const float> levels;
  View<double> u;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    const double fallen = 1 - (n.at()[axis] + Scheme::first_site) / scheme.grid.count(axis);
    double spanning = 0;
    for (int v = scheme.firsts[n], end = v + scheme.groups(n); v < end; ++v) {
      const float level = levels.item(n, roots.item(n, parents ? parents.item(n, v) : v));
      u.item(n, v) = std::isnan(level) ? fallen : level;
      spanning += std::isnan(level) ? 1 : 0;
    }
    return {{spanning}, {}};
  }
};

/// The potential that a fall along one axis gives.
struct Driven {
  int axis = 0;
  View<const double> u;

  POISSON_HD double drop(const Node& n, int from, const SiteLink& link) const {
    return u.item(n, from) - u.item(n, link.to) - (axis_of(link.side) == axis ? link.drive : 0);
  }
};

/// Yields the sum over all links of the conductance times the drops of two potentials. `r` is
/// optional, and takes the first one's residual.
template <class Scheme>
struct Dissipate {
  static constexpr bool is_scalar = true;
  Scheme scheme;
  Driven first, second;
  View<double> r;

  POISSON_HD Tally<1, 0> operator()(const Node& n) const {
    double power = 0;
    for (int group = 0, end = scheme.groups(n); group < end; ++group) {
      const int self = scheme.firsts[n] + group;
      double outflow = 0;
      scheme.for_each_link(n, group, [&](const SiteLink& link) {
        const double flow = link.conductance * first.drop(n, self, link);
        outflow += flow;
        power += halved_if(link.to != no_vertex) * flow * second.drop(n, self, link);
      });
      if (r) r.item(n, self) = -outflow;
    }
    return {{power}, {}};
  }
};

/// Over some voxels: the potential, or NaN where there is none, and the mean of the flows through
/// each pair of faces.
struct SampleVoxels {
  static constexpr bool is_scalar = true;
  CellScheme scheme;
  Driven potential;
  Vec3 flux_for_flow;
  View<double> potentials;
  View<double> fluxes;  ///< With three elements along x for each voxel.

  POISSON_HD void operator()(const Node& n) const {
    Vec3 flows{};
    const bool conducts = scheme.groups(n) > 0;
    const int self = scheme.firsts.at(n, n.at());
    if (conducts) {
      scheme.for_each_link(n, 0, [&](const SiteLink& link) {
        flows[axis_of(link.side)] +=
            (is_upper(link.side) ? 0.5 : -0.5) * link.conductance * potential.drop(n, self, link);
      });
    }
    potentials[n] = conducts ? potential.u.item(n, self) : not_a_number;
    for (int axis = 0; axis < 3; ++axis)
      fluxes.at(n, {3 * n.at()[0] + axis, n.at()[1], n.at()[2]}) =
          flux_for_flow[axis] * flows[axis];
  }
};

/// Over the vertices: adds a multiple of the value of each one's aggregate.
struct AddBlocks {
  static constexpr bool is_scalar = true;
  View<const int> parents;
  double factor;
  View<const double> coarse;
  View<double> fine;

  POISSON_HD void operator()(const Node& n) const {
    fine[n] += factor * coarse.item(n, parents[n]);
  }
};

using VoxelKernel =
    std::variant<AddBlocks, Subdivide, FindOctants, LevelPieces, SampleVoxels,
                 CountGroups<CellScheme>, CountGroups<NodeScheme>, CountSiteEdges<CellScheme>,
                 CountSiteEdges<NodeScheme>, WriteSiteRows<CellScheme>, WriteSiteRows<NodeScheme>,
                 StartPotential<CellScheme>, StartPotential<NodeScheme>, Dissipate<CellScheme>,
                 Dissipate<NodeScheme>>;

}  // namespace poisson3d
