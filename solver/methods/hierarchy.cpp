#include "solver/methods/hierarchy.hpp"

#include <algorithm>

namespace poisson3d {
namespace {

constexpr Index most_inverted_nodes = 64;
/// A level this small costs each process less to solve whole than to exchange ghosts for.
constexpr Index most_gathered_nodes = 5000;
/// Only the axes whose spacing is within this factor of the smallest are coarsened: a point
/// smoother leaves the error rough along the others.
constexpr double spacing_ratio = 1.42;

/// A small network as a dense matrix, factored by adding conductances and never subtracting them,
/// so that no contrast loses digits. A pivot of 0 grounds a node that nothing else holds.
class DenseNetwork {
 public:
  DenseNetwork(const Box& box, const std::vector<Cell>& cells)
      : count_(cells.size()), link_(count_ * count_), pivot_(count_) {
    const Lattice ring{box.extents(), {true, true, true}};
    for (std::size_t i = 0; i < count_; ++i) {
      pivot_[i] = cells[i].leak;
      for (int axis = 0; axis < 3; ++axis) {
        const auto j = static_cast<std::size_t>(
            box.rank(ring.neighbour(box.node(static_cast<Index>(i)), upper_side(axis))));
        pivot_[i] += cells[i].ground[axis];
        if (i != j) link(std::min(i, j), std::max(i, j)) += cells[i].link[axis];
      }
    }
    for (std::size_t k = 0; k < count_; ++k) eliminate(k);
  }

  std::vector<double> inverse() {
    std::vector<double> all(count_ * count_);
    for (std::size_t column = 0; column < count_; ++column) {
      const std::span<double> x(all.begin() + static_cast<Index>(column * count_), count_);
      x[column] = 1;
      for (std::size_t k = column; k < count_; ++k) {
        for (std::size_t j = k + 1; j < count_; ++j)
          x[j] += over_diagonal(link(k, j), pivot_[k]) * x[k];
      }
      for (std::size_t k = count_; k-- > 0;) {
        for (std::size_t j = k + 1; j < count_; ++j) x[k] += link(k, j) * x[j];
        x[k] = over_diagonal(x[k], pivot_[k]);
      }
    }
    return all;
  }

 private:
  double& link(std::size_t lower, std::size_t higher) { return link_[lower * count_ + higher]; }

  /// Until then, `pivot_[k]` holds the node's ground link.
  void eliminate(std::size_t k) {
    const double ground = pivot_[k];
    for (std::size_t j = k + 1; j < count_; ++j) pivot_[k] += link(k, j);
    for (std::size_t i = k + 1; i < count_; ++i) {
      const double part = over_diagonal(link(k, i), pivot_[k]);
      pivot_[i] += part * ground;
      for (std::size_t j = i + 1; j < count_; ++j) link(i, j) += part * link(k, j);
    }
  }

  std::size_t count_;
  std::vector<double> link_, pivot_;
};

template <class Cells>
void pack(Backend& backend, const Cells& cells, Hierarchy::Level& level) {
  const Contents contents = level.slabs.is_split() ? Contents::zeros : Contents::unset;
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

std::vector<Pairing> plan_levels(const Box& unknowns, const Vec3& spacing) {
  std::vector<Pairing> pairings;
  Box box = unknowns;
  for (Vec3 width = spacing; pairings.empty() || box.size() > most_inverted_nodes;) {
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
Hierarchy Hierarchy::of(const System<Real>& system) {
  Backend& backend = *system.backend;
  const Box& unknowns = system.free_box;
  const std::vector<Pairing> pairings = plan_levels(unknowns, system.spacing);
  Hierarchy hierarchy;
  std::vector<Level>& levels = hierarchy.levels;
  levels.push_back({system.slabs, {}, system.slabs.domain(system.layout(), unknowns)});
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
    const auto coarsen = [&]<class Cells>(const Cells& fine) {
      if constexpr (!std::is_same_v<Cells, SystemCells<UniformOperator>>)
        pack(backend, fine, levels[depth]);
      backend.run(next.made(), Coarsen<Cells>{fine, pairing, aggregates, coarse.view()});
    };
    if (depth > 0) {
      coarsen(StoredCells{cells.view()});
    } else {
      system.with_operator([&]<class Operator>(const Operator& op) {
        coarsen(SystemCells<Operator>{op, unknowns});
      });
    }
    next.makers.exchange(coarse.view());
    cells = std::move(coarse);
    for (int axis = 0; axis < 3; ++axis) aggregates[axis].width <<= pairing.shift[axis];
    levels.push_back(std::move(next));
  }
  hierarchy.inverse =
      Field<double>(backend, DenseNetwork(levels.back().domain.box, cells.read()).inverse());
  return hierarchy;
}

template Hierarchy Hierarchy::of(const System<float>&);
template Hierarchy Hierarchy::of(const System<double>&);

}  // namespace poisson3d
