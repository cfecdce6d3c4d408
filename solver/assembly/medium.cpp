#include "solver/assembly/medium.hpp"

namespace poisson3d {
namespace {

Vec3 centre_of(const Bounds& region) {
  return {(region.lo[0] + region.hi[0]) / 2, (region.lo[1] + region.hi[1]) / 2,
          (region.lo[2] + region.hi[2]) / 2};
}

Vec3 middle_of(Vec3 point, int axis, const Segment& segment) {
  point[axis] = (segment.lo + segment.hi) / 2;
  return point;
}

/// One line of a link's bundle.
struct Strand {
  Vec3 point;
  double weight;
  double permittivity;
};

/// A strand that conducts this much better than its link's own line is a sliver of another medium.
constexpr double sliver_contrast = 16;

struct Scratch {
  std::vector<Strand> strands;
  Layers layers;
  Bundle bundle;
};

Scratch& scratch() {
  thread_local Scratch mine;
  return mine;
}

}  // namespace

bool are_distinct_media(double first, double second) {
  return larger(first, second) > 1.25 * smaller(first, second);
}

Medium::Medium(const Problem& problem, const Box& box)
    : problem_(&problem),
      frame_(Frame::of(problem.grid)),
      scalar_(std::get_if<Scalar>(&problem.permittivity)) {
  const Bounds region = region_around(problem.grid, box, 1.5, 1.5);
  for (int i = 0; i < std::ssize(problem.materials); ++i) {
    const Shape& shape = problem.materials[i].shape;
    if (shape.bounds().meets(region)) materials_.cut.push_back({&shape, i});
  }
  if (scalar_ == nullptr || scalar_->varies()) {
    sample_background(box);
  } else {
    positive_at(*scalar_, problem.grid.origin);
  }
}

std::optional<double> Medium::constant(int material) const {
  const Scalar* scalar = scalar_;
  if (material != no_layer) {
    if (const auto& own = problem_->materials[material].permittivity) scalar = &*own;
  }
  if (scalar == nullptr || scalar->varies()) return std::nullopt;
  return scalar->constant;
}

double Medium::screening_length(int material) const {
  if (material == no_layer) return problem_->screening_length;
  return problem_->materials[material].screening_length.value_or(problem_->screening_length);
}

double Medium::of(int material, double in_background, const Vec3& point) const {
  if (material == no_layer) return in_background;
  const auto& own = problem_->materials[material].permittivity;
  return own ? positive_at(*own, point) : in_background;
}

int Medium::material_at(const Layers& layers, const Vec3& point) const {
  int found = layers.at(frame_, point);
  if (problem_->seams_at(point) == Int3{}) return found;
  problem_->for_each_image(point, [&](const Vec3& image) {
    for (int i = found + 1; i < std::ssize(problem_->materials); ++i) {
      if (problem_->materials[i].shape.contains(frame_, image)) found = i;
    }
  });
  return found;
}

double Medium::at_point(const Layers& layers, const Vec3& point) const {
  Int3 at{};
  for (int axis = 0; axis < 3; ++axis) {
    const double index = problem_->grid.index(axis, point[axis]);
    at[axis] = static_cast<int>(on_nodes_ ? std::round(index) : index);
  }
  const int material = material_at(layers, point);
  std::optional<Vec3> inside;
  if (problem_->seams_at(point) != Int3{}) {
    problem_->for_each_image(point, [&](const Vec3& image) {
      if (inside) return;
      if (material == no_layer || problem_->materials[material].shape.contains(frame_, image))
        inside = image;
    });
  }
  const Vec3 own = inside.value_or(point);
  return of(material, scalar_ != nullptr ? positive_at(*scalar_, own) : background_at(at), own);
}

double Medium::along_link(const Layers& layers, Int3 at, int axis, Interval part,
                          std::vector<Handover>* handovers) const {
  Bounds region = region_around(problem_->grid, Box::at(at), 0.5, 0.5);
  region.lo[axis] = problem_->grid.coordinate(axis, at[axis] + part.lo);
  region.hi[axis] = problem_->grid.coordinate(axis, at[axis] + part.hi);
  Scratch& mine = scratch();
  mine.layers.narrow(layers, region);
  const double in_background = background_around(at, axis);
  if (mine.layers.cut.empty()) return of(mine.layers.base, in_background, centre_of(region));

  mine.strands.clear();
  double mean = 0;
  mine.bundle.for_each_line(
      frame_, mine.layers, region, axis,
      [&](const Vec3& point, double weight, std::span<const Segment> segments) {
        mine.strands.push_back({point, weight, in_series(segments, {point, axis}, in_background)});
        mean += weight * mine.strands.back().permittivity;
      });
  const auto [least, most] = std::ranges::minmax(mine.strands, {}, &Strand::permittivity);
  if (handovers == nullptr || most.permittivity <= sliver_contrast * least.permittivity ||
      !mine.layers.is_curved(axis))
    return mean;
  return hand_over_slivers(at, axis, in_background, *handovers);
}

double Medium::in_series(std::span<const Segment> segments, const Ray& ray,
                         double in_background) const {
  if (segments.size() == 1)
    return of(segments[0].index, in_background, middle_of(ray.point, ray.axis, segments[0]));
  double length = 0;
  double resistance = 0;
  for (const Segment& segment : segments) {
    length += segment.hi - segment.lo;
    resistance += (segment.hi - segment.lo) /
                  of(segment.index, in_background, middle_of(ray.point, ray.axis, segment));
  }
  return length / resistance;
}

// A curved body of far higher permittivity grazes links whose nodes both lie outside it. Counted
// there, its slivers would short those nodes into false islands, which no coarse grid represents.
// So each goes to the nearest parallel link that runs within the body, if there is one. The
// conductance through any plane stays the same. Returns what the link keeps, as a sum of its own:
// at a high contrast, the difference from what it gives away would be all rounding.
double Medium::hand_over_slivers(Int3 at, int axis, double in_background,
                                 std::vector<Handover>& handovers) const {
  const Grid& grid = problem_->grid;
  Scratch& mine = scratch();
  mine.layers.narrow(materials_, region_around(grid, Box::at(at), 1.1, 1.1));
  const Interval range{grid.coordinate(axis, at[axis]), grid.coordinate(axis, at[axis] + 1)};
  const Box around{{at[0] - 1, at[1] - 1, at[2] - 1}, {at[0] + 2, at[1] + 2, at[2] + 2}};
  std::array<double, 27> known{};
  std::array<double, 27> given{};
  const auto on_line = [&](Int3 from) {
    const Ray ray{grid.position(from), axis};
    double& value = known.at(around.rank(from));
    if (value == 0)
      value = in_series(mine.bundle.trace(frame_, mine.layers, ray, range), ray, in_background);
    return value;
  };
  const auto hand_over = [&](const Strand& strand) {
    if (strand.permittivity <= sliver_contrast * on_line(at)) return false;
    std::array<Int3, 3> nearest{at, at, at};
    for (int i = 0; i < 2; ++i) {
      const int across = axes_across(axis).at(i);
      nearest.at(i)[across] = nearest[2][across] +=
          strand.point[across] < grid.coordinate(across, at[across]) ? -1 : 1;
    }
    const auto takes = [&](int i) { return 4 * on_line(nearest.at(i)) >= strand.permittivity; };
    const int sides = static_cast<int>(takes(0)) + static_cast<int>(takes(1));
    for (int i = 0; i < 3; ++i) {
      if ((i == 2) != (sides == 0) || !takes(i)) continue;
      given.at(around.rank(nearest.at(i))) +=
          strand.weight * (strand.permittivity - on_line(at)) / larger(sides, 1);
    }
    return sides > 0 || takes(2);
  };
  double kept = 0;
  for (const Strand& strand : mine.strands)
    kept += strand.weight * (hand_over(strand) ? on_line(at) : strand.permittivity);
  for (int rank = 0; rank < std::ssize(given); ++rank) {
    if (given.at(rank) > 0) handovers.push_back({at, around.node(rank), axis, given.at(rank)});
  }
  return kept;
}

// A node on an interface belongs to the side that `material_at` gives it, so the link to its other
// side counts as crossing.
Flags Medium::interfaces(const Layers& layers, Int3 at) const {
  const Grid& grid = problem_->grid;
  const int material = material_at(layers, grid.position(at));
  Flags flags = 0;
  for (int axis = 0; axis < 3; ++axis) {
    Int3 next = at;
    if (++next[axis] == grid.nodes[axis]) continue;
    if (material != material_at(layers, grid.position(next)) ||
        (!constant(material) && are_distinct_media(background_at(at), background_at(next)))) {
      flags |= flag::interface(axis);
    }
  }
  return flags;
}

template <class Value>
double Medium::mean_over(const Layers& layers, const Bounds& region, Value&& value) const {
  Layers& near = scratch().layers;
  near.narrow(layers, region);
  if (near.cut.empty()) return value(near.base, centre_of(region));
  double sum = 0;
  scratch().bundle.for_each_line(
      frame_, near, region, 0,
      [&](const Vec3& point, double weight, std::span<const Segment> segments) {
        for (const Segment& segment : segments) {
          sum += weight * (segment.hi - segment.lo) *
                 value(segment.index, middle_of(point, 0, segment));
        }
      });
  return sum / (region.hi[0] - region.lo[0]);
}

double Medium::screening(const Layers& layers, Int3 at) const {
  const double in_background = background_around(at, no_axis);
  return mean_over(layers, region_around(problem_->grid, Box::at(at), 0.5, 0.5),
                   [&](int material, const Vec3& point) {
                     const double lambda = screening_length(material);
                     return of(material, in_background, point) / (lambda * lambda);
                   });
}

Medium::OnWall Medium::on_wall(Int3 at, int side) const {
  // A skin that is thin, yet well above the distance within which surfaces snap.
  const int axis = axis_of(side);
  const double depth = 100 * frame_.tolerance[axis];
  Bounds skin = region_around(problem_->grid, Box::at(at), 0.5, 0.5);
  skin.lo[axis] = is_upper(side) ? frame_.bounds.hi[axis] - depth : frame_.bounds.lo[axis];
  skin.hi[axis] = skin.lo[axis] + depth;
  const double in_background = background_on_wall(at, side);
  const auto permittivity = [&](int material, const Vec3& point) {
    return of(material, in_background, point);
  };
  const auto over_lambda = [&](int material, const Vec3& point) {
    return permittivity(material, point) / screening_length(material);
  };
  return {mean_over(materials_, skin, permittivity),
          problem_->is_screened() ? mean_over(materials_, skin, over_lambda) : 0};
}

}  // namespace poisson3d
