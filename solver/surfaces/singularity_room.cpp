// The room that walls and other faces leave for a singularity's form.

#include "solver/sampling/local_media.hpp"
#include "solver/sampling/near_faces.hpp"
#include "solver/surfaces/singularity.hpp"

namespace poisson3d {

// A wall's nodes are told the flux of S through it, so only a wall that runs right beside the
// crease is in the way. A crease may lie in a wall that is not fixed, if S is symmetric about that.
double Singularity::room_between_walls() const {
  double room = infinity;
  for (int side = 0; side < side_count; ++side) {
    const int axis = axis_of(side);
    const Axis& along = scene_->grid[axis];
    if (scene_->stated.grid[axis].is_flat() || are_parallel(station_.tangent, unit_vector(axis)))
      continue;
    // The crease's own images lie a period away, and one node cannot tell them apart.
    if (scene_->lattice.count[axis] == 1) return 0;
    if (scene_->is_periodic(axis)) room = smaller(room, along.length() - 2 * crease_->wire_radius);
    if (scene_->is_periodic(axis) || std::fabs(station_.tangent[axis]) > 0.1) continue;
    const double gap =
        std::fabs(station_.foot[axis] - (is_upper(side) ? along.end() : along.start()));
    if (gap >= crease_->wire_radius + along.step_at(station_.foot[axis]) - along.tolerance())
      continue;
    const auto is_square = [&](const Face& face) {
      const double cosine = std::fabs(face.normal(station_.foot)[axis]);
      return smaller(cosine, 1 - cosine) <= least_angle;
    };
    const bool is_symmetric =
        gap <= along.tolerance() && scene_->walls[side].kind != Wall::Kind::fixed &&
        (crease_->is_wire() || (is_square(crease_->first) && is_square(*crease_->second)));
    if (!is_symmetric) return 0;
  }
  return room;
}

/// Whether S holds in spite of a face: one of its own, one that the crease pierces squarely, or an
/// interface that runs through a wire's axis. Only square interfaces have links that allow for it.
bool Singularity::fits_its_form(const Face& face, const Shape* primitive, bool is_medium) const {
  if (face.surface >= 0 && !crease_->is_wire() &&
      ((primitive == crease_->parts[0] && face.surface == crease_->first.surface) ||
       (primitive == crease_->parts[1] && face.surface == crease_->second->surface)))
    return true;
  const double tolerance = 10 * snap_distance * step_;
  const auto is_same = [&](const Face& own) {
    return std::fabs(own.level_of(face, tolerance).value_or(infinity)) <= tolerance;
  };
  if (is_medium && !face.square_axis()) return false;
  if (face.is_plane() && are_parallel(face.direction, station_.tangent)) return true;
  if (!crease_->is_wire()) return is_same(crease_->first) || is_same(*crease_->second);
  if (!is_medium) return is_same(crease_->first);
  return std::fabs(dot(face.direction, station_.tangent)) <= least_angle &&
         std::fabs(face.height(station_.foot)) <= tolerance;
}

/// A face on a wall parts nothing, nor does one on a seam if its primitive fills the period.
bool Singularity::lies_within_grid(const Face& face, const Shape& primitive) const {
  const std::optional<int> axis = face.square_axis();
  if (!axis) return true;
  const Axis& along = scene_->grid[*axis];
  const double index = along.index(face.origin[*axis]);
  if (index > 0 && index < along.cells()) return true;
  const bool fills_period = along.index(primitive.bounds().lo[*axis]) <= 0 &&
                            along.index(primitive.bounds().hi[*axis]) >= along.cells();
  return scene_->is_periodic(*axis) && along.spans(face.origin[*axis]) && !fills_period;
}

/// The distance to the nearest face that is in the way, in this period or in a neighbouring one.
double Singularity::room_among(const ShapeList& shapes, bool are_media) {
  const double radius = crease_->wire_radius + (reach_limit() + 1) * step_;
  Box periods = Box::at({});
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = scene_->grid[axis];
    if (!scene_->is_periodic(axis) || scene_->lattice.count[axis] == 1) continue;
    if (station_.foot[axis] - radius < along.start()) periods.lo[axis] = -1;
    if (station_.foot[axis] + radius > along.end()) periods.hi[axis] = 2;
  }
  double room = infinity;
  bool any_fits = false;
  bool are_constant = isotropic_constant(*scene_, no_layer).has_value();
  for_each_node(periods, [&](Int3 period) {
    Vec3 shift{};
    for (int axis = 0; axis < 3; ++axis) shift[axis] = period[axis] * scene_->grid[axis].length();
    const Vec3 foot = way_between(shift, station_.foot);
    const Bounds region = Bounds::at(foot).grown({radius, radius, radius});
    thread_local NearFaces near;
    near.clear();
    near.add(shapes, region);
    if (!near.is_complete()) room = 0;
    for (auto [face, primitive] : near.entries()) {
      const double to_bounds = primitive->bounds().intersection(face.extent).distance_to(foot);
      const double distance = larger(std::fabs(face.height(foot)), to_bounds);
      if (distance >= radius || !lies_within_grid(face, *primitive)) continue;
      face.origin = moved_by(face.origin, shift, 1);
      const bool fits = fits_its_form(face, primitive, are_media);
      any_fits = any_fits || fits;
      if (!fits) room = smaller(room, distance - crease_->wire_radius);
    }
    shapes.for_each_meeting(region, [&](int material) {
      are_constant = are_media && are_constant && isotropic_constant(*scene_, material);
    });
  });
  if (!are_media || !any_fits) return room;
  knows_the_media_ = are_constant;
  return are_constant ? room : 0;
}

}  // namespace poisson3d
