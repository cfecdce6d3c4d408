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

/// Sets the curve of an edge whose first face is a plane. Returns false unless that is a straight
/// line, or a ring round a cylinder.
bool find_curve(Crease& edge, const Face& other) {
  const Face& plane = edge.first;
  edge.second = other;
  if (are_parallel(plane.direction, other.direction)) {
    edge.origin = moved_by(other.origin, plane.direction, -plane.height(other.origin));
    edge.direction = plane.direction;
    edge.ring_radius = other.radius;
    return other.kind == Face::Kind::cylinder;
  }
  edge.direction = normalised(cross(plane.direction, other.direction));
  const Vec3 in_plane = cross(edge.direction, plane.direction);
  edge.origin = moved_by(plane.origin, in_plane,
                         -other.height(plane.origin) / dot(in_plane, other.direction));
  return other.is_plane();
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
    shape_->for_each_primitive(scene_->frame.bounds, Shape::Holes::visited, [&](const Shape& part) {
      if (numbers_.try_emplace(&part, primitives.size()).second) primitives.push_back(&part);
    });
    const bool is_cut = has_cuts(*shape_);
    for (const Shape* part : primitives) {
      add_wires(*part);
      if (!is_cut) add_edges(*part, *part);
      if (!is_cut) continue;
      const Bounds near = part->bounds().grown(scene_->frame.tolerance);
      shape_->for_each_primitive(near.intersection(scene_->frame.bounds), Shape::Holes::visited,
                                 [&](const Shape& other) { add_edges(*part, other); });
    }
  }

 private:
  static std::vector<Face> faces_of(const Shape& part) {
    std::vector<Face> faces;
    if (!part.add_faces(faces)) faces.clear();
    return faces;
  }

  void add_wires(const Shape& part) {
    const Grid& grid = scene_->grid;
    for (const Face& face : faces_of(part)) {
      Crease wire{electrode_, {&part, &part}, face, {}, face.radius, face.origin, face.direction};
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

  /// Between a plane of one primitive and a face of another, or of the same. Two planes count once.
  void add_edges(const Shape& part, const Shape& other) {
    const std::vector<Face> own = faces_of(part);
    const std::vector<Face> others = faces_of(other);
    for (std::size_t i = 0; i < own.size(); ++i) {
      for (std::size_t j = 0; j < others.size() && own[i].is_plane(); ++j) {
        if (others[j].is_plane() && std::pair{numbers_[&other], j} <= std::pair{numbers_[&part], i})
          continue;
        Crease edge{electrode_, {&part, &other}, own[i]};
        if (find_curve(edge, others[j])) creases_->push_back(edge);
      }
    }
  }

  const Scene* scene_;
  int electrode_;
  const Shape* shape_;
  std::vector<Crease>* creases_;
  std::map<const Shape*, std::size_t> numbers_;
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
  Bounds bounds = crease.parts[0]->bounds().intersection(crease.parts[1]->bounds());
  if (crease.is_wire()) bounds = bounds.grown(scene.grid.each(&Axis::largest_step));
  bounds = bounds.intersection(scene.frame.bounds).grown(scene.frame.tolerance, 0.5);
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
