#include "solver/surfaces/singularity.hpp"

#include <bit>
#include <numbers>

#include "solver/sampling/local_media.hpp"
#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// In steps. A longer reach gains little. An edge's correction fades out between the last two.
constexpr double longest_reach = 4, shortest_whole_reach = 2, shortest_reach = 1;
/// Round an axial grid's own axis, the stencil's error does not average out over the directions.
/// The charge of a rod there keeps an error of 1 / (7 reach^2).
constexpr double longest_rod_reach = 32, shortest_rod_reach = 6;
/// The electrodes and the media are looked at this many steps from a crease.
constexpr double sampling_depth = 1e-3;
/// Of the cells across a crease. The count of nodes within its reach grows with this.
constexpr double highest_aspect = 64;
/// Where a good conductor pinches in on an edge, S is all but a step, which no grid follows.
constexpr double least_exponent = 0.25;

/// Nothing, where it is not one number.
std::optional<double> constant_permittivity(const Scene& scene, int material) {
  if (axis_permittivities(scene, material) != nullptr) return std::nullopt;
  const Scalar* own = own_permittivity(scene, material);
  if (own == nullptr) return constant_of(scene.permittivity);
  return own->varies() ? std::nullopt : std::optional(own->constant);
}

}  // namespace

Singularity::Singularity(const Scene& scene, const Station& station)
    : scene_(&scene), station_(station), crease_(station.crease) {
  const Interval steps = station.steps_across(scene);
  step_ = steps.hi;
  if (step_ == 0 || crease_->wire_radius > thickest_wire * step_) return;
  kind_ = crease_->is_wire() ? find_wire() : find_wedge();
  if (kind_ != Kind::followed) return;
  const int material = scene.last_containing(scene.material_shapes, scene.folded(station.foot));
  if (axis_permittivities(scene, material) != nullptr) {
    kind_ = Kind::crowded;
    return;
  }

  // A node's links stick out by a step, and must not meet another medium.
  reach_ = std::min({reach_limit() * step_, room_between_walls(),
                     room_among(scene.electrode_shapes, false),
                     room_among(scene.material_shapes, true) - step_,
                     turning_radius(station.foot).value_or(infinity) - step_});
  // A wire that the grid lines miss has no charge but its correction's, which so must be whole.
  const double needed = crease_->is_axial_rod() ? shortest_rod_reach
                        : crease_->is_wire()    ? shortest_whole_reach
                                                : shortest_reach;
  if (reach_ < needed * step_ || steps.hi > highest_aspect * steps.lo) kind_ = Kind::crowded;
}

double Singularity::reach_limit() const {
  return crease_->is_axial_rod() ? longest_rod_reach : longest_reach;
}

int Singularity::electrode_at(const Vec3& point) const {
  return scene_->electrode_containing(scene_->folded(point));
}

Singularity::Kind Singularity::find_wire() {
  const Vec3& foot = station_.foot;
  const int on_axis = electrode_at(foot);
  if (on_axis != crease_->electrode) return on_axis == no_electrode ? Kind::past_end : Kind::absent;
  const Vec3 outward = crease_->first.normal(foot);
  const double radius = crease_->wire_radius + sampling_depth * step_;
  const int lines = crease_->is_axial_rod() ? 1 : 2;
  int buried = 0;
  for (int line = 0; line < lines; ++line) {
    const Vec3 way = line == 0 ? at_right_angles_to(station_.tangent)
                               : cross(station_.tangent, at_right_angles_to(station_.tangent));
    for (const double sign : {-1, 1}) {
      const Vec3 beside = moved_by(foot, lines == 1 ? outward : way, sign * radius);
      buried += static_cast<int>(electrode_at(beside) != no_electrode);
    }
  }
  return buried == 0 ? Kind::followed : buried == 2 * lines ? Kind::absent : Kind::crowded;
}

// The two faces and their continuations are four rays in the cross-section, with a sector after
// each. An edge is one sector in the electrode, or else one ray.
Singularity::Kind Singularity::find_wedge() {
  using std::numbers::pi;
  const Vec3 x = crease_->first.normal(station_.foot);
  const Vec3 other = crease_->second->normal(station_.foot);
  cosine_ = dot(x, other);
  sine_ = std::sqrt(1 - cosine_ * cosine_);
  const Vec3 y = normalised(moved_by(other, x, -cosine_));
  cross_axes_ = {x, y};
  const auto ray = [&, first = std::atan2(-cosine_, sine_)](int i) {
    return (i % 2 == 0 ? first : pi / 2) + pi * std::floor(i / 2.0);
  };
  const auto point_at = [&](double angle) {
    const Vec3 way = moved_by(scaled(x, std::cos(angle)), y, std::sin(angle));
    return moved_by(station_.foot, way, sampling_depth * step_);
  };
  const auto in_sector = [&](int i) { return point_at((ray(i) + ray(i + 1)) / 2); };
  unsigned rays = 0;
  unsigned sectors = 0;
  for (int i = 0; i < 4; ++i) {
    const int on_ray = electrode_at(point_at(ray(i)));
    if (on_ray != crease_->electrode && on_ray != no_electrode) return Kind::absent;  // A seam.
    rays |= on_ray == crease_->electrode ? 1U << i : 0;
    sectors |= electrode_at(in_sector(i)) == crease_->electrode ? 1U << i : 0;
  }
  const bool is_sheet = sectors == 0 && std::has_single_bit(rays);
  const unsigned own_rays = (sectors | sectors << 1 | sectors >> 3) & 15;
  if (!is_sheet && (!std::has_single_bit(sectors) || (rays & ~own_rays) != 0)) return Kind::absent;

  const int start = is_sheet ? std::countr_zero(rays) : std::countr_zero(sectors) + 1;
  std::vector<Wedge::Sector> media;
  for (int i = start; i < start + (is_sheet ? 4 : 3); ++i) {
    const int material =
        scene_->last_containing(scene_->material_shapes, scene_->folded(in_sector(i)));
    media.push_back({ray(i + 1) - ray(i), constant_permittivity(*scene_, material).value_or(1)});
  }
  wedge_ = Wedge(ray(start), media);
  face_angles_ = {ray(start), ray(start + static_cast<int>(media.size()))};
  is_sheet_ = is_sheet;
  if (wedge_.exponent() >= 1) return Kind::absent;
  return wedge_.exponent() < least_exponent ? Kind::crowded : Kind::followed;
}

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
  bool are_constant = constant_permittivity(*scene_, no_layer).has_value();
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
      are_constant = are_media && are_constant && constant_permittivity(*scene_, material);
    });
  });
  if (!are_media || !any_fits) return room;
  knows_the_media_ = are_constant;
  return are_constant ? room : 0;
}

std::array<double, 2> Singularity::place_of(const Vec3& point) const {
  const double x = crease_->first.height(point);
  return {x / step_, (crease_->second->height(point) - cosine_ * x) / (sine_ * step_)};
}

std::optional<double> Singularity::turning_radius(const Vec3& point) const {
  if (crease_->ring_radius > 0)
    return length_of(cross(way_between(crease_->origin, point), crease_->direction));
  if (scene_->grid.is_axial() && station_.tangent[1] != 0) return point[0];
  return std::nullopt;
}

// Round an axis, f / sqrt(radius) is harmonic but for a term in 1 / radius^2, if f is so in the
// plane.
double Singularity::at(const Vec3& point) const {
  double value = 0;
  if (crease_->is_wire()) {
    value = std::log1p(larger(crease_->first.height(point), 0.0) / crease_->wire_radius);
  } else {
    const auto [x, y] = place_of(point);
    value = wedge_.at(x, y);
  }
  const std::optional<double> radius = turning_radius(point);
  if (!radius) return value;
  // Where the steps grow, a link may reach as far as the axis.
  return value * std::sqrt(turning_radius(station_.foot).value_or(0) / larger(*radius, step_ / 2));
}

double Singularity::bend(const Vec3& point) const {
  return 1 / (4 * std::pow(turning_radius(point).value_or(infinity), 2));
}

double Singularity::distance(const Vec3& point) const {
  if (crease_->is_wire()) return crease_->first.height(point) / step_;
  const auto [x, y] = place_of(point);
  return std::sqrt(x * x + y * y);
}

double Singularity::weight(const Vec3& point) const {
  const double steps = reach_ / step_;
  const double fade = (steps - shortest_reach) / (shortest_whole_reach - shortest_reach);
  return smaller(fade, 1.0) * std::clamp(2 * (1 - distance(point) / steps), 0.0, 1.0);
}

bool Singularity::is_on_its_surface(const Vec3& point) const {
  const auto lies_in = [&](const Face& face) {
    // A smooth surface curves away from the plane of one facet.
    return std::fabs(face.height(point)) <= (face.surface < 0 ? sampling_depth / 10 : 0.05) * step_;
  };
  if (crease_->is_wire()) return lies_in(crease_->first);
  return (lies_in(crease_->first) || lies_in(*crease_->second)) && at(point) < 0.1;
}

// The potential's slopes along an edge's two faces give its slope in the whole cross-section. A
// sheet has one face, and a wire none.
std::vector<WeightedPoint> Singularity::continuation_to(const Vec3& point) const {
  if (crease_->is_wire()) {
    const Face& face = crease_->first;
    return {{moved_by(point, face.normal(point), -face.height(point)), 1}};
  }
  constexpr double reach = 0.5;
  const auto [x, y] = place_of(point);
  const Vec3 foot = moved_by(station_.foot, station_.tangent,
                             dot(way_between(station_.foot, point), station_.tangent));
  std::vector<WeightedPoint> taps{{foot, 1}};
  for (int face = 0; face < (is_sheet_ ? 1 : 2); ++face) {
    const double own = face_angles_.at(face);
    const double other = is_sheet_ ? own + std::numbers::pi / 2 : face_angles_.at(1 - face);
    const double weight =
        (x * std::sin(other) - y * std::cos(other)) / std::sin(other - own) / reach;
    const Vec3 way = moved_by(scaled(cross_axes_[0], std::cos(own)), cross_axes_[1], std::sin(own));
    taps.push_back({moved_by(foot, way, reach * step_), weight});
    taps.front().weight -= weight;
  }
  return taps;
}

}  // namespace poisson3d
