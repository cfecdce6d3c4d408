#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// A box along the axes, which is its own bounds.
class BoxShape final : public Shape {
 public:
  using Shape::Shape;

  double radius_along(int /*axis*/) const override { return infinity; }
  bool add_faces(std::vector<Face>& faces) const override {
    for (int axis = 0; axis < 3; ++axis) {
      faces.push_back(Face::across(axis, bounds().lo[axis]));
      if (bounds().width(axis) > 0) faces.push_back(Face::across(axis, bounds().hi[axis]));
    }
    return true;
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
