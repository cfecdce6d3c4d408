#include "solver/geometry/triangles.hpp"

#include <bit>
#include <cstdint>
#include <numeric>

namespace poisson3d {
namespace {

// The volumes that the segment spans with the triangle's edges are the weights of the crossing.
bool is_pierced(const Triangle& triangle, const Vec3& from, const Vec3& to) {
  constexpr double rounding = 1e-9;
  const Vec3 normal = triangle.area_vector();
  const double start = dot(normal, way_between(triangle.corners[0], from));
  const double end = dot(normal, way_between(triangle.corners[0], to));
  const double part = start / (start - end);
  if (!(part >= -rounding && part <= 1 + rounding)) return false;
  for (int k = 0; k < 3; ++k) {
    const Vec3 spanned = cross(way_between(from, triangle.corners[k]),
                               way_between(from, triangle.corners[(k + 1) % 3]));
    if (dot(spanned, way_between(from, to)) / (end - start) < -rounding) return false;
  }
  return true;
}

std::uint64_t hash_of(const Vec3& point) {
  std::uint64_t hash = 0;
  for (const double coordinate : point) {
    // Adding 0 makes a negative zero positive. The factor is 2^64 over the golden ratio.
    hash = (hash ^ std::bit_cast<std::uint64_t>(coordinate + 0.0)) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 32;
  }
  return hash * 0x9E3779B97F4A7C15U >> 32;
}

}  // namespace

[[gnu::flatten]] Vec3 Triangle::nearest_to(const Vec3& point) const {
  const Vec3 normal = area_vector();
  Vec3 nearest = corners[0];
  bool is_over_it = dot(normal, normal) > 0;
  for (int k = 0; k < 3; ++k) {
    const Vec3& from = corners[k];
    const Vec3& to = corners[(k + 1) % 3];
    is_over_it =
        is_over_it && dot(cross(way_between(from, to), way_between(from, point)), normal) >= 0;
    const Vec3 foot = nearest_on_segment(from, to, point);
    if (squared_distance(foot, point) < squared_distance(nearest, point)) nearest = foot;
  }
  if (!is_over_it) return nearest;
  return moved_by(point, normal,
                  -dot(normal, way_between(corners[0], point)) / dot(normal, normal));
}

// Two convex bodies that do not meet lie apart along an axis of the box, along the triangle's
// normal, or square to an edge of each: see Akenine-Moller, J. Graphics Tools 6 (2001) 29.
bool Triangle::crosses(const Bounds& region) const {
  const Bounds own = bounds();
  for (int axis = 0; axis < 3; ++axis) {
    if (own.hi[axis] <= region.lo[axis] || region.hi[axis] <= own.lo[axis]) return false;
  }
  if (region.holds(own)) return true;
  const Vec3 centre = region.centre();
  const auto lie_apart = [&](const Vec3& direction) {
    const auto along = [&](int k) { return dot(direction, way_between(centre, corners[k])); };
    const auto [least, most] = std::minmax({along(0), along(1), along(2)});
    return larger(least, -most) > region.spread(direction);
  };
  if (lie_apart(area_vector())) return false;
  for (int i = 0; i < 9; ++i) {
    if (lie_apart(cross(way_between(corners[i % 3], corners[(i + 1) % 3]), unit_vector(i / 3))))
      return false;
  }
  return true;
}

bool Triangle::touches(const Triangle& other) const {
  for (int k = 0; k < 3; ++k) {
    if (is_pierced(other, corners[k], corners[(k + 1) % 3]) ||
        is_pierced(*this, other.corners[k], other.corners[(k + 1) % 3]))
      return true;
  }
  return false;
}

Bounds Triangles::bounds() const {
  Bounds hull = Bounds::nowhere();
  for (const Vec3& vertex : vertices) hull = hull.hull(Bounds::at(vertex));
  return hull;
}

// The table is a hash table with open addressing. It holds the numbers of the distinct vertices.
void Triangles::weld() {
  std::vector<int> table(std::bit_ceil(vertices.size() + vertices.size() / 4 + 1), -1);
  std::vector<Vec3> distinct;
  for (Int3& triangle : corners) {
    for (int& vertex : triangle) {
      const Vec3& point = vertices[vertex];
      std::size_t slot = hash_of(point) & (table.size() - 1);
      while (table[slot] >= 0 && distinct[table[slot]] != point)
        slot = (slot + 1) & (table.size() - 1);
      if (table[slot] < 0) {
        table[slot] = static_cast<int>(distinct.size());
        distinct.push_back(point);
      }
      vertex = table[slot];
    }
  }
  vertices = std::move(distinct);
  std::erase_if(corners,
                [](const Int3& c) { return c[0] == c[1] || c[1] == c[2] || c[2] == c[0]; });
}

// A counting sort by each side's lower vertex, and then a sort by the higher one.
MeshEdges::MeshEdges(const Triangles& mesh) : sides_(3 * mesh.corners.size()) {
  const auto count = static_cast<int>(sides_.size());
  const auto lower = [&](int side) {
    return smaller(mesh.vertex_of(side), mesh.vertex_of(side, 1));
  };
  const auto higher = [&](int side) {
    return larger(mesh.vertex_of(side), mesh.vertex_of(side, 1));
  };
  std::vector<int> firsts(mesh.vertices.size() + 1);
  for (int side = 0; side < count; ++side) ++firsts[lower(side)];
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  for (int side = count - 1; side >= 0; --side) sides_[--firsts[lower(side)]] = side;
  starts_.reserve(sides_.size() / 2 + 1);
  for (std::size_t vertex = 0; vertex < mesh.vertices.size(); ++vertex) {
    std::ranges::sort(sides_.begin() + firsts[vertex], sides_.begin() + firsts[vertex + 1], {},
                      [&](int side) {
                        return std::pair{higher(side), side};
                      });
    for (int i = firsts[vertex]; i < firsts[vertex + 1]; ++i) {
      if (i == firsts[vertex] || higher(sides_[i]) != higher(sides_[i - 1])) starts_.push_back(i);
    }
  }
  starts_.push_back(count);
}

std::vector<int> MeshEdges::open_sides() const {
  std::vector<int> open;
  for_each([&](std::span<const int> sides) {
    if (sides.size() % 2 == 1) open.push_back(sides.front());
  });
  return open;
}

}  // namespace poisson3d
