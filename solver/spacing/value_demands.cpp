#include "solver/spacing/value_demands.hpp"

#include "solver/core/parallel.hpp"
#include "solver/geometry/bounds.hpp"
#include "solver/sampling/jumps.hpp"

namespace poisson3d {
namespace {

/// A base step may be this many times the width of a peak, or of a radian of a wave.
constexpr double widths_in_a_step = 1;
/// A jump that is not flat gets base steps of so many of the lattice's.
constexpr double steps_at_a_curved_jump = 4;
/// A flat one gets base steps of this part of its axis, unless the next jump is nearer.
constexpr double step_at_a_flat_jump = 1.0 / 32;
/// A density's dataset is resampled so that it keeps its charge, and needs no more base steps.
constexpr double most_steps_in_a_dataset = 12;

/// An expression, and where it counts.
struct Varying {
  const Scalar* value;
  Bounds region;
  /// A permittivity's changes count against its own value, and all others' against their largest.
  bool is_permittivity = false;
  std::optional<int> wall{};  ///< The side that it is given on.
};

std::vector<Varying> expressions_of(const Problem& problem) {
  const Structure& structure = problem.structure;
  const Bounds whole = Bounds::of(structure.grid);
  std::vector<Varying> all;
  const auto add = [&](const Scalar* value, const Bounds& region, bool is_permittivity,
                       std::optional<int> wall = {}) {
    if (value != nullptr && value->varies()) all.push_back({value, region, is_permittivity, wall});
  };
  add(std::get_if<Scalar>(&structure.permittivity), whole, true);
  for (const Material& material : structure.materials) {
    if (material.permittivity) add(&*material.permittivity, material.shape->bounds(), true);
  }
  for (const auto& space_charge : problem.sources.space_charges) {
    for (const Density& density : space_charge->densities)
      add(std::get_if<Scalar>(&density.value), density.shape ? density.shape->bounds() : whole,
          false);
  }
  for (int side = 0; side < side_count; ++side) {
    for (const Scalar* value :
         {&problem.sources.walls[side], &structure.walls[side].a, &structure.walls[side].b})
      add(value, whole.face(side), false, side);
  }
  return all;
}

Box nodes_within(const Grid& grid, const Bounds& region) {
  Box box = grid.box();
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    const auto index = [&](double at) {
      return along.index(std::clamp(at, along.start(), along.end()));
    };
    box = box.with(axis, static_cast<int>(std::ceil(index(region.lo[axis]))),
                   static_cast<int>(index(region.hi[axis])) + 1);
  }
  return box;
}

class SampledExpression {
 public:
  SampledExpression(const Varying& varying, const Grid& lattice)
      : value_(varying.value),
        lattice_(&lattice),
        box_(nodes_within(lattice, varying.region)),
        values_(static_cast<std::size_t>(box_.size())) {
    parallel_for_each_node(box_, [&](Int3 at, Index i) {
      const double value = value_->function(lattice.position(at));
      values_[i] = varying.is_permittivity ? std::log(value) : value;
    });
    if (varying.is_permittivity) return;
    double largest = 0;
    for (const double value : values_)
      largest = std::isfinite(value) ? larger(largest, std::fabs(value)) : largest;
    for (double& value : values_) value /= largest;
  }

  /// Each plane of nodes is judged by the line that bends the most there.
  void add_demands(int axis, AxisDemands& demands) const {
    const Axis& along = (*lattice_)[axis];
    for (int node = box_.lo[axis] + 1; node + 1 < box_.hi[axis]; ++node) {
      double sharpest = 0;
      Int3 line{};
      for_each_node(box_.with(axis, node, node + 1), [&](Int3 at) {
        const double own = bend(at, axis);
        if (!(own > sharpest && own < infinity)) return;
        sharpest = own;
        line = at;
      });
      if (sharpest == 0) continue;
      const Interval range{along.coordinate(node - 1), along.coordinate(node + 1)};
      const Vec3 point = lattice_->position(line);
      const std::optional<double> jump = jump_on(point, axis, range);
      if (!jump) {
        demands.add_zone(point[axis], widths_in_a_step / std::sqrt(sharpest));
      } else if (is_flat_jump(point, axis, range, *jump)) {
        demands.jumps.push_back(*jump);
      } else {
        demands.add_zone(*jump, steps_at_a_curved_jump * along.largest_step());
      }
    }
  }

 private:
  /// The magnitude of the second derivative.
  double bend(Int3 at, int axis) const {
    const Axis& along = (*lattice_)[axis];
    const auto value = [&](int offset) {
      Int3 there = at;
      there[axis] += offset;
      return values_[box_.linear_index(there)];
    };
    const double before = along.step(at[axis] - 1);
    const double after = along.step(at[axis]);
    return std::fabs((value(1) - value(0)) / after - (value(0) - value(-1)) / before) * 2 /
           (before + after);
  }

  /// A peak that is far narrower than a step also looks like a jump at first, but is smooth at
  /// last.
  std::optional<double> jump_on(Vec3 point, int axis, Interval range) const {
    const auto value = [&](double place) {
      point[axis] = place;
      return value_->function(point);
    };
    std::vector<double> places;
    find_jumps(std::cref(value), range, places);
    const double near = snap_distance * (range.hi - range.lo);
    for (const double place : places) {
      const auto change = [&](double way) { return value(place + way) - value(place - way); };
      if (std::fabs(change(near)) > std::fabs(change(10 * near)) / 2) return place;
    }
    return std::nullopt;
  }

  bool is_flat_jump(Vec3 point, int axis, Interval range, double place) const {
    for (const int other : axes_across(axis)) {
      const Axis& along = (*lattice_)[other];
      if (along.is_flat()) continue;
      const double middle = (along.start() + along.end()) / 2;
      point[other] += along.least_step() * (point[other] < middle ? 0.1 : -0.1);
    }
    return std::fabs(jump_on(point, axis, range).value_or(infinity) - place) <=
           (*lattice_)[axis].tolerance();
  }

  const Scalar* value_;
  const Grid* lattice_;
  Box box_;
  std::vector<double> values_;  ///< Scaled, so that a change of 1 is a large one.
};

/// Puts the jumps in order, drops their repeats, and asks for nodes on them.
void add_jump_demands(const Axis& along, AxisDemands& demands) {
  std::vector<double>& jumps = demands.jumps;
  std::ranges::sort(jumps);
  const auto are_one = [&](double lo, double hi) { return hi - lo <= along.tolerance(); };
  jumps.erase(std::unique(jumps.begin(), jumps.end(), are_one), jumps.end());
  for (std::size_t i = 0; i < jumps.size(); ++i) {
    double spacing = step_at_a_flat_jump * along.length();
    if (i > 0) spacing = smaller(spacing, jumps[i] - jumps[i - 1]);
    if (i + 1 < jumps.size()) spacing = smaller(spacing, jumps[i + 1] - jumps[i]);
    demands.add_zone(jumps[i], spacing);
    demands.planes.push_back(jumps[i]);
  }
}

/// What varies along a wall dies away from it over the same length.
void add_wall_demands(int side, const Grid& lattice, Demands& demands) {
  double spacing = infinity;
  for (const AxisDemands& along : demands) {
    for (const AxisDemands::Zone& zone : along.zones) spacing = smaller(spacing, zone.spacing);
  }
  demands[axis_of(side)].add_zone(Bounds::of(lattice).place_of(side), spacing);
}

void take_mean_across(int axis, const std::vector<double>& jumps, const Axis& along,
                      Scalar& value) {
  if (!value.varies() || jumps.empty()) return;
  value.formula = {};
  value.function = [=, near = 4 * along.tolerance(),
                    plain = std::move(value.function)](Vec3 point) {
    const auto jump = std::ranges::lower_bound(jumps, point[axis] - near);
    if (jump == jumps.end() || *jump > point[axis] + near) return plain(point);
    const auto node = static_cast<int>(std::lround(along.index(*jump)));
    const double part_above = along.step(node) / (along.step(node - 1) + along.step(node));
    point[axis] = *jump - near;
    const double below = plain(point);
    point[axis] = *jump + near;
    return std::lerp(below, plain(point), part_above);
  };
}

}  // namespace

bool has_expressions(const Problem& problem) { return !expressions_of(problem).empty(); }

void add_expression_demands(const Problem& problem, const Grid& lattice, Demands& demands) {
  for (const Varying& varying : expressions_of(problem)) {
    const SampledExpression sampled(varying, lattice);
    Demands own;
    for (int axis = 0; axis < 3; ++axis) {
      sampled.add_demands(axis, own[axis]);
      add_jump_demands(lattice[axis], own[axis]);
    }
    if (varying.wall) add_wall_demands(*varying.wall, lattice, own);
    for (int axis = 0; axis < 3; ++axis) {
      std::ranges::copy(own[axis].zones, std::back_inserter(demands[axis].zones));
      std::ranges::copy(own[axis].jumps, std::back_inserter(demands[axis].jumps));
    }
  }
  for (int axis = 0; axis < 3; ++axis) add_jump_demands(lattice[axis], demands[axis]);
}

Sources with_means_on_jumps(Sources sources, const Demands& demands, const Grid& grid) {
  const auto mend = [&](Scalar& value) {
    for (int axis = 0; axis < 3; ++axis)
      take_mean_across(axis, demands[axis].jumps, grid[axis], value);
  };
  if (std::ranges::all_of(demands, [](const AxisDemands& along) { return along.jumps.empty(); }))
    return sources;
  std::ranges::for_each(sources.walls, mend);
  for (auto& shared : sources.space_charges) {
    SpaceCharge own = *shared;
    for (Density& density : own.densities) {
      if (auto* value = std::get_if<Scalar>(&density.value)) mend(*value);
    }
    shared = std::make_shared<const SpaceCharge>(std::move(own));
  }
  return sources;
}

void add_dataset_demands(const Problem& problem, Demands& demands) {
  for (const auto& space_charge : problem.sources.space_charges) {
    for (const Density& density : space_charge->densities) {
      const auto* data = std::get_if<Dataset>(&density.value);
      for (int axis = 0; axis < 3 && data != nullptr; ++axis) {
        const Axis& along = data->grid[axis];
        demands[axis].zones.push_back(
            {{along.start(), along.end()},
             larger(along.largest_step(), along.length() / most_steps_in_a_dataset)});
      }
    }
  }
}

}  // namespace poisson3d
