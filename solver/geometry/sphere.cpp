#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

class Sphere final : public Shape {
 public:
  Sphere(Recipe recipe, const Vec3& center, double radius)
      : Shape(std::move(recipe), Bounds::at(center).grown({radius, radius, radius})),
        center_(center),
        radius_(radius) {}

  double radius_along(int /*axis*/) const override { return radius_; }
  bool is_sheet(const Frame& /*frame*/) const override { return false; }
  bool add_faces(const Bounds& /*region*/, std::vector<Face>& faces) const override {
    faces.push_back({{Face::Kind::sphere, center_, {}, radius_}});
    return true;
  }
  ShapePtr transformed(const Transform& transform) const override {
    const auto [x, y, z] = transform.of_point(center_);
    if (transform.keeps_spheres())
      return make_shape({"sphere", {x, y, z, radius_ * length_of(transform.columns[0])}});
    return ellipsoid_of(Transform::scaling({radius_, radius_, radius_})
                            .followed_by(Transform::translation(center_))
                            .followed_by(transform));
  }

 private:
  // Half the chord is the root of radius^2 - distance^2, for a line at that distance.
  void trace(const Frame& /*frame*/, const Ray& ray, Intervals& inside) const override {
    double square = radius_ * radius_;
    for (const int axis : axes_across(ray.axis))
      square -= (ray.point[axis] - center_[axis]) * (ray.point[axis] - center_[axis]);
    if (square < 0) return;
    inside.push_back(
        {center_[ray.axis] - std::sqrt(square), center_[ray.axis] + std::sqrt(square)});
  }

  // By the squared distances of the region's nearest and farthest points.
  Cover judge(const Bounds& region) const override {
    double nearest = 0;
    double farthest = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double half = region.width(axis) / 2;
      const double offset = std::fabs(region.lo[axis] + half - center_[axis]);
      const double gap = larger(offset - half, 0.0);
      nearest += gap * gap;
      farthest += (offset + half) * (offset + half);
    }
    if (nearest >= radius_ * radius_) return Cover::none;
    return farthest <= radius_ * radius_ ? Cover::all : Cover::part;
  }

  Vec3 center_;
  double radius_;
};

}  // namespace

ShapePtr make_sphere(Recipe recipe) {
  const Vec3 center = point_in(recipe, 0);
  const double radius = recipe.numbers[3];
  return std::make_shared<Sphere>(std::move(recipe), center, radius);
}

}  // namespace poisson3d
