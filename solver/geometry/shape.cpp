#include "solver/geometry/shape.hpp"

#include <algorithm>

#include "solver/geometry/shapes.hpp"

namespace poisson3d {

Frame Frame::of(const Grid& grid) {
  Frame frame{Bounds::of(grid), grid.each(&Axis::tolerance), grid.is_axial()};
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid[axis].is_flat()) continue;
    frame.tolerance[axis] = snap_distance * grid.least_step();
    frame.bounds.lo[axis] -= sheet_reach * frame.tolerance[axis];
    frame.bounds.hi[axis] += sheet_reach * frame.tolerance[axis];
  }
  return frame;
}

void Shape::intersect(const Frame& frame, const Ray& ray, Intervals& inside) const {
  for (const int axis : axes_across(ray.axis)) {
    const double margin = sheet_reach * frame.tolerance[axis];
    if (ray.point[axis] < bounds_.lo[axis] - margin) return;
    if (ray.point[axis] > bounds_.hi[axis] + margin) return;
  }
  trace(frame, ray, inside);
}

void Shape::intersect_closed(const Frame& frame, const Ray& ray, Intervals& inside) const {
  const auto [a, b] = axes_across(ray.axis);
  inside.clear();
  for (int corner = 0; corner < 4; ++corner) {
    Ray moved = ray;
    moved.point[a] += corner % 2 == 0 ? -frame.tolerance[a] : frame.tolerance[a];
    moved.point[b] += corner / 2 == 0 ? -frame.tolerance[b] : frame.tolerance[b];
    intersect(frame, moved, inside);
  }
  unite(inside, frame.tolerance[ray.axis]);
}

bool Shape::contains(const Frame& frame, const Vec3& point) const {
  const Bounds near = Bounds::at(point).grown(frame.tolerance, sheet_reach);
  const Cover cover = covers(near);
  if (cover != Cover::part) return cover == Cover::all;
  thread_local Intervals inside;
  // A tilted sheet shows only along the axis that crosses it most squarely.
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
    intersect_closed(frame, {point, axis, {near.lo[axis], near.hi[axis]}}, inside);
    return std::ranges::any_of(inside, [&](const Interval& piece) {
      return piece.lo - frame.tolerance[axis] <= point[axis] &&
             point[axis] <= piece.hi + frame.tolerance[axis];
    });
  });
}

Cover Shape::covers(const Bounds& region) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (region.hi[axis] <= bounds_.lo[axis] || bounds_.hi[axis] <= region.lo[axis])
      return Cover::none;
  }
  return judge(region);
}

bool Shape::is_sheet(const Frame& frame) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (bounds_.width(axis) <= frame.tolerance[axis]) return true;
  }
  return false;
}

void Shape::for_each_edge(const VisitEdge& visit) const {
  std::vector<Face> faces;
  add_faces(bounds_, faces);
  std::erase_if(faces, [](const Face& face) { return face.is_local(); });
  for (std::size_t i = 0; i < faces.size(); ++i) {
    for (std::size_t j = i + 1; j < faces.size(); ++j) visit({faces[i], faces[j], bounds_});
  }
}

ShapePtr Shape::transformed(const Transform& transform) const {
  Recipe moved = recipe_;
  for (ShapePtr& part : moved.parts) {
    part = part->transformed(transform);
    if (!part) return nullptr;
  }
  return make_shape(std::move(moved));
}

void Shape::for_each_primitive(const Bounds& region, Holes /*holes*/, const Visit& visit) const {
  if (bounds_.meets(region)) visit(*this);
}

bool has_flat_faces(const Grid& grid, const Shape& primitive, int axis) {
  const auto is_straight = [&](int along) {
    return grid[along].is_flat() || primitive.radius_along(along) == infinity;
  };
  return is_straight(axis) || std::ranges::all_of(axes_across(axis), is_straight);
}

std::vector<double> flat_places(const Grid& grid, const Shape& primitive, int axis) {
  const std::span<const double> planes = primitive.planes(axis);
  std::vector<double> places(planes.begin(), planes.end());
  if (has_flat_faces(grid, primitive, axis))
    places.insert(places.end(), {primitive.bounds().lo[axis], primitive.bounds().hi[axis]});
  return places;
}

}  // namespace poisson3d
