#include "solver/assembly/coverage.hpp"

#include <numeric>
#include <tuple>

#include "solver/core/errors.hpp"

namespace poisson3d {

namespace {

/// Looks for a region inside both shapes, by halving down to a 128th of a cell, within a budget.
std::optional<Vec3> common_point(const Grid& grid, const Shape& first, const Shape& second,
                                 const Bounds& region, int& budget) {
  const Cover cover = std::min(first.covers(region), second.covers(region));
  if (cover == Cover::none || --budget < 0) return std::nullopt;
  Vec3 cells{};
  for (int axis = 0; axis < 3; ++axis)
    cells[axis] = (region.hi[axis] - region.lo[axis]) / grid.spacing[axis];
  if (std::ranges::min(cells) <= snap_distance) return std::nullopt;
  if (cover == Cover::all) return region.lo;
  const auto axis = static_cast<int>(std::ranges::max_element(cells) - cells.begin());
  if (cells[axis] < 1.0 / 128) return std::nullopt;
  Bounds lower = region;
  Bounds upper = region;
  lower.hi[axis] = upper.lo[axis] = (region.lo[axis] + region.hi[axis]) / 2;
  const std::optional<Vec3> found = common_point(grid, first, second, lower, budget);
  return found ? found : common_point(grid, first, second, upper, budget);
}

}  // namespace

void refuse_hidden_overlaps(const Problem& problem) {
  const Grid& grid = problem.grid;
  parallel_for(std::ssize(problem.electrodes), [&](Index later) {
    const Shape& shape = problem.electrodes[later].shape;
    const Bounds within = shape.bounds().intersection(Bounds::of(grid));
    for (int earlier = 0; earlier < later; ++earlier) {
      const Shape& other = problem.electrodes[earlier].shape;
      if (!within.meets(other.bounds())) continue;
      const Bounds both = within.intersection(other.bounds());
      int budget = 20'000;
      if (const auto point =
              common_point(grid, shape.pruned(both), other.pruned(both), both, budget)) {
        refuse_overlap(problem, earlier, static_cast<int>(later),
                       nodes_near(grid, {*point, *point}, 0.5).lo);
      }
    }
  });
}

void refuse_overlap(const Problem& problem, int first, int second, Int3 near) {
  const Electrode& earlier = problem.electrodes[std::min(first, second)];
  const Electrode& later = problem.electrodes[std::max(first, second)];
  throw InputError(later.place,
                   "electrodes '" + earlier.name + "' and '" + later.name +
                       "' overlap or touch near " + point_text(problem.grid.position(near)),
                   "leave a gap between them, or make them one electrode with 'union'");
}

int electrode_containing(const Problem& problem, const Frame& frame, const Vec3& point) {
  int found = no_electrode;
  problem.for_each_image(point, [&](const Vec3& image) {
    for (int e = 0; e < std::ssize(problem.electrodes) && found == no_electrode; ++e) {
      if (problem.electrodes[e].shape.contains(frame, image)) found = e;
    }
  });
  return found;
}

Coverage::Coverage(const Problem& problem, std::vector<Span> spans) : rows_(problem.grid.nodes[1]) {
  if (spans.empty()) return;
  std::ranges::sort(spans, {}, [](const Span& span) {
    return std::tuple{span.first[2], span.first[1], span.first[0], span.electrode};
  });
  row_starts_.resize(static_cast<std::size_t>(Index{rows_} * problem.grid.nodes[2] + 1));
  for (const Span& span : spans) {
    Span* last = spans_.empty() ? nullptr : &spans_.back();
    if (last != nullptr && last->first[1] == span.first[1] && last->first[2] == span.first[2] &&
        span.first[0] < last->first[0] + last->length) {
      if (last->electrode != span.electrode)
        refuse_overlap(problem, last->electrode, span.electrode, span.first);
      last->length = std::max(last->length, span.first[0] + span.length - last->first[0]);
    } else {
      spans_.push_back(span);
      ++row_starts_[Index{span.first[2]} * rows_ + span.first[1] + 1];
    }
  }
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
}

std::span<const Span> Coverage::row(int j, int k) const {
  if (spans_.empty()) return {};
  const Index row = Index{k} * rows_ + j;
  return {spans_.begin() + row_starts_[row], spans_.begin() + row_starts_[row + 1]};
}

int Coverage::electrode_at(Int3 at) const {
  const std::span<const Span> spans = row(at[1], at[2]);
  const auto found = std::ranges::partition_point(
      spans, [&](const Span& span) { return span.first[0] + span.length <= at[0]; });
  return found != spans.end() && found->first[0] <= at[0] ? found->electrode : no_electrode;
}

}  // namespace poisson3d
