#include <algorithm>
#include <numbers>

#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// An elliptic disc is a polygon of this many sides, which lies within 2e-6 of it.
constexpr int sides_of_an_ellipse = 2048;

Polygon polygon_in_circle(double radius) {
  std::vector<Vec3> corners;
  for (int i = 0; i < sides_of_an_ellipse; ++i) {
    const double angle = 2 * std::numbers::pi * i / sides_of_an_ellipse;
    corners.push_back({radius * std::cos(angle), radius * std::sin(angle), 0});
  }
  return Polygon(corners);
}

/// A round cylinder at any tilt. With no length it is a disc.
class Cylinder final : public Shape {
 public:
  struct Size {
    Vec3 base;       ///< The centre of the first cap.
    Vec3 direction;  ///< Of length 1.
    double length;
    double radius;
  };

  Cylinder(Recipe recipe, const Bounds& bounds, const Size& size)
      : Shape(std::move(recipe), bounds), size_(size) {}

  double radius_along(int axis) const override {
    return std::fabs(size_.direction[axis]) == 1 ? infinity : size_.radius;
  }
  bool is_sheet(const Frame& frame) const override {
    return size_.length <= std::ranges::min(frame.tolerance);
  }
  bool add_faces(const Bounds& /*region*/, std::vector<Face>& faces) const override {
    const auto& [base, direction, length, radius] = size_;
    faces.push_back({{Face::Kind::cylinder, base, direction, radius}});
    faces.push_back({{Face::Kind::plane, base, direction}});
    if (length > 0)
      faces.push_back({{Face::Kind::plane, moved_by(base, direction, length), direction}});
    return true;
  }

  ShapePtr transformed(const Transform& transform) const override {
    const auto& [base, direction, length, radius] = size_;
    Transform placed = Transform::upright(direction, base).followed_by(transform);
    if (length == 0) placed.columns[2] = normalised(cross(placed.columns[0], placed.columns[1]));
    if (placed.keeps_rings() || radius == 0) {
      const Vec3 from = transform.of_point(base);
      const Vec3 to = transform.of_point(point_in(recipe(), 3));
      const Vec3 normal = length == 0 ? placed.columns[2] : Vec3{};
      return make_shape({"cylinder",
                         {from[0], from[1], from[2], to[0], to[1], to[2],
                          radius * length_of(placed.columns[0]), normal[0], normal[1], normal[2]}});
    }
    if (length == 0) return prism_of(polygon_in_circle(radius), {})->transformed(placed);
    return cone_of({radius, radius}, length, placed);
  }

 private:
  // With t measured along the ray from the base, the height along the cylinder's axis is
  // height + slope t, and the squared distance from that axis is a parabola in t.
  void trace(const Frame& frame, const Ray& ray, Intervals& inside) const override {
    const auto& [base, direction, length, stated_radius] = size_;
    const auto [a, b] = axes_across(ray.axis);
    const double da = ray.point[a] - base[a];
    const double db = ray.point[b] - base[b];
    const double slope = direction[ray.axis];
    const double height = da * direction[a] + db * direction[b];
    const double sine_squared = direction[a] * direction[a] + direction[b] * direction[b];
    const double reach = sheet_reach * std::max(frame.tolerance[a], frame.tolerance[b]);
    const double radius = std::max(stated_radius, reach);
    Interval t{-infinity, infinity};
    if (sine_squared == 0) {
      if (da * da + db * db > radius * radius) return;
    } else {
      const double skew = da * direction[b] - db * direction[a];
      const double square = (radius * radius - skew * skew / sine_squared) / sine_squared;
      if (square < 0) return;
      const double nearest = slope * height / sine_squared;
      t = {nearest - std::sqrt(square), nearest + std::sqrt(square)};
    }
    if (slope == 0) {
      const double margin = length <= reach ? reach : 0;
      if (height < -margin || height > length + margin) return;
    } else {
      const double first = -height / slope;
      const double second = (length - height) / slope;
      t = {std::max(t.lo, std::min(first, second)), std::min(t.hi, std::max(first, second))};
    }
    if (t.lo <= t.hi) inside.push_back({base[ray.axis] + t.lo, base[ray.axis] + t.hi});
  }

  // By the range of the region's height along the cylinder's axis, and by the range of each
  // component of its offset from that axis.
  Cover judge(const Bounds& region) const override {
    const auto& [base, direction, length, radius] = size_;
    Vec3 offset{};
    Vec3 half{};
    double height = 0;
    double height_spread = 0;
    for (int axis = 0; axis < 3; ++axis) {
      half[axis] = region.width(axis) / 2;
      offset[axis] = region.lo[axis] + half[axis] - base[axis];
      height += offset[axis] * direction[axis];
      height_spread += half[axis] * std::fabs(direction[axis]);
    }
    double nearest = 0;
    double farthest = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double cosine = std::fabs(direction[axis]);
      const double across = std::fabs(offset[axis] - height * direction[axis]);
      const double spread = half[axis] * (1 - 2 * cosine * cosine) + cosine * height_spread;
      const double gap = std::max(across - spread, 0.0);
      nearest += gap * gap;
      farthest += (across + spread) * (across + spread);
    }
    const double low = height - height_spread;
    const double high = height + height_spread;
    if (nearest >= radius * radius || high < 0 || low > length) return Cover::none;
    return farthest <= radius * radius && low >= 0 && high <= length ? Cover::all : Cover::part;
  }

  Size size_;
};

}  // namespace

ShapePtr make_cylinder(Recipe recipe) {
  const Vec3 from = point_in(recipe, 0);
  const Vec3 to = point_in(recipe, 3);
  Cylinder::Size size{from, {}, length_of(way_between(from, to)), recipe.numbers[6]};
  const Vec3 along = size.length > 0 ? way_between(from, to) : point_in(recipe, 7);
  Vec3 reach{};
  for (int axis = 0; axis < 3; ++axis) {
    const double cosine = size.direction[axis] = along[axis] / length_of(along);
    reach[axis] = size.radius * std::sqrt(std::max(1 - cosine * cosine, 0.0));
  }
  const Bounds bounds = Bounds::at(from).hull(Bounds::at(to)).grown(reach);
  return std::make_shared<Cylinder>(std::move(recipe), bounds, size);
}

}  // namespace poisson3d
