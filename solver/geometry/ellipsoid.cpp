#include "solver/geometry/local_face.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// The image of the unit sphere.
class Ellipsoid final : public Shape {
 public:
  Ellipsoid(Recipe recipe, const Bounds& bounds, const Transform& placed)
      : Shape(std::move(recipe), bounds), placed_(placed), back_(placed.inverse()) {
    Vec3 radii{};
    std::ranges::transform(placed.columns, radii.begin(), length_of);
    std::ranges::sort(radii);
    radius_ = std::sqrt(radii[0] * radii[1]);
  }

  double radius_along(int /*axis*/) const override { return radius_; }
  bool is_sheet(const Frame& /*frame*/) const override { return false; }
  bool add_faces(const Bounds& region, std::vector<Face>& faces) const override {
    const auto level = [this](const Vec3& point) { return level_at(point); };
    return add_face_of_level(*this, region, level, faces);
  }
  ShapePtr transformed(const Transform& transform) const override {
    return ellipsoid_of(placed_.followed_by(transform));
  }

 private:
  SurfaceLevel level_at(const Vec3& point) const {
    const Vec3 own = back_.of_point(point);
    return {unit_sphere.height(own), back_.pulled_back(unit_sphere.normal(own))};
  }

  void trace(const Frame& /*frame*/, const Ray& ray, Intervals& inside) const override {
    Vec3 from = ray.point;
    from[ray.axis] = placed_.shift[ray.axis];
    Interval chord{infinity, -infinity};
    unit_sphere.for_each_crossing(back_.of_point(from), back_.columns[ray.axis], 0, [&](double t) {
      chord = {smaller(chord.lo, from[ray.axis] + t), from[ray.axis] + t};
    });
    if (chord.lo <= chord.hi) inside.push_back(chord);
  }

  // The level is convex. So it lies above its tangent plane, and is largest in a corner.
  Cover judge(const Bounds& region) const override {
    const Bounds seen = region.intersection(bounds());
    const SurfaceLevel middle = level_at(seen.centre());
    if (middle.value >= seen.spread(middle.gradient)) return Cover::none;
    for (int corner = 0; corner < 8; ++corner) {
      if (unit_sphere.height(back_.of_point(seen.corner(corner))) > 0) return Cover::part;
    }
    return of_whole(region, true);
  }

  static constexpr Quadric unit_sphere{Quadric::Kind::sphere, {}, {}, 1};

  Transform placed_, back_;
  double radius_;
};

}  // namespace

ShapePtr make_ellipsoid(Recipe recipe) {
  const Transform placed = Transform::from_numbers(recipe.numbers);
  if (!placed.has_inverse()) return nullptr;
  if (placed.keeps_spheres()) return make_sphere({"sphere", {0, 0, 0, 1}})->transformed(placed);
  const Vec3 reach = placed.reach_of_sphere();
  return std::make_shared<Ellipsoid>(std::move(recipe), Bounds::at(placed.shift).grown(reach),
                                     placed);
}

}  // namespace poisson3d
