#include "solver/surfaces/creases.hpp"

#include <map>
#include <numbers>

namespace poisson3d {
namespace {

/// Where a crease runs along no axis.
constexpr double stations_in_a_step = 4;

/// Whether faces of different primitives may meet in an edge. In a union they make only grooves.
bool has_cuts(const Shape& shape) {
  const Recipe& recipe = shape.recipe();
  return !recipe.parts.empty() &&
         (recipe.kind != "union" ||
          std::ranges::any_of(recipe.parts, [](const ShapePtr& part) { return has_cuts(*part); }));
}

/// Sets the line in which two planes meet.
bool find_line(Crease& edge, const Face& plane, const Face& other) {
  if (are_parallel(plane.direction, other.direction)) return false;
  edge.direction = normalised(cross(plane.direction, other.direction));
  const Vec3 in_plane = cross(edge.direction, plane.direction);
  edge.origin = moved_by(plane.origin, in_plane,
                         -other.height(plane.origin) / dot(in_plane, other.direction));
  return true;
}

/// Sets the ring in which a cylinder or a cone meets a face that has the same axis, or lies
/// squarely across it. In a plane through that axis, both are straight lines.
bool find_ring(Crease& edge, const Face& round, const Face& other, double tolerance) {
  const bool is_on_axis =
      other.has_axis() &&
      length_of(round.across_part(way_between(round.origin, other.origin))) <= tolerance;
  if (!are_parallel(round.direction, other.direction) || !(other.is_plane() || is_on_axis))
    return false;
  const Vec3 outward = at_right_angles_to(round.direction);
  const Vec3 along = moved_by(scaled(outward, round.sine), round.direction, round.cosine);
  // From a point of the round face that lies clear of a cone's tip.
  const double to_start = round.sine * round.least_radius(edge.extent.hi);
  const Vec3 start = moved_by(moved_by(round.origin, outward, round.radius), along, to_start);
  const double slope = dot(other.normal(start), along);
  if (std::fabs(slope) <= least_angle) return false;
  const double way = to_start - other.height(start) / slope;
  edge.origin = moved_by(round.origin, round.direction, way * round.cosine);
  edge.direction = round.direction;
  edge.ring_radius = round.radius + way * round.sine;
  return edge.ring_radius > tolerance;
}

class CreaseSearch {
 public:
  CreaseSearch(const Scene& scene, int electrode, std::vector<Crease>& creases)
      : scene_(&scene),
        electrode_(electrode),
        shape_(&scene.electrode_shapes[electrode]),
        creases_(&creases) {}

  void run() {
    std::vector<const Shape*> primitives;
    shape_->for_each_primitive(scene_->frame.with_slack(), Shape::Holes::visited,
                               [&](const Shape& part) {
                                 if (numbers_.try_emplace(&part, primitives.size()).second)
                                   primitives.push_back(&part);
                               });
    const bool is_cut = has_cuts(*shape_);
    for (const Shape* part : primitives) {
      add_wires(*part);
      part->for_each_edge([&](const SharpEdge& edge) { add_edge(edge, *part, *part); });
      if (!is_cut) continue;
      const Bounds near = part->bounds().grown(scene_->frame.tolerance);
      shape_->for_each_primitive(near.intersection(scene_->frame.with_slack()),
                                 Shape::Holes::visited, [&](const Shape& other) {
                                   if (numbers_[&other] > numbers_[part])
                                     add_edges_between(*part, other);
                                 });
    }
  }

 private:
  /// Those that hold all over, within a region.
  std::vector<Face> faces_of(const Shape& part, const Bounds& region) const {
    std::vector<Face> faces;
    part.add_faces(region.grown(scene_->frame.tolerance), faces);
    std::erase_if(faces, [](const Face& face) { return face.is_local(); });
    return faces;
  }

  void add_wires(const Shape& part) {
    const Grid& grid = scene_->grid;
    for (const Face& face : faces_of(part, part.bounds())) {
      Crease wire{electrode_, {&part, &part}, face, {}, face.radius, face.origin, face.direction};
      wire.extent =
          part.bounds().intersection(face.extent).grown(scene_->grid.each(&Axis::largest_step));
      if (grid.is_axial() && face.square_axis() == 0) {
        wire.wire_radius = face.origin[0];
        wire.first = Face::across(0, wire.wire_radius);
        wire.origin = {0, grid[1].start(), 0};
        wire.direction = unit_vector(2);
      } else if (face.kind != Face::Kind::cylinder) {
        continue;
      }
      if (wire.wire_radius > 0 && wire.wire_radius <= thickest_wire * grid.largest_step())
        creases_->push_back(wire);
    }
  }

  void add_edges_between(const Shape& part, const Shape& other) {
    const Bounds shared = part.bounds().intersection(other.bounds());
    const std::vector<Face> others = faces_of(other, shared);
    for (const Face& first : faces_of(part, shared)) {
      for (const Face& second : others)
        add_edge({first, second, shared.intersection(first.extent).intersection(second.extent)},
                 part, other);
    }
  }

  void add_edge(const SharpEdge& edge, const Shape& part, const Shape& other) {
    const auto& [first, second, extent, room] = edge;
    // No shunts have room beside a solid's narrow face. A sheet's edge may be a seam all the same.
    if (room <= scene_->grid.least_step() * (1 + snap_distance) && !part.is_sheet(scene_->frame))
      return;
    if (first.has_axis() && second.is_plane())
      return add_edge({second, first, extent, room}, other, part);
    Crease crease{electrode_, {&part, &other}, first, second};
    crease.extent = extent;
    const bool has_curve =
        second.is_plane()
            ? first.is_plane() && find_line(crease, first, second)
            : second.has_axis() &&
                  find_ring(crease, second, first, std::ranges::max(scene_->frame.tolerance));
    if (!has_curve) return;
    if (first.surface >= 0 || second.surface >= 0) {
      const auto [lower, higher] = std::minmax(first.surface, second.surface);
      // A flat face has no number, but its plane tells it from the others.
      const double plane = lower >= 0 ? 0 : (first.surface < 0 ? first : second).height({});
      crease.curve =
          curves_.try_emplace({&part, lower, higher, plane}, creases_->size()).first->second;
    }
    creases_->push_back(crease);
  }

  const Scene* scene_;
  int electrode_;
  const Shape* shape_;
  std::vector<Crease>* creases_;
  std::map<const Shape*, std::size_t> numbers_;
  std::map<std::tuple<const Shape*, int, int, double>, int> curves_;
};

/// The way along a tangent in which a point first moves by one step along some axis.
double step_along(const Grid& grid, const Vec3& point, const Vec3& tangent) {
  double step = infinity;
  for (int axis = 0; axis < 3; ++axis)
    step = smaller(step, grid[axis].step_at(point[axis]) / std::fabs(tangent[axis]));
  return step;
}

/// The range of t for which `origin + t direction` lies within some bounds.
Interval part_within(const Crease& line, const Bounds& bounds) {
  Interval range{-infinity, infinity};
  for (int axis = 0; axis < 3; ++axis) {
    const double first = bounds.lo[axis] - line.origin[axis];
    const double second = bounds.hi[axis] - line.origin[axis];
    const double slope = line.direction[axis];
    if (first > second || (std::fabs(slope) <= least_angle && first * second > 0)) return {0, -1};
    if (std::fabs(slope) <= least_angle) continue;
    range = {larger(range.lo, smaller(first / slope, second / slope)),
             smaller(range.hi, larger(first / slope, second / slope))};
  }
  return range;
}

Station station_at(const Crease& crease, double way) {
  if (crease.ring_radius == 0)
    return {&crease, moved_by(crease.origin, crease.direction, way), crease.direction};
  const Vec3 start = at_right_angles_to(crease.direction);
  const double angle = way / crease.ring_radius;
  const Vec3 outward =
      moved_by(scaled(start, std::cos(angle)), cross(crease.direction, start), std::sin(angle));
  return {&crease, moved_by(crease.origin, outward, crease.ring_radius),
          cross(crease.direction, outward)};
}

/// One on each plane of nodes.
std::vector<Station> stations_along(int axis, const Scene& scene, const Crease& line,
                                    const Bounds& bounds) {
  std::vector<Station> stations;
  const Box planes = nodes_near(scene.grid, bounds, 0);
  for (int node = planes.lo[axis]; node < planes.hi[axis]; ++node) {
    if (node > 0 && scene.stated.grid[axis].is_flat()) break;
    Vec3 foot = line.origin;
    foot[axis] = scene.grid[axis].coordinate(node);
    stations.push_back({&line, foot, unit_vector(axis), 0});
  }
  return stations;
}

}  // namespace

bool Station::serves(const Vec3& point) const {
  const Vec3 way = way_between(foot, point);
  double along = dot(way, tangent);
  if (const double radius = crease->ring_radius; radius > 0)
    along = radius * std::atan2(along, radius + dot(way, cross(tangent, crease->direction)));
  return std::fabs(along) <= half_length * (1 + snap_distance);
}

Interval Station::steps_across(const Scene& scene) const {
  Interval steps{infinity, 0};
  for (int axis = 0; axis < 3; ++axis) {
    const double sine = std::sqrt(larger(1 - tangent[axis] * tangent[axis], 0.0));
    if (scene.lattice.count[axis] == 1 || are_parallel(tangent, unit_vector(axis))) continue;
    const Axis& along = scene.grid[axis];
    const double index = along.index(foot[axis]);
    for (const double link : {index - 0.5, index + 0.5}) {
      const double step = along.step(static_cast<int>(std::clamp(link, 0.0, along.cells() - 1.0)));
      steps = {smaller(steps.lo, step), larger(steps.hi, sine * step)};
    }
  }
  return steps;
}

std::vector<Crease> find_creases(const Scene& scene) {
  std::vector<Crease> creases;
  for (int electrode = 0; electrode < scene.electrode_shapes.size(); ++electrode)
    CreaseSearch(scene, electrode, creases).run();
  return creases;
}

std::vector<Station> stations_of(const Scene& scene, const Crease& crease) {
  const Bounds bounds =
      crease.extent.intersection(scene.frame.with_slack()).grown(scene.frame.tolerance, 0.5);
  const bool is_ring = crease.ring_radius > 0;
  const Interval range = is_ring ? Interval{0, 2 * std::numbers::pi * crease.ring_radius}
                                 : part_within(crease, bounds);
  if (range.lo > range.hi) return {};
  for (int axis = 0; axis < 3 && !is_ring; ++axis) {
    if (are_parallel(crease.direction, unit_vector(axis)))
      return stations_along(axis, scene, crease, bounds);
  }
  std::vector<Station> stations;
  for (double way = range.lo; way < range.hi;) {
    const Station start = station_at(crease, way);
    const double length = step_along(scene.grid, start.foot, start.tangent) / stations_in_a_step;
    // Most of a large ring may lie far outside the grid.
    const double gap = length_of(way_between(start.foot, bounds.nearest_to(start.foot)));
    const double end = smaller(way + larger(length, gap), range.hi);
    Station station = station_at(crease, (way + end) / 2);
    station.half_length = (end - way) / 2;
    if (bounds.meets(Bounds::at(station.foot))) stations.push_back(station);
    way = end;
  }
  return stations;
}

}  // namespace poisson3d
