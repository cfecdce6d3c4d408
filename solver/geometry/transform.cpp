#include "solver/geometry/transform.hpp"

#include <numbers>

#include "solver/geometry/face.hpp"

namespace poisson3d {
namespace {

bool have_equal_lengths(const Vec3& first, const Vec3& second) {
  return std::fabs(length_of(first) / length_of(second) - 1) <= least_angle;
}

bool are_square(const Vec3& first, const Vec3& second) {
  return std::fabs(dot(normalised(first), normalised(second))) <= least_angle;
}

}  // namespace

Transform Transform::scaling(const Vec3& factors) {
  return {{{{factors[0], 0, 0}, {0, factors[1], 0}, {0, 0, factors[2]}}}};
}

// Rodrigues' formula.
Transform Transform::rotation(const Vec3& axis, double degrees, const Vec3& about) {
  const double angle = std::remainder(degrees, 360) * std::numbers::pi / 180;
  const bool is_quarter = std::fmod(degrees, 90) == 0;
  const double cosine = is_quarter ? std::round(std::cos(angle)) : std::cos(angle);
  const double sine = is_quarter ? std::round(std::sin(angle)) : std::sin(angle);
  const double length = length_of(axis);
  const Vec3 unit{axis[0] / length, axis[1] / length, axis[2] / length};
  Transform turn;
  for (Vec3& column : turn.columns) {
    const Vec3 along = scaled(unit, dot(unit, column));
    const Vec3 across = way_between(along, column);
    column = moved_by(moved_by(along, across, cosine), cross(unit, across), sine);
  }
  turn.shift = way_between(turn.of_way(about), about);
  return turn;
}

Transform Transform::upright(const Vec3& direction, const Vec3& origin) {
  const double length = length_of(direction);
  const Vec3 z{direction[0] / length, direction[1] / length, direction[2] / length};
  const Vec3 x = at_right_angles_to(z);
  return {{x, cross(z, x), z}, origin};
}

Transform Transform::from_numbers(std::span<const double> numbers) {
  const auto vector = [&](std::size_t i) {
    return Vec3{numbers[3 * i], numbers[3 * i + 1], numbers[3 * i + 2]};
  };
  return {{vector(0), vector(1), vector(2)}, vector(3)};
}

std::vector<double> Transform::numbers() const {
  std::vector<double> all;
  for (const Vec3& vector : {columns[0], columns[1], columns[2], shift})
    all.insert(all.end(), vector.begin(), vector.end());
  return all;
}

Bounds Transform::bounds_of_ring(double radius, double z) const {
  Vec3 reach{};
  for (int axis = 0; axis < 3; ++axis) reach[axis] = std::hypot(columns[0][axis], columns[1][axis]);
  return Bounds::at(of_point({0, 0, z})).grown(reach, radius);
}

Transform Transform::followed_by(const Transform& next) const {
  return {{next.of_way(columns[0]), next.of_way(columns[1]), next.of_way(columns[2])},
          next.of_point(shift)};
}

// By Cramer's rule.
Transform Transform::inverse() const {
  const double determinant = dot(columns[0], cross(columns[1], columns[2]));
  Transform back;
  for (int row = 0; row < 3; ++row) {
    const Vec3 minors = cross(columns[(row + 1) % 3], columns[(row + 2) % 3]);
    for (int column = 0; column < 3; ++column)
      back.columns[column][row] = minors[column] / determinant;
  }
  back.shift = scaled(back.of_way(shift), -1);
  return back;
}

bool Transform::has_inverse() const {
  return std::isnormal(dot(columns[0], cross(columns[1], columns[2]))) &&
         std::ranges::all_of(inverse().numbers(), [](double x) { return std::isfinite(x); });
}

bool Transform::keeps_axes() const {
  return std::ranges::all_of(columns, [](const Vec3& column) {
    return std::ranges::count_if(normalised(column),
                                 [](double x) { return std::fabs(x) > 1e-14; }) == 1;
  });
}

bool Transform::keeps_rings() const {
  return have_equal_lengths(columns[0], columns[1]) && are_square(columns[0], columns[1]) &&
         are_square(columns[0], columns[2]) && are_square(columns[1], columns[2]);
}

bool Transform::keeps_spheres() const {
  return keeps_rings() && have_equal_lengths(columns[0], columns[2]);
}

// The distance from an axis is convex. So it lies above its tangent plane, and is largest in a
// corner.
Bounds meridian_of(const Bounds& region, const Transform& transform) {
  const Vec3 centre = transform.of_point(region.centre());
  const auto [radius, height, unused] = meridian_of(centre);
  const Vec3 outward = radius > 0 ? Vec3{centre[0] / radius, centre[1] / radius, 0} : Vec3{};
  const double rise = region.spread(transform.pulled_back(unit_vector(2)));
  Bounds ranges{
      {larger(radius - region.spread(transform.pulled_back(outward)), 0.0), height - rise, 0},
      {radius, height + rise, 0}};
  for (int corner = 0; corner < 8; ++corner)
    ranges.hi[0] = larger(ranges.hi[0], meridian_of(transform.of_point(region.corner(corner)))[0]);
  return ranges;
}

}  // namespace poisson3d
