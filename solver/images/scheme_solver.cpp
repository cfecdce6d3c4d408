#include "solver/images/scheme_solver.hpp"

#include "solver/core/errors.hpp"
#include "solver/images/windings.hpp"
#include "solver/methods/energy_test.hpp"
#include "solver/model/text.hpp"
#include "solver/system/system.hpp"

namespace poisson3d {
namespace {

/// The corners on a driven face are no unknowns.
Box corners_of(const VoxelGrid& grid) {
  Box corners = grid.phases.box();
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.ends[axis] == VoxelGrid::driven) ++corners.lo[axis];
    if (grid.ends[axis] == VoxelGrid::insulating) ++corners.hi[axis];
  }
  return corners;
}

double free_bytes(Backend& backend) {
  return static_cast<double>(backend.available_bytes() + backend.spare_bytes());
}

}  // namespace

double scheme_bytes(double voxels, double unknowns, double vertices, int axes) {
  const double unstored_level = vertices < unknowns ? 5 * sizeof(double) + sizeof(int) : 0;
  return voxels * (sizeof(int) + 3) + unknowns * (unstored_level + sizeof(double) * axes) +
         vertices * SparseCg::bytes_for_a_vertex;
}

void require_room_for_image(Backend& backend, double bytes, const std::string& place) {
  if (bytes <= free_bytes(backend)) return;
  throw InputError(place,
                   "this image needs " + bytes_text(bytes) +
                       (backend.is_gpu() ? " of GPU memory" : " of memory") + ", and " +
                       bytes_text(free_bytes(backend)) + " is free",
                   "take a part of it with --crop, or --subdivide less");
}

template <class Scheme>
SchemeSolver<Scheme>::SchemeSolver(Backend& backend, const VoxelGrid& grid,
                                   const std::vector<int>& axes, const ImageSettings& settings,
                                   const std::string& place)
    : backend_(&backend),
      sites_(Domain::over(Layout::dense(std::is_same_v<Scheme, NodeScheme> ? corners_of(grid)
                                                                           : grid.phases.box()))),
      firsts_(backend, sites_.layout, Contents::unset) {
  scheme_.grid = grid;
  scheme_.firsts = firsts_.view();
  if constexpr (std::is_same_v<Scheme, NodeScheme>) {
    octants_ = Field<Octants>(backend, sites_.layout, Contents::unset);
    backend.run(sites_, FindOctants{grid, octants_.view()});
    scheme_.octants = octants_.view();
  }
  const Index vertices = number_sites(backend, sites_, scheme_, 1);
  const auto unknowns = static_cast<double>(vertices);
  const auto bytes_with = [&](Index stored) {
    return scheme_bytes(0, unknowns, static_cast<double>(stored), static_cast<int>(axes.size()));
  };
  const bool fits = bytes_with(vertices) <= free_bytes(backend) &&
                    side_count * unknowns < std::numeric_limits<int>::max();
  // The seams of a periodic image are found on its whole graph.
  if (settings.is_periodic || (fits && !settings.saves_memory)) {
    require_room_for_image(backend, bytes_with(vertices), place);
    graph_ = graph_of_sites(backend, sites_, scheme_, vertices);
  } else {
    require_room_for_image(backend, bytes_with(vertices / 8), place);
    unstored_.emplace(backend, scheme_, sites_, vertices);
    require_room_for_image(backend, bytes_with(unstored_->aggregates()), place);
    graph_ = unstored_->graph();
  }
  start(axes);
}

// A piece that does not conduct along an axis starts at its answer, and so keeps it.
template <class Scheme>
void SchemeSolver<Scheme>::start(const std::vector<int>& axes) {
  const Domain all = graph_.matrix.domain();
  const bool is_periodic = scheme_.grid.ends[axes.front()] == VoxelGrid::periodic;
  const Pieces pieces(*backend_, graph_, is_periodic ? Pieces::Seams::part : Pieces::Seams::join);
  const std::vector<Seam> seams = is_periodic ? pieces.seams(graph_) : std::vector<Seam>();
  for (const int axis : axes) {
    Field<float> levels(*backend_, all.layout);
    if (scheme_.grid.ends[axis] == VoxelGrid::driven) {
      const Field<std::uint8_t> lower = pieces.grounded_on(graph_, side_bit(lower_side(axis)));
      const Field<std::uint8_t> upper = pieces.grounded_on(graph_, side_bit(upper_side(axis)));
      backend_->run(all, LevelPieces{lower.view(), upper.view(), levels.view()});
    } else {
      std::vector<PointTerm> terms;
      for (const auto& [root, level] : levels_across_seams(seams, axis))
        terms.push_back({{root, 0, 0}, level});
      add_terms(*backend_, terms, levels.view());
    }
    start_along(axis, pieces, levels);
  }
  if (seams.empty()) {
    pieces.pin(graph_);
  } else {
    Pieces(*backend_, graph_).pin(graph_);
  }
}

template <class Scheme>
void SchemeSolver<Scheme>::start_along(int axis, const Pieces& pieces, const Field<float>& levels) {
  Field<double>& u = potentials_.at(axis) =
      Field<double>(*backend_, unstored_ ? unstored_->layout() : levels.layout());
  const View<const int> parents = unstored_ ? unstored_->parents() : View<const int>();
  connected_.at(axis) =
      backend_
          ->run(sites_, StartPotential<Scheme>{scheme_, axis, parents, pieces.roots().view(),
                                               levels.view(), u.view()})
          .total();
}

// The graph's conductances are floats, so each round starts from the scheme's own residual, and the
// scheme has the last word on the power. One round is enough unless the contrast is extreme.
template <class Scheme>
typename SchemeSolver<Scheme>::Found SchemeSolver<Scheme>::solve(int axis,
                                                                 const ImageSettings& settings,
                                                                 Monitor& monitor) {
  if (connected_.at(axis) == 0) return {};
  if (!cg_) {
    graph_.finish(*backend_);
    cg_.emplace(*backend_, std::move(graph_), unstored_ ? &*unstored_ : nullptr);
  }
  const auto measure = [&] {
    return backend_
        ->run(sites_, Dissipate<Scheme>{scheme_, potential(axis), potential(axis), cg_->r().view()})
        .total();
  };
  Field<double>& u = potentials_.at(axis);
  Found found{Status::converged, measure()};
  for (Check check;;) {
    EnergyTest test(found.power);
    const double rounding = 1e-14 * found.power;
    cg_->restart(u);
    for (int steps = 0;
         steps < 2 || test.error() > larger(settings.tolerance * test.energy(), rounding);
         ++steps) {
      if (check.iteration == settings.max_iterations) found.status = Status::max_iterations;
      const auto step = found.status == Status::converged ? cg_->step(u) : std::nullopt;
      if (!step) break;
      test.note(step->energy_gain);
      check = {check.iteration + 1, step->change, test.error() / test.energy()};
      monitor.paused({check});
    }
    found.power = measure();
    found.error = test.error() < infinity && found.status == Status::converged ? test.error() : 0;
    const double doubt = larger(found.error, std::fabs(found.power - test.energy()) / 2);
    if (found.status != Status::converged || doubt <= settings.tolerance * found.power)
      return found;
  }
}

template <class Scheme>
double SchemeSolver<Scheme>::mutual_power(int first, int second) const {
  return backend_->run(sites_, Dissipate<Scheme>{scheme_, potential(first), potential(second), {}})
      .total();
}

template class SchemeSolver<CellScheme>;
template class SchemeSolver<NodeScheme>;

}  // namespace poisson3d
