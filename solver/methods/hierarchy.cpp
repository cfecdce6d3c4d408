#include "solver/methods/hierarchy.hpp"

#include <algorithm>

namespace poisson3d {
namespace {

constexpr Index most_inverted_nodes = 64;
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
  level.xy = Field<std::uint32_t>(backend, level.domain.layout, Contents::unset);
  level.z_ground = Field<std::uint32_t>(backend, level.domain.layout, Contents::unset);
  backend.run(level.domain, Pack<Cells>{cells, level.xy.view(), level.z_ground.view()});
  level.shared_rows = share_rows(backend, level.domain, level.domain.box, level.xy, level.z_ground);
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
  const Box& unknowns = system.domain.box;
  Hierarchy hierarchy;
  hierarchy.coarsest = Domain::over(system.layout(), unknowns);
  std::array<Aggregates, 3> aggregates{
      {{unknowns.extent(0)}, {unknowns.extent(1)}, {unknowns.extent(2)}}};
  Field<Cell> cells;
  for (const Pairing& pairing : plan_levels(unknowns, system.spacing)) {
    Level& level = hierarchy.levels.emplace_back(Level{hierarchy.coarsest, pairing, {}, {}, {}});
    hierarchy.coarsest = Domain::over(Layout::padded(pairing.coarse()));
    Field<Cell> coarse(backend, hierarchy.coarsest.layout, Contents::unset);
    const auto coarsen = [&]<class Cells>(const Cells& fine) {
      if constexpr (!std::is_same_v<Cells, SystemCells<UniformOperator>>)
        pack(backend, fine, level);
      backend.run(hierarchy.coarsest, Coarsen<Cells>{fine, pairing, aggregates, coarse.view()});
    };
    if (hierarchy.levels.size() > 1) {
      coarsen(StoredCells{cells.view()});
    } else {
      system.with_operator([&]<class Operator>(const Operator& op) {
        coarsen(SystemCells<Operator>{op, unknowns});
      });
    }
    cells = std::move(coarse);
    for (int axis = 0; axis < 3; ++axis) aggregates[axis].width <<= pairing.shift[axis];
  }
  const std::vector<double> inverse = DenseNetwork(hierarchy.coarsest.box, cells.read()).inverse();
  hierarchy.inverse = Field<double>(backend, inverse);
  return hierarchy;
}

template Hierarchy Hierarchy::of(const System<float>&);
template Hierarchy Hierarchy::of(const System<double>&);

}  // namespace poisson3d
