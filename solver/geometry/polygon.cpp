#include "solver/geometry/polygon.hpp"

namespace poisson3d {
namespace {

/// Twice the area of a triangle; positive if it runs counterclockwise.
double turn_of(const Vec3& a, const Vec3& b, const Vec3& c) {
  return cross(way_between(a, b), way_between(a, c))[2];
}

bool lies_on(const Vec3& from, const Vec3& to, const Vec3& point) {
  constexpr double rounding = 1e-12;
  return squared_distance(nearest_on_segment(from, to, point), point) <=
         rounding * rounding * squared_distance(from, to);
}

}  // namespace

Polygon::Polygon(const std::vector<Vec3>& points) {
  for (const Vec3& point : points) {
    while (size() >= 2 && lies_on(corner(-2), point, corner(-1))) corners_.pop_back();
    if (size() == 0 || point != corner(-1)) corners_.push_back(point);
  }
  // An outline that was worked out may close only to within rounding.
  while (size() >= 3 && lies_on(corner(-2), corner(0), corner(-1))) corners_.pop_back();
  while (size() >= 3 && lies_on(corner(-1), corner(1), corner(0))) corners_.erase(corners_.begin());

  double area = 0;
  for (int i = 0; i < size(); ++i) area += turn_of(corner(0), corner(i), corner(i + 1));
  if (area < 0) std::ranges::reverse(corners_);
  std::vector<BoundsTree::Leaf> leaves;
  leaves.reserve(corners_.size());
  for (int i = 0; i < size(); ++i)
    leaves.push_back({Bounds::at(corner(i)).hull(Bounds::at(corner(i + 1))), i});
  sides_ = BoundsTree(leaves);
}

std::optional<Vec3> Polygon::self_contact() const {
  std::optional<Vec3> found;
  for (int i = 0; i < size() && !found; ++i) {
    const Vec3& a = corner(i);
    const Vec3& b = corner(i + 1);
    sides_.while_meeting(Bounds::at(a).hull(Bounds::at(b)), [&](int j) {
      if (j == i || j == (i + 1) % size()) return true;
      const Vec3& c = corner(j);
      const Vec3& d = corner(j + 1);
      const double before = turn_of(a, b, c);
      const double after = turn_of(a, b, d);
      if (lies_on(a, b, c)) found = c;
      if (before * after < 0 && turn_of(c, d, a) * turn_of(c, d, b) < 0)
        found = part_way(c, d, before / (before - after));
      return !found;
    });
  }
  return found;
}

// By the count of the sides that a line from it towards +x crosses.
bool Polygon::contains(const Vec3& point) const {
  bool is_inside = false;
  sides_.for_each_meeting({point, {infinity, point[1], 0}}, [&](int i) {
    const Vec3& a = corner(i);
    const Vec3& b = corner(i + 1);
    if ((a[1] > point[1]) != (b[1] > point[1]) && (turn_of(a, b, point) > 0) == (b[1] > a[1]))
      is_inside = !is_inside;
  });
  return is_inside;
}

bool Polygon::crosses(int side, const Bounds& rectangle) const {
  const Vec3& a = corner(side);
  const Vec3& b = corner(side + 1);
  for (int axis = 0; axis < 2; ++axis) {
    if (larger(a[axis], b[axis]) <= rectangle.lo[axis] ||
        smaller(a[axis], b[axis]) >= rectangle.hi[axis])
      return false;
  }
  return std::fabs(turn_of(a, b, rectangle.centre())) <=
         rectangle.spread({a[1] - b[1], b[0] - a[0], 0});
}

// It cuts off ears: convex corners whose triangles hold no other corner. Passing on after each one
// keeps the triangles plump.
std::vector<Int3> Polygon::triangles() const {
  std::vector<int> before(corners_.size());
  std::vector<int> after(corners_.size());
  for (int i = 0; i < size(); ++i) before[after[i] = (i + 1) % size()] = i;
  const auto is_ear = [&](int i) {
    const Vec3& a = corner(before[i]);
    const Vec3& b = corner(i);
    const Vec3& c = corner(after[i]);
    bool is_empty = turn_of(a, b, c) > 0;
    if (!is_empty) return false;
    sides_.while_meeting(Bounds::at(a).hull(Bounds::at(b)).hull(Bounds::at(c)), [&](int j) {
      const Vec3& p = corner(j);
      is_empty = j == i || j == before[i] || j == after[i] || after[j] < 0 ||
                 turn_of(a, b, p) < 0 || turn_of(b, c, p) < 0 || turn_of(c, a, p) < 0;
      return is_empty;
    });
    return is_empty;
  };
  std::vector<Int3> found;
  for (int i = 0, left = size(), tries = 0; left >= 3;) {
    // Rounding may leave a last strip with no area, and so no ear.
    if (!is_ear(i) && ++tries <= left) {
      i = after[i];
      continue;
    }
    const Int3 ear = found.emplace_back(Int3{before[i], i, after[i]});
    before[after[ear[0]] = ear[2]] = ear[0];
    after[i] = -1;
    i = after[ear[2]];
    tries = 0;
    --left;
  }
  return found;
}

}  // namespace poisson3d
