#include "solver/surfaces/singularity.hpp"

#include <bit>
#include <numbers>

#include "solver/sampling/local_media.hpp"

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
    media.push_back({ray(i + 1) - ray(i), isotropic_constant(*scene_, material).value_or(1)});
  }
  wedge_ = Wedge(ray(start), media);
  face_angles_ = {ray(start), ray(start + static_cast<int>(media.size()))};
  is_sheet_ = is_sheet;
  if (wedge_.exponent() >= 1) return Kind::absent;
  return wedge_.exponent() < least_exponent ? Kind::crowded : Kind::followed;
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
