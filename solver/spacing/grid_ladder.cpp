#include "solver/spacing/grid_ladder.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "solver/spacing/shape_demands.hpp"
#include "solver/spacing/value_demands.hpp"

namespace poisson3d {
namespace {

/// Of a base grid. Its fourth grid has 216 times as many in three dimensions.
constexpr double most_base_cells = 2e5;
/// The least and the largest spacing of a base grid, as parts of its longest axis.
constexpr double least_base_spacing = 1e-6, largest_base_spacing = 0.25;
/// Expressions are sampled on about so many nodes, and again where that has shown more detail.
constexpr double nodes_in_a_lattice = 2e5;
constexpr int most_samplings = 3;
constexpr int most_regradings = 3;
/// A new grading must promise the same error in this part of the nodes.
constexpr double worthwhile_part = 0.5;
/// An even grid is faster for each node than a graded one, and finer in most places. So it may have
/// this many times the nodes, and steps of this many times the least that is asked for.
constexpr double gain_of_even_grids = 5, slack_of_even_steps = 1.25;

double cells_in(const Grid& grid) {
  const Int3 counts = grid.cell_counts();
  return 1.0 * counts[0] * counts[1] * counts[2];
}

double dimensions_of(const Grid& grid) {
  return 3 - static_cast<double>(std::ranges::count_if(grid.axes, &Axis::is_flat));
}

/// Its count of parts is odd, so that its nodes do not all lie in the zeros of a simple wave.
Grid lattice_over(const Grid& base) {
  const double parts = std::pow(nodes_in_a_lattice / cells_in(base), 1 / dimensions_of(base));
  return base.refined(static_cast<int>(std::clamp(parts, 1.0, 255.0)) | 1);
}

/// A far larger grid, which is one that was given, sees more than a lattice would.
bool can_sample(const Problem& problem, const Grid& base) {
  return has_expressions(problem) && cells_in(base) <= 20 * nodes_in_a_lattice;
}

}  // namespace

int parts_to_resolve_expressions(const Problem& problem, const Grid& grid) {
  if (cells_in(grid) > nodes_in_a_lattice || !can_sample(problem, grid)) return 1;
  Demands demands;
  add_expression_demands(problem, lattice_over(grid), demands);
  double parts = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    for (const auto& [range, spacing] : demands[axis].zones) {
      // What is wider shows on any grid, and so in the bars.
      if (spacing < along.length() / 33)
        parts = larger(parts, along.step_at(range.lo) / spacing / 2);
    }
  }
  return static_cast<int>(std::ceil(smaller(parts, 255.0)));
}

GridLadder::GridLadder(const Problem& problem, const Wishes& wishes)
    : base_(problem.structure.grid), is_open_(wishes.is_open) {
  // Coarser cells would average an image's media away, on several grids alike.
  if (const auto* image = std::get_if<Dataset>(&problem.structure.permittivity)) {
    for (int axis = 0; axis < 3; ++axis) {
      const Axis& voxels = image->grid[axis];
      if (std::exchange(is_open_[axis], false))
        base_.axes[axis] = base_[axis].is_radius() ? voxels.as_radius() : voxels;
    }
  }
  if (std::ranges::count(is_open_, true) == 0) {
    least_parts_ = parts_to_resolve_expressions(problem, base_);
    return;
  }
  for (int axis = 0; axis < 3; ++axis) is_periodic_[axis] = problem.structure.is_periodic(axis);
  add_shape_demands(problem, wishes.probes, wishes.accuracy, demands_);
  add_dataset_demands(problem, demands_);
  base_ = lay_out(demands_);
  for (int round = 0; round < most_samplings && can_sample(problem, base_); ++round) {
    add_expression_demands(problem, lattice_over(base_), demands_);
    const Grid before = std::exchange(base_, lay_out(demands_));
    if (before.nodes() == base_.nodes()) break;
  }
  if (wishes.must_be_even) {
    base_ = lay_out(demands_, 1.0 / 16, true);
  } else if (problem.structure.sides_of(Wall::Kind::free_space) == 0 && !base_.is_axial()) {
    choose_even_if_cheaper();
  }

  // A given axis is that of the first grid, so beside one the others start with their halves.
  if (std::ranges::count(is_open_, true) == static_cast<int>(dimensions_of(base_))) {
    first_parts_ = 2;
    regradings_left_ = wishes.must_be_even ? 0 : most_regradings;
    return;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (is_open_[axis]) base_.axes[axis] = base_[axis].refined();
  }
  least_parts_ = parts_to_resolve_expressions(problem, base_);
}

void GridLadder::choose_even_if_cheaper() {
  const Grid even = lay_out(demands_, least_base_spacing, true);
  for (int axis = 0; axis < 3; ++axis) {
    for (const double plane : demands_[axis].planes) {
      if (even[axis].locate(plane).fraction != 0) return;
    }
  }
  if (cells_in(even) <= gain_of_even_grids * cells_in(base_)) base_ = even;
}

Grid GridLadder::lay_out(const Demands& demands) const {
  for (double least = least_base_spacing;; least *= 1.3) {
    Grid grid = lay_out(demands, least, false);
    if (cells_in(grid) <= most_base_cells || least > largest_base_spacing) return grid;
  }
}

Grid GridLadder::lay_out(const Demands& demands, double least_part, bool is_even) const {
  double longest = 0;
  for (const Axis& along : base_.axes)
    longest = along.is_flat() ? longest : larger(longest, along.length());
  Grid grid = base_;
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_open_[axis]) continue;
    const Axis& outline = base_[axis];
    // The finest grids' steps must stay above 1e-9 of the coordinates.
    const double farthest = larger(std::fabs(outline.start()), std::fabs(outline.end()));
    const double largest = smaller(largest_base_spacing * longest, outline.length() / 2);
    const double least = smaller(larger(least_part * outline.length(), 1e-7 * farthest), largest);
    const SpacingProfile profile(outline, is_periodic_[axis], demands[axis].zones, least, largest);
    const double cells =
        std::round(outline.length() / smaller(slack_of_even_steps * profile.least(), largest));
    const Axis placed =
        is_even ? Axis::even(static_cast<int>(cells) + 1, outline.length() / cells, outline.start())
                : profile.axis(demands[axis].planes);
    grid.axes[axis] = outline.is_radius() ? placed.as_radius() : placed;
  }
  return grid;
}

Grid GridLadder::grid(int parts) const { return base_.refined(parts); }

Problem GridLadder::on_grid(Problem problem, int parts) const {
  problem.structure.grid = grid(parts);
  problem.sources =
      with_means_on_jumps(std::move(problem.sources), demands_, problem.structure.grid);
  return problem;
}

int GridLadder::parts_after(int parts) {
  return parts + larger(static_cast<int>(std::bit_floor(static_cast<unsigned>(parts))) / 2, 1);
}

// A step that is split f times makes 1 / f^2 of its error. For a given count of nodes the sum is
// least where each axis makes the same error, and each step of an axis too.
bool GridLadder::regrade(const StepErrors& errors) {
  if (regradings_left_-- <= 0) return false;
  const double dimensions = dimensions_of(base_);
  double before = 0;
  for (const std::vector<double>& steps : errors) before += std::reduce(steps.begin(), steps.end());
  Demands demands = demands_;
  double after = 0;
  for (int axis = 0; axis < 3 && before > 0; ++axis) {
    const Axis& along = base_[axis];
    const double fair_share = before / dimensions / along.cells();
    for (int step = 0; step < along.cells(); ++step) {
      // The factors are rounded, so that the solver's noise does not move the nodes.
      const double error = errors[axis][step];
      const double factor = std::clamp(std::round(2 * std::cbrt(error / fair_share)) / 2, 1.0, 3.0);
      after += error / (factor * factor);
      // An even grid is finer than its demands, and must stay so.
      if (factor > 1 || along.is_even())
        demands[axis].zones.push_back(
            {{along.coordinate(step), along.coordinate(step + 1)}, along.step(step) / factor});
    }
  }
  const Grid better = lay_out(demands);
  const double growth = cells_in(better) / cells_in(base_);
  if (!(growth > 1 && growth * std::pow(after / before, dimensions / 2) <= worthwhile_part)) {
    regradings_left_ = 0;
    return false;
  }
  base_ = better;
  demands_ = std::move(demands);
  return true;
}

}  // namespace poisson3d
