#include <numbers>

#include "solver/geometry/local_face.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// The image of a tube round the unit circle about the z axis.
class Torus final : public Shape {
 public:
  Torus(Recipe recipe, const Bounds& bounds, const Transform& placed, double tube)
      : Shape(std::move(recipe), bounds), placed_(placed), back_(placed.inverse()), tube_(tube) {}

  double radius_along(int /*axis*/) const override {
    return tube_ * length_of(std::ranges::min(placed_.columns, {}, length_of));
  }
  bool is_sheet(const Frame& /*frame*/) const override { return false; }
  bool add_faces(const Bounds& region, std::vector<Face>& faces) const override {
    const auto level = [this](const Vec3& point) { return level_at(point); };
    return add_face_of_level(*this, region, level, faces);
  }
  ShapePtr transformed(const Transform& transform) const override {
    return torus_of(tube_, placed_.followed_by(transform));
  }

 private:
  static constexpr Vec3 on_the_circle{1, 0, 0};

  SurfaceLevel level_at(const Vec3& point) const {
    const Vec3 own = back_.of_point(point);
    const Quadric ring{Quadric::Kind::cylinder, {}, unit_vector(2), 1};
    const Quadric section{Quadric::Kind::sphere, ring.normal(own), {}, tube_};
    return {section.height(own), back_.pulled_back(section.normal(own))};
  }

  bool holds(const Vec3& own) const {
    return squared_distance(meridian_of(own), on_the_circle) <= tube_ * tube_;
  }

  // From the line's point that is nearest the centre, the torus is t^4 + 2 p t^2 + 4 q t + r < 0.
  // Between the roots of its slope, t^3 + p t + q, the line crosses the surface at most once.
  std::array<double, 5> stretches_along(const Vec3& from, const Vec3& way) const {
    const double p = dot(from, from) + 1 - tube_ * tube_ - 2 * (1 - way[2] * way[2]);
    const double q = 2 * from[2] * way[2];
    const double far = 2 + tube_;
    const double discriminant = q * q / 4 + p * p * p / 27;
    if (discriminant >= 0) {
      const double root =
          std::cbrt(-q / 2 + std::sqrt(discriminant)) + std::cbrt(-q / 2 - std::sqrt(discriminant));
      return {-far, root, root, root, far};
    }
    const double size = 2 * std::sqrt(-p / 3);
    const double angle = std::acos(std::clamp(3 * q / (p * size), -1.0, 1.0)) / 3;
    constexpr double third = 2 * std::numbers::pi / 3;
    return {-far, size * std::cos(angle + third), size * std::cos(angle - third),
            size * std::cos(angle), far};
  }

  void trace(const Frame& /*frame*/, const Ray& ray, Intervals& inside) const override {
    constexpr int halvings = 50;
    const double speed = length_of(back_.columns[ray.axis]);
    const Vec3 way = scaled(back_.columns[ray.axis], 1 / speed);
    Vec3 start = ray.point;
    start[ray.axis] = placed_.shift[ray.axis];
    const double to_nearest = -dot(back_.of_point(start), way);
    const Vec3 from = moved_by(back_.of_point(start), way, to_nearest);
    const std::array<double, 5> ends = stretches_along(from, way);
    bool is_inside = false;
    for (std::size_t i = 1; i < ends.size(); ++i) {
      if (holds(moved_by(from, way, ends[i])) == is_inside) continue;
      Interval range{ends[i - 1], ends[i]};
      for (int halving = 0; halving < halvings; ++halving) {
        const double middle = (range.lo + range.hi) / 2;
        (holds(moved_by(from, way, middle)) == is_inside ? range.lo : range.hi) = middle;
      }
      const double place = start[ray.axis] + (to_nearest + range.hi) / speed;
      if (!is_inside) inside.push_back({place, place});
      inside.back().hi = place;
      is_inside = !is_inside;
    }
  }

  Cover judge(const Bounds& region) const override {
    const Bounds ranges = meridian_of(region.intersection(bounds()), back_);
    if (ranges.distance_to(on_the_circle) >= tube_) return Cover::none;
    for (int corner = 0; corner < 4; ++corner) {
      if (squared_distance(ranges.corner(corner), on_the_circle) > tube_ * tube_)
        return Cover::part;
    }
    return of_whole(region, true);
  }

  Transform placed_, back_;
  double tube_;
};

}  // namespace

ShapePtr make_torus(Recipe recipe) {
  const Transform placed = Transform::from_numbers(recipe.numbers);
  const double tube = recipe.numbers.back();
  if (!placed.has_inverse() || tube <= 0 || tube > 1) return nullptr;
  const Vec3 reach = placed.reach_of_sphere();
  return std::make_shared<Torus>(std::move(recipe), placed.bounds_of_ring(1, 0).grown(reach, tube),
                                 placed, tube);
}

ShapePtr torus_of(double tube, const Transform& of_unit_ring) {
  Recipe recipe{"torus", of_unit_ring.numbers()};
  recipe.numbers.push_back(tube);
  return make_shape(std::move(recipe));
}

}  // namespace poisson3d
