#include "solver/methods/hierarchy.hpp"

#include <algorithm>

#include "solver/methods/dense_network.hpp"

namespace poisson3d {
namespace {

constexpr Index most_inverted_nodes = 64;
/// A level this small costs each process less to solve whole than to exchange ghosts for.
constexpr Index most_gathered_nodes = 5000;
/// Only the axes whose spacing is within this factor of the smallest are coarsened: a point
/// smoother leaves the error rough along the others.
constexpr double spacing_ratio = 1.42;

/// The inverse of a level whose every axis wraps round.
std::vector<double> inverse_of(const Box& box, const std::vector<Cell>& cells) {
  DenseNetwork network(cells.size());
  const Lattice ring{box.extents(), {true, true, true}};
  for (Index i = 0; i < box.size(); ++i) {
    network.add_ground(i, cells[i].leak);
    for (int axis = 0; axis < 3; ++axis) {
      network.add_ground(i, cells[i].ground[axis]);
      network.add_link(i, box.linear_index(ring.neighbour(box.node(i), upper_side(axis))),
                       cells[i].link[axis]);
    }
  }
  return std::move(network).inverse();
}

template <class Cells>
void pack(Backend& backend, const Cells& cells, Hierarchy::Level& level,
          Contents contents = Contents::unset) {
  if (level.slabs.is_split()) contents = Contents::zeros;
  level.xy = Field<std::uint32_t>(backend, level.domain.layout, contents);
  level.z_ground = Field<std::uint32_t>(backend, level.domain.layout, contents);
  backend.run(level.domain, Pack<Cells>{cells, level.pairing.fine.extents(), level.xy.view(),
                                        level.z_ground.view()});
  level.slabs.exchange(level.z_ground.view(), 1);
  level.shared_rows = share_rows(backend, level.domain, level.domain.box, level.xy, level.z_ground);
}

/// The level below `fine`. It stays split while it is large, and its own pairs along z, by
/// `next_shift`, straddle no cut.
Hierarchy::Level level_below(Backend& backend, const Hierarchy::Level& fine,
                             std::optional<int> next_shift) {
  const Box box = fine.pairing.coarse();
  std::vector<int> cuts{0};
  for (std::size_t i = 1; i + 1 < fine.slabs.cuts().size(); ++i)
    cuts.push_back(fine.pairing.parent(2, fine.slabs.cuts()[i]));
  const bool stays_split =
      next_shift && box.size() > most_gathered_nodes &&
      std::ranges::all_of(cuts, [&](int cut) { return cut % (1 << *next_shift) == 0; });
  cuts.push_back(box.hi[2]);
  const Slabs whole(backend, {0, box.hi[2]}, false, 0);
  const Slabs slabs = stays_split ? Slabs(backend, cuts, fine.slabs.is_periodic(), 1) : whole;
  return {slabs, stays_split ? whole : Slabs(backend, cuts, false, 0),
          slabs.domain(slabs.layout(box), box)};
}

}  // namespace

std::vector<Pairing> plan_levels(const Box& unknowns, const Vec3& cell_shape) {
  std::vector<Pairing> pairings;
  Box box = unknowns;
  for (Vec3 width = cell_shape; pairings.empty() || box.size() > most_inverted_nodes;) {
    double least = infinity;
    for (int axis = 0; axis < 3; ++axis) {
      if (box.extent(axis) > 1) least = std::min(least, width[axis]);
    }
    Pairing& pairing = pairings.emplace_back(Pairing{box});
    for (int axis = 0; axis < 3; ++axis) {
      if (box.extent(axis) < 2 || width[axis] >= spacing_ratio * least) continue;
      pairing.shift[axis] = 1;
      width[axis] *= 2;
    }
    box = pairing.coarse();
  }
  return pairings;
}

template <class Real>
Hierarchy Hierarchy::of(const System<Real>& system, bool packs_finest) {
  Backend& backend = *system.backend;
  const Box& unknowns = system.free_box;
  const std::vector<Pairing> pairings = plan_levels(unknowns, system.cell_shape);
  Hierarchy hierarchy;
  std::vector<Level>& levels = hierarchy.levels;
  levels.push_back(Level::finest_of(system, packs_finest));
  std::array<Aggregates, 3> aggregates{
      {{unknowns.extent(0)}, {unknowns.extent(1)}, {unknowns.extent(2)}}};
  Field<Cell> cells;
  for (std::size_t depth = 0; depth < pairings.size(); ++depth) {
    const Pairing& pairing = pairings[depth];
    levels[depth].pairing = pairing;
    Level next = level_below(
        backend, levels[depth],
        depth + 1 < pairings.size() ? std::optional(pairings[depth + 1].shift[2]) : std::nullopt);
    Field<Cell> coarse(backend, next.domain.layout, Contents::unset);
    const auto coarsen = [&]<class Cells>(const Cells& fine, const Box& parents) {
      backend.run(Domain::over(next.domain.layout, next.made().box.intersection(parents)),
                  Coarsen<Cells>{fine, pairing, aggregates, coarse.view()});
    };
    if (depth > 0) {
      pack(backend, StoredCells{cells.view()}, levels[depth]);
      coarsen(StoredCells{cells.view()}, pairing.coarse());
    } else {
      // The uniform medium's cells cost a fraction of the network's.
      if (!system.network || system.irregular_nodes)
        coarsen(SystemCells<UniformOperator>{system.uniform, unknowns}, pairing.coarse());
      if (system.network) {
        coarsen(SystemCells<NetworkOperator<Real>>{system.network_operator(), unknowns},
                pairing.rows_of_parents(system.irregular_nodes.value_or(unknowns)));
      }
    }
    next.makers.exchange(coarse.view());
    cells = std::move(coarse);
    for (int axis = 0; axis < 3; ++axis) aggregates[axis].width <<= pairing.shift[axis];
    levels.push_back(std::move(next));
  }
  hierarchy.inverse = Field<double>(backend, inverse_of(levels.back().domain.box, cells.read()));
  return hierarchy;
}

template <class Real>
Hierarchy::Level Hierarchy::Level::finest_of(const System<Real>& system, bool is_packed) {
  const Domain domain = system.slabs.domain(system.layout(), system.free_box);
  if (system.network && is_packed) return packed_on(system, domain, Contents::unset);
  return {system.slabs, {}, domain, {system.free_box}};
}

template <class Real>
Hierarchy::Level Hierarchy::Level::packed_on(const System<Real>& system, const Domain& domain,
                                             Contents contents) {
  Level level{system.slabs, {}, domain, {system.free_box}};
  pack(*system.backend,
       SystemCells<NetworkOperator<Real>>{system.network_operator(), system.free_box}, level,
       contents);
  return level;
}

template Hierarchy::Level Hierarchy::Level::finest_of(const System<float>&, bool);
template Hierarchy::Level Hierarchy::Level::finest_of(const System<double>&, bool);
template Hierarchy::Level Hierarchy::Level::packed_on(const System<float>&, const Domain&,
                                                      Contents);
template Hierarchy::Level Hierarchy::Level::packed_on(const System<double>&, const Domain&,
                                                      Contents);
template Hierarchy Hierarchy::of(const System<float>&, bool);
template Hierarchy Hierarchy::of(const System<double>&, bool);

}  // namespace poisson3d
