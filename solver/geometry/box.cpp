#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// A box along the axes, which is its own bounds.
class BoxShape final : public Shape {
 public:
  using Shape::Shape;

  double radius_along(int /*axis*/) const override { return infinity; }
  bool add_faces(const Bounds& /*region*/, std::vector<Face>& faces) const override {
    for (int axis = 0; axis < 3; ++axis) {
      faces.push_back(Face::across(axis, bounds().lo[axis]));
      if (bounds().width(axis) > 0) faces.push_back(Face::across(axis, bounds().hi[axis]));
    }
    return true;
  }

  ShapePtr transformed(const Transform& transform) const override {
    const auto& [lo, hi] = bounds();
    const Vec3 widths = way_between(lo, hi);
    const Vec3 from = transform.of_point(lo);
    const Vec3 to = transform.of_point(hi);
    const auto thin_axes = std::ranges::count(widths, 0.0);
    if (transform.keeps_axes() || thin_axes == 3) {
      const auto [min, max] = Bounds::at(from).hull(Bounds::at(to));
      return make_shape({"box", {min[0], min[1], min[2], max[0], max[1], max[2]}});
    }
    if (thin_axes == 2)
      return make_shape({"cylinder", {from[0], from[1], from[2], to[0], to[1], to[2], 0, 0, 0, 0}});
    // It is a unit square, drawn out along its thinnest axis.
    const auto axis = static_cast<int>(std::ranges::min_element(widths) - widths.begin());
    const auto [a, b] = axes_across(axis);
    const Transform onto_box{
        {scaled(unit_vector(a), widths[a]), scaled(unit_vector(b), widths[b]), unit_vector(axis)},
        lo};
    return prism_of(Polygon({{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}), {0, widths[axis]})
        ->transformed(onto_box.followed_by(transform));
  }

 private:
  void trace(const Frame& frame, const Ray& ray, Intervals& inside) const override {
    const Bounds& box = bounds();
    for (const int axis : axes_across(ray.axis)) {
      const bool is_thin = box.width(axis) <= sheet_reach * frame.tolerance[axis];
      if (!is_thin && (ray.point[axis] < box.lo[axis] || ray.point[axis] > box.hi[axis])) return;
    }
    inside.push_back({box.lo[ray.axis], box.hi[ray.axis]});
  }

  Cover judge(const Bounds& region) const override {
    for (int axis = 0; axis < 3; ++axis) {
      if (region.lo[axis] < bounds().lo[axis] || region.hi[axis] > bounds().hi[axis])
        return Cover::part;
    }
    return Cover::all;
  }
};

}  // namespace

ShapePtr make_box(Recipe recipe) {
  const Bounds bounds{point_in(recipe, 0), point_in(recipe, 3)};
  return std::make_shared<BoxShape>(std::move(recipe), bounds);
}

}  // namespace poisson3d
