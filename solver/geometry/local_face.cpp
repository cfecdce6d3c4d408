#include "solver/geometry/local_face.hpp"

namespace poisson3d {
namespace {

/// The samples lie this part of the region's width from the spot: half a step, for a laminate.
constexpr double reach_of_samples = 1.0 / 6;
/// As parts of the primitive's size. The first keeps them clear of rounding.
constexpr double least_reach = 1e-5, longest_reach = 0.03;
/// A sample that lies further from the tangent plane, over that reach, is of another face.
constexpr double steepest_rise = 0.3;

/// Finds the surface's height over its tangent plane, with lines along the axis nearest the normal.
class HeightGauge {
 public:
  HeightGauge(const Shape& primitive, const Bounds& region, const Vec3& normal, double reach)
      : primitive_(&primitive),
        normal_(normal),
        axis_(
            std::ranges::max(std::array{0, 1, 2}, {}, [&](int a) { return std::fabs(normal[a]); })),
        depth_(region.width(axis_) / 2),
        frame_{Bounds::everywhere(), scaled({reach, reach, reach}, least_angle)} {}

  /// Infinite, if the line through the point misses the surface.
  double height_at(const Vec3& point) {
    thread_local Intervals inside;
    inside.clear();
    primitive_->intersect(frame_, {point, axis_}, inside);
    double nearest = infinity;
    int count = 0;
    const auto note = [&](double end) {
      const double way = end - point[axis_];
      if (std::fabs(way) < std::fabs(nearest)) nearest = way;
      count += static_cast<int>(std::fabs(way) <= depth_);
    };
    for (const Interval piece : inside) {
      note(piece.lo);
      if (piece.hi > piece.lo) note(piece.hi);
    }
    is_alone_ = is_alone_ && count <= 1;
    return nearest * normal_[axis_];
  }

  bool is_alone() const { return is_alone_; }

 private:
  const Shape* primitive_;
  Vec3 normal_;
  int axis_;
  double depth_;
  Frame frame_;
  bool is_alone_ = true;
};

}  // namespace

// Central differences along two tangents give the slope and the mean curvature. A sphere of that
// curvature leaves as much of the body out as it adds.
bool add_local_face(const Shape& primitive, const Bounds& region, const SurfaceSpot& spot,
                    std::vector<Face>& faces) {
  const double size = primitive.bounds().longest_width();
  const double reach = std::clamp(reach_of_samples * region.longest_width(), least_reach * size,
                                  longest_reach * size);
  Vec3 normal = normalised(spot.normal);
  HeightGauge gauge(primitive, region, normal, reach);
  const Vec3 first = at_right_angles_to(normal);
  double mean_bend = 0;
  double largest_bend = 0;
  for (const Vec3& tangent : {first, cross(normal, first)}) {
    const double ahead = gauge.height_at(moved_by(spot.point, tangent, reach));
    const double behind = gauge.height_at(moved_by(spot.point, tangent, -reach));
    if (larger(std::fabs(ahead), std::fabs(behind)) > steepest_rise * reach) continue;
    const double bend = (ahead + behind) / (reach * reach);
    normal = moved_by(normal, tangent, (behind - ahead) / (2 * reach));
    mean_bend += bend / 2;
    largest_bend = larger(largest_bend, std::fabs(bend));
  }
  normal = normalised(normal);
  Face& face = faces.emplace_back(Face{{Face::Kind::plane, spot.point, normal}});
  if (std::fabs(mean_bend) * size > 1e-3)
    face = {{Face::Kind::sphere,
             moved_by(spot.point, normal, 1 / mean_bend),
             {},
             1 / std::fabs(mean_bend)}};
  face.local_radius = 1 / largest_bend;
  return gauge.is_alone();
}

}  // namespace poisson3d
