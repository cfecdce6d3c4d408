#include "solver/geometry/triangle_tree.hpp"

#include <atomic>
#include <optional>

#include "solver/geometry/face.hpp"

namespace poisson3d {
namespace {

/// A long, tilted triangle fills little of its bounds, and is cut into pieces: so many at most, of
/// one triangle and of a whole mesh.
constexpr int most_pieces = 32, most_pieces_in_all = 1 << 17;

/// Of a mesh whose triangles are all of one size.
constexpr double triangles_across_a_column = 8;

void add_pieces(Triangle triangle, int number, int most, std::vector<BoundsTree::Leaf>& leaves) {
  auto& [tip, left, right] = triangle.corners;
  for (int turn = 0; turn < 2; ++turn) {
    if (squared_distance(left, right) >
        smaller(squared_distance(tip, left), squared_distance(tip, right)))
      triangle.corners = {left, right, tip};
  }
  const Bounds whole = triangle.bounds();
  Vec3 widths = way_between(whole.lo, whole.hi);
  std::ranges::sort(widths);
  const double wanted = widths[1] / (2 * std::sqrt(squared_distance(left, right)));
  const int count = wanted > 1 ? static_cast<int>(smaller<double>(wanted, most)) : 1;
  const auto cut = [&](int i) {
    const double part = 1.0 * i / count;
    return Bounds::at(part_way(triangle.corners[0], triangle.corners[1], part))
        .hull(Bounds::at(part_way(triangle.corners[0], triangle.corners[2], part)));
  };
  for (int i = 0; i < count; ++i)
    leaves.push_back(
        {cut(i).hull(cut(i + 1)).grown_by(1e-14 * whole.magnitude()).intersection(whole), number});
}

std::vector<BoundsTree::Leaf> leaves_of_triangles(const Triangles& mesh) {
  // Few triangles are soon tested, however they lie.
  const int most =
      std::min({most_pieces, most_pieces_in_all / larger(mesh.size(), 1), mesh.size() / 16});
  std::vector<BoundsTree::Leaf> leaves;
  leaves.reserve(mesh.corners.size());
  for (int t = 0; t < mesh.size(); ++t)
    most > 1 ? add_pieces(mesh[t], t, most, leaves) : leaves.push_back({mesh[t].bounds(), t});
  return leaves;
}

/// A vertex, seen along a line that passes through the origin.
struct Seen {
  double x, y;
};

// Whether the line passes to the left of the way between two vertices. Rounding never turns the
// order of two products round, and where they round to the same number, their remainders decide. On
// the way itself, the line counts as moved by e along x and e^2 along y.
bool passes_left(Seen from, Seen to) {
  const double first = from.x * to.y;
  const double second = from.y * to.x;
  if (first != second) return first > second;
  const double rest = std::fma(from.x, to.y, -first) - std::fma(from.y, to.x, -second);
  if (rest != 0) return rest > 0;
  return from.y != to.y ? from.y > to.y : to.x > from.x;
}

bool passes_through(const std::array<Seen, 3>& corners) {
  const bool is_left = passes_left(corners[2], corners[0]);
  for (int k = 0; k < 3; ++k) {
    const Seen from = corners[k];
    const Seen to = corners[(k + 1) % 3];
    if ((from.x == to.x && from.y == to.y) || passes_left(from, to) != is_left) return false;
  }
  return true;
}

// Each vertex is rounded the same way for all its triangles, which so agree on each edge: see Woop,
// Benthin and Wald, J. Comput. Graph. Tech. 2 (2013) 65.
std::optional<double> crossing_of(const Triangle& triangle, const Vec3& point, int axis) {
  const auto [a, b] = axes_across(axis);
  const auto& corners = triangle.corners;
  std::array<Seen, 3> seen{};
  for (int k = 0; k < 3; ++k) seen[k] = {corners[k][a] - point[a], corners[k][b] - point[b]};
  std::array<double, 3> weights{};
  for (int k = 0; k < 3; ++k) {
    const Seen from = seen[(k + 1) % 3];
    const Seen to = seen[(k + 2) % 3];
    weights[k] = from.x * to.y - from.y * to.x;
  }
  // A weight has the true sign, or is 0. So only a line next to an edge needs the exact test.
  const double least = smaller(smaller(weights[0], weights[1]), weights[2]);
  const double most = larger(larger(weights[0], weights[1]), weights[2]);
  const double doubt = smaller(-least, most);
  if (doubt > 0 || (doubt == 0 && !passes_through(seen))) return std::nullopt;
  const double total = weights[0] + weights[1] + weights[2];
  const auto rise = [&](int k) { return weights[k] * (corners[k][axis] - corners[0][axis]); };
  return corners[0][axis] + (total == 0 ? 0 : (rise(1) + rise(2)) / total);
}

Bounds line_through(const Vec3& point, int axis) {
  Bounds line = Bounds::at(point);
  line.lo[axis] = -infinity;
  line.hi[axis] = infinity;
  return line;
}

}  // namespace

TriangleTree::TriangleTree(const Triangles& mesh)
    : BoundsTree(leaves_of_triangles(mesh)), mesh_(&mesh) {
  static std::atomic<std::size_t> count = 0;
  number_ = ++count;
  column_width_ =
      larger(triangles_across_a_column / std::sqrt(mesh.size()), 1e-3) * bounds().longest_width();
}

// Lines come in bunches, so each thread keeps the columns that it has used lately.
const ColumnIndex& TriangleTree::column_around(const Vec3& point, int axis) const {
  struct Column {
    std::size_t tree = 0;
    std::array<double, 2> place{};  ///< In widths.
    ColumnIndex index;
  };
  constexpr int side = 16;
  thread_local std::vector<Column> recent(std::size_t{3} * side * side);
  const auto [a, b] = axes_across(axis);
  const Vec3 within = way_between(bounds().lo, bounds().nearest_to(point));
  const std::array place{std::floor(within[a] / column_width_),
                         std::floor(within[b] / column_width_)};
  const auto slot = [&](int i) {
    return place.at(i) >= 0 ? (static_cast<std::size_t>(place.at(i)) + number_) % side : 0;
  };
  Column& column = recent[(axis * side + slot(0)) * side + slot(1)];
  if (column.tree == number_ && column.place == place) return column.index;
  column.tree = 0;  // In case there is no memory to fill it.
  Bounds region = bounds();
  for (int i = 0; i < 2; ++i) {
    const int across = i == 0 ? a : b;
    region.hi[across] = region.lo[across] + (place.at(i) + 1.001) * column_width_;
    region.lo[across] += (place.at(i) - 0.001) * column_width_;
  }
  column.index.fill(*this, region, axis);
  column.tree = number_;
  column.place = place;
  return column.index;
}

[[gnu::flatten]] std::span<const double> TriangleTree::crossings(const Vec3& point,
                                                                 int axis) const {
  thread_local std::vector<int> met;
  thread_local std::vector<double> places;
  met.clear();
  places.clear();
  column_around(point, axis).for_each_near(point, [&](int t) {
    const std::optional<double> place = crossing_of((*mesh_)[t], point, axis);
    if (!place || std::ranges::count(met, t) > 0) return;
    met.push_back(t);
    places.push_back(*place);
  });
  std::ranges::sort(places);
  return places;
}

bool TriangleTree::encloses(const Vec3& point) const {
  const std::span<const double> places = crossings(point, 0);
  return (std::ranges::lower_bound(places, point[0]) - places.begin()) % 2 == 1;
}

void TriangleTree::add_runs(const Vec3& point, int axis, double reach, Intervals& runs) const {
  for_each_meeting(line_through(point, axis).grown_by(reach), [&](int t) {
    const Triangle triangle = (*mesh_)[t];
    const Vec3 normal = normalised(triangle.area_vector());
    if (!(std::fabs(normal[axis]) <= least_angle) ||
        std::fabs(dot(normal, way_between(triangle.corners[0], point))) > reach)
      return;
    const Vec3 sideways = cross(normal, unit_vector(axis));
    Interval run{infinity, -infinity};
    for (int k = 0; k < 3; ++k) {
      const Vec3& from = triangle.corners[k];
      const Vec3& to = triangle.corners[(k + 1) % 3];
      const double start = dot(sideways, way_between(point, from));
      const double end = dot(sideways, way_between(point, to));
      if ((start > 0) == (end > 0)) continue;
      const double place = std::lerp(from[axis], to[axis], start / (start - end));
      run = {smaller(run.lo, place), larger(run.hi, place)};
    }
    if (run.lo <= run.hi) runs.push_back(run);
  });
}

// Regions come in runs that overlap, so the triangle that crossed the last one is tried first.
[[gnu::flatten]] bool TriangleTree::crosses(const Bounds& region) const {
  thread_local int last = 0;
  bool is_crossed = last < mesh_->size() && (*mesh_)[last].crosses(region);
  if (is_crossed) return true;
  while_meeting(region, [&](int t) {
    is_crossed = (*mesh_)[t].crosses(region);
    if (is_crossed) last = t;
    return !is_crossed;
  });
  return is_crossed;
}

bool TriangleTree::touches(const Triangle& triangle) const {
  bool is_touched = false;
  while_meeting(triangle.bounds(), [&](int t) {
    is_touched = (*mesh_)[t].touches(triangle);
    return !is_touched;
  });
  return is_touched;
}

}  // namespace poisson3d
