#include "solver/geometry/continued.hpp"

#include <algorithm>

#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// A wall's cross-section is taken this many tolerances inside it, clear of all that ends on it.
constexpr double section_depth = 2 * sheet_reach;

/// A primitive, of which the part in `core` is drawn out.
class Continued final : public Shape {
 public:
  Continued(ShapePtr primitive, const Bounds& bounds, const Bounds& core, const Frame& frame)
      : Shape({"continued"}, bounds),
        primitive_(std::move(primitive)),
        core_(core),
        tolerance_(frame.tolerance) {}

  double radius_along(int axis) const override {
    return core_.width(axis) == 0 ? infinity : primitive_->radius_along(axis);
  }

  /// What lies in the plane of a flat grid has the thickness of that grid.
  bool is_sheet(const Frame& frame) const override {
    for (int axis = 0; axis < 3; ++axis) {
      if (core_.width(axis) == 0 && primitive_->bounds().width(axis) <= tolerance_[axis])
        return Shape::is_sheet(frame);
    }
    return primitive_->is_sheet(frame);
  }

  /// They hold within the core, and all along the axes on which that has no width.
  bool add_faces(const Bounds& region, std::vector<Face>& faces) const override {
    thread_local std::vector<Face> own;
    own.clear();
    bool is_complete = primitive_->add_faces(in_core(region), own);
    for (const Face& face : own) is_complete = add_continued(face, faces) && is_complete;
    return is_complete;
  }

  void for_each_edge(const VisitEdge& visit) const override {
    primitive_->for_each_edge([&](const SharpEdge& edge) {
      Bounds extent = edge.extent;
      if (!extent.grown(tolerance_).meets(core_)) return;
      for (int axis = 0; axis < 3; ++axis) {
        if (extent.lo[axis] - tolerance_[axis] <= core_.lo[axis])
          extent.lo[axis] = bounds().lo[axis];
        if (extent.hi[axis] + tolerance_[axis] >= core_.hi[axis])
          extent.hi[axis] = bounds().hi[axis];
      }
      std::vector<Face> firsts;
      std::vector<Face> seconds;
      add_continued(edge.first, firsts);
      add_continued(edge.second, seconds);
      for (const Face& first : firsts) {
        for (const Face& second : seconds) visit({first, second, extent, edge.room});
      }
    });
  }

  std::span<const double> planes(int axis) const override {
    return core_.width(axis) == 0 ? std::span<const double>() : primitive_->planes(axis);
  }

 private:
  /// The part of the core that a region stands for.
  Bounds in_core(const Bounds& region) const {
    Bounds own{core_.nearest_to(region.lo), core_.nearest_to(region.hi)};
    for (int axis = 0; axis < 3; ++axis) {
      if (own.width(axis) > 0) continue;
      own.lo[axis] -= tolerance_[axis];
      own.hi[axis] += tolerance_[axis];
    }
    return own;
  }

  bool add_continued(const Face& whole, std::vector<Face>& faces) const {
    thread_local std::vector<Face> own;
    own.assign({whole});
    for (int axis = 0; axis < 3; ++axis) {
      if (core_.width(axis) > 0) continue;
      const auto count = std::ssize(own);
      for (Index i = 0; i < count; ++i) {
        const Face face = own[i];
        if (!face.add_section(axis, core_.lo[axis], own)) return false;
      }
      own.erase(own.begin(), own.begin() + count);
    }
    std::ranges::copy_if(own, std::back_inserter(faces), [&](const Face& face) {
      const std::optional<int> axis = face.square_axis();
      return !axis ||
             (core_.lo[*axis] < face.origin[*axis] && face.origin[*axis] < core_.hi[*axis]);
    });
    return true;
  }

  void trace(const Frame& frame, const Ray& ray, Intervals& inside) const override {
    const int axis = ray.axis;
    const double lo = core_.lo[axis] + tolerance_[axis];
    const double hi = core_.hi[axis] - tolerance_[axis];
    const Ray own{
        core_.nearest_to(ray.point), axis, {smaller(ray.range.lo, hi), larger(ray.range.hi, lo)}};
    thread_local Intervals pieces;
    pieces.clear();
    primitive_->intersect(frame, own, pieces);
    for (const Interval piece : pieces) {
      if (piece.hi < core_.lo[axis] - tolerance_[axis] ||
          piece.lo > core_.hi[axis] + tolerance_[axis])
        continue;
      inside.push_back({piece.lo <= lo ? bounds().lo[axis] : piece.lo,
                        piece.hi >= hi ? bounds().hi[axis] : piece.hi});
    }
  }

  Cover judge(const Bounds& region) const override { return primitive_->covers(in_core(region)); }

  ShapePtr primitive_;
  Bounds core_;
  Vec3 tolerance_;
};

/// A plane that all but lies on a face of some bounds is moved within them.
double plane_within(const Bounds& bounds, int axis, double plane, double tolerance) {
  const double depth = section_depth * tolerance;
  if (plane < bounds.lo[axis] - tolerance || plane > bounds.hi[axis] + tolerance) return plane;
  if (bounds.width(axis) <= 2 * depth) return bounds.centre()[axis];
  return std::clamp(plane, bounds.lo[axis] + depth, bounds.hi[axis] - depth);
}

}  // namespace

Bounds Continuation::core() const {
  Bounds inner = Bounds::everywhere();
  for (int axis = 0; axis < 3; ++axis) {
    const double depth = grid[axis].is_flat() ? 0 : section_depth * grid[axis].tolerance();
    if (has_side(sides, lower_side(axis))) inner.lo[axis] = grid[axis].start() + depth;
    if (has_side(sides, upper_side(axis))) inner.hi[axis] = grid[axis].end() - depth;
  }
  return inner;
}

// Each primitive is continued by itself, so that a union stays a list of its members.
ShapePtr Continuation::of(const ShapePtr& shape) const {
  if (sides == 0 || !shape) return shape;
  if (Recipe recipe = shape->recipe(); !recipe.parts.empty()) {
    for (ShapePtr& part : recipe.parts) part = of(part);
    return make_shape(std::move(recipe));
  }
  const Frame frame = Frame::of(grid);
  Bounds inner = core();
  Bounds bounds = shape->bounds();
  for (int axis = 0; axis < 3; ++axis) {
    if (grid[axis].is_flat())
      inner.lo[axis] = inner.hi[axis] =
          plane_within(bounds, axis, inner.lo[axis], frame.tolerance[axis]);
    if (grid[axis].is_flat() || has_flat_faces(grid, *shape, axis)) continue;
    // A round body's section is taken just outside the wall, so that one that only touches it ends
    // there.
    inner.lo[axis] -= 2 * section_depth * frame.tolerance[axis];
    inner.hi[axis] += 2 * section_depth * frame.tolerance[axis];
  }
  if (!bounds.meets(inner))
    return std::make_shared<Continued>(shape, Bounds::nowhere(), inner, frame);
  bool goes_on = false;
  for (int axis = 0; axis < 3; ++axis) {
    if (bounds.lo[axis] <= inner.lo[axis]) goes_on = true, bounds.lo[axis] = reach.lo[axis];
    if (bounds.hi[axis] >= inner.hi[axis]) goes_on = true, bounds.hi[axis] = reach.hi[axis];
  }
  return goes_on ? std::make_shared<Continued>(shape, bounds, inner, frame) : shape;
}

}  // namespace poisson3d
