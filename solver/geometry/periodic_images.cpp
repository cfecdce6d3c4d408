#include "solver/geometry/periodic_images.hpp"

#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// The least and the largest count of periods by which some bounds can move, and meet the grid.
Interval periods_within(const Bounds& bounds, const Frame& frame, int axis, double period) {
  if (period == 0) return {};
  const double tolerance = frame.tolerance[axis];
  // A body that only touches the grid adds nothing, and a sheet on the seam counts once.
  const bool is_thin = bounds.width(axis) <= 2 * tolerance;
  const double first = std::ceil(
      (frame.bounds.lo[axis] + (is_thin ? -tolerance : tolerance) - bounds.hi[axis]) / period);
  return {first, is_thin
                     ? first
                     : std::floor((frame.bounds.hi[axis] - tolerance - bounds.lo[axis]) / period)};
}

}  // namespace

// A union's members are taken one by one, so that none is left outside.
ShapePtr with_periodic_images(const ShapePtr& shape, const Frame& frame, const Vec3& periods,
                              const std::function<void(double, const Shape&)>& admit) {
  std::vector<ShapePtr> images;
  if (shape->recipe().kind == "union") {
    for (const ShapePtr& member : shape->recipe().parts)
      images.push_back(with_periodic_images(member, frame, periods, admit));
    return union_of(std::move(images));
  }
  Vec3 first{};
  Vec3 counts{};
  for (int axis = 0; axis < 3; ++axis) {
    const Interval range = periods_within(shape->bounds(), frame, axis, periods[axis]);
    first[axis] = range.lo;
    counts[axis] = larger(range.hi - range.lo + 1, 1.0);
  }
  admit(counts[0] * counts[1] * counts[2] - 1, *shape);
  for_each_node(Box::of({static_cast<int>(counts[0]), static_cast<int>(counts[1]),
                         static_cast<int>(counts[2])}),
                [&](Int3 copy) {
                  Vec3 way{};
                  for (int axis = 0; axis < 3; ++axis)
                    way[axis] = (first[axis] + copy[axis]) * periods[axis];
                  const ShapePtr image =
                      way == Vec3{} ? shape : shape->transformed(Transform::translation(way));
                  if (image && image->covers(frame.with_slack()) != Cover::none)
                    images.push_back(image);
                });
  return images.empty() ? shape : union_of(std::move(images));
}

}  // namespace poisson3d
