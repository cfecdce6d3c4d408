#include "solver/spacing/shape_demands.hpp"

#include "solver/geometry/shapes.hpp"
#include "solver/spacing/parts.hpp"
#include "solver/spacing/surroundings.hpp"

namespace poisson3d {
namespace {

/// Of the base grid: the steps in a radius, and the most that one round part may ask for on an
/// axis.
constexpr double steps_in_a_radius = 2.5, most_steps_in_a_part = 16;
/// Likewise between a probe or a point charge and what lies nearest to it.
constexpr double steps_from_a_point = 3;
/// At an edge, the base step is this part of the body's size or of twice its gap, for an accuracy
/// of 1e-3. It goes with the fourth root of the accuracy.
constexpr double step_at_an_edge = 0.2;
/// Shunts leave a thin wire's charge off by up to 5e-4, so for a good accuracy the grid resolves
/// it.
constexpr double best_accuracy_of_thin_wires = 3e-3;
/// More probes, or more point charges, than this get no nodes of their own.
constexpr std::size_t most_points_on_nodes = 12;
constexpr std::ptrdiff_t most_planes_in_a_part = 24;

class ShapeSurvey {
 public:
  ShapeSurvey(const Problem& problem, double accuracy, Demands& demands)
      : problem_(&problem),
        grid_(&problem.structure.grid),
        parts_(problem),
        accuracy_(accuracy),
        screening_(problem.structure.screening_length),
        demands_(&demands) {
    for (const Material& material : problem.structure.materials)
      screening_ = smaller(screening_, material.screening_length.value_or(infinity));
  }

  void add_parts() const {
    for (const Part& part : parts_.all()) {
      for (const int axis : parts_.axes()) {
        has_flat_faces(*grid_, *part.shape, axis) ? add_faces(part, axis) : add_round(part, axis);
        add_planes(part, axis);
      }
    }
    for (int side = 0; side < side_count; ++side) {
      const Wall& wall = problem_->structure.walls[side];
      if (wall.kind == Wall::Kind::fixed || (wall.has_face_terms() && !wall.is_open()))
        (*demands_)[axis_of(side)].add_zone(parts_.region().place_of(side), screening_);
    }
  }

  /// The field at a probe varies over its distance from the nearest charge or surface, and that of
  /// a charge over its distance from the nearest probe or surface.
  void add_points(const std::vector<Vec3>& points, const std::vector<Vec3>& partners) const {
    if (points.empty()) return;
    const Surroundings surroundings(*problem_);
    for (const Vec3& point : points) {
      double reach = screening_;
      for (const Vec3& partner : partners) {
        const double distance = length_of(way_between(point, partner));
        if (distance > grid_->least_step() * snap_distance) reach = smaller(reach, distance);
      }
      for (const Part& part : parts_.all()) {
        const double distance = part.distance_to(Bounds::at(point));
        reach = smaller(reach, larger(distance, parts_.size_of(part) / 2));
      }
      const double spacing = surroundings.spacing_at(
          point, accuracy_, smaller(reach / steps_from_a_point, parts_.longest_side()));
      for (const int axis : parts_.axes()) {
        (*demands_)[axis].add_zone(point[axis], spacing);
        if (points.size() <= most_points_on_nodes) (*demands_)[axis].planes.push_back(point[axis]);
      }
    }
  }

 private:
  /// The short edges at the end of a long bar hold little of its error, so their steps may be
  /// longer.
  double slack_of(const Part& part, int axis) const {
    if (parts_.axes().size() < 3) return 1;
    const Bounds seen = part.shape->bounds().intersection(parts_.region());
    const auto [a, b] = axes_across(axis);
    const double edge = std::max({seen.width(a), seen.width(b), parts_.size_of(part)});
    return std::cbrt(larger(seen.width(axis) / edge, 1.0));
  }

  /// At an edge of a part, where that has some size.
  double step_beside(const Part& part, double size) const {
    const double scale = smaller(size, 2 * parts_.gap_around(part, size));
    return scale * step_at_an_edge * std::pow(accuracy_ / 1e-3, 0.25);
  }

  /// The faces and edges of a part that is no box or cylinder. Each has the size of the step, the
  /// slot or the rib that it bounds. Too many of them get even steps, and no nodes of their own.
  void add_planes(const Part& part, int axis) const {
    const std::span<const double> planes = part.shape->planes(axis);
    const Axis& along = (*grid_)[axis];
    AxisDemands& demands = (*demands_)[axis];
    if (std::ssize(planes) > most_planes_in_a_part) {
      const Interval seen{larger(planes.front(), along.start()),
                          smaller(planes.back(), along.end())};
      if (seen.lo < seen.hi)
        demands.zones.push_back({seen, (seen.hi - seen.lo) / most_steps_in_a_part});
      return;
    }
    const double size = parts_.size_of(part);
    const Interval ends{part.shape->bounds().lo[axis], part.shape->bounds().hi[axis]};
    for (std::size_t i = 0; i < planes.size(); ++i) {
      const double place = planes[i];
      double nearest = size;
      if (i > 0) nearest = smaller(nearest, 2 * (place - planes[i - 1]));
      if (i + 1 < planes.size()) nearest = smaller(nearest, 2 * (planes[i + 1] - place));
      const bool is_plain_end = (place == ends.lo || place == ends.hi) && nearest == size &&
                                has_flat_faces(*grid_, *part.shape, axis);
      if (is_plain_end || along.index(place) <= 0 || along.index(place) >= along.cells()) continue;
      demands.planes.push_back(place);
      demands.add_zone(place, smaller(screening_, step_beside(part, larger(nearest, size / 10))));
    }
  }

  /// A layer that runs through the whole grid needs only nodes on its faces. One that ends has
  /// edges, where the field is singular.
  void add_faces(const Part& part, int axis) const {
    const auto [a, b] = axes_across(axis);
    double spacing = screening_;
    if (parts_.ends_along(part, a) || parts_.ends_along(part, b)) {
      spacing = smaller(spacing, step_beside(part, parts_.size_of(part)) * slack_of(part, axis));
    }
    for (const int side : {lower_side(axis), upper_side(axis)}) {
      if (!parts_.ends_at(part, side)) continue;
      const double face = part.shape->bounds().place_of(side);
      (*demands_)[axis].planes.push_back(face);
      (*demands_)[axis].add_zone(face, spacing);
    }
  }

  /// A straight electrode with no end in the grid, whose shunts need only room around it.
  bool is_endless_wire(const Part& part) const {
    bool is_straight = false;
    for (int axis = 0; axis < 3; ++axis)
      is_straight = is_straight || (part.shape->radius_along(axis) == infinity &&
                                    !parts_.ends_along(part, axis) && !grid_->is_axial());
    return is_straight && part.electrode >= 0;
  }

  void add_round(const Part& part, int axis) const {
    const Bounds seen = part.shape->bounds().intersection(parts_.region());
    const double radius = part.shape->radius_along(axis);
    double spacing = smaller(radius / steps_in_a_radius, screening_);
    if (part.electrode >= 0) {
      // Across a narrow gap, the field is strong in a patch of this width.
      spacing = smaller(spacing, std::sqrt(radius * parts_.gap_around(part, radius)));
    }
    if (accuracy_ >= best_accuracy_of_thin_wires && is_endless_wire(part)) {
      const double room = parts_.gap_around(part, parts_.region().width(axis));
      if (room > 100 * radius) spacing = smaller(room / 4, screening_);
    }
    (*demands_)[axis].zones.push_back(
        {{seen.lo[axis], seen.hi[axis]}, larger(spacing, seen.width(axis) / most_steps_in_a_part)});
  }

  const Problem* problem_;
  const Grid* grid_;
  Parts parts_;
  double accuracy_;
  double screening_;  ///< The shortest screening length.
  Demands* demands_;
};

/// Of a long list, an even choice.
std::vector<Vec3> thinned(std::vector<Vec3> points) {
  constexpr std::size_t most = 256;
  if (points.size() <= most) return points;
  std::vector<Vec3> kept(most);
  for (std::size_t i = 0; i < most; ++i) kept[i] = points[i * points.size() / most];
  return kept;
}

}  // namespace

void add_shape_demands(const Problem& problem, const std::vector<Vec3>& probes, double accuracy,
                       Demands& demands) {
  const Structure& structure = problem.structure;
  std::vector<Vec3> charges;
  for (const auto& space_charge : problem.sources.space_charges) {
    for (const Charges& list : space_charge->charges) {
      for (const PointCharge& point : list.points)
        charges.push_back(structure.inside(point.at).value_or(point.at));
    }
  }
  charges = thinned(std::move(charges));
  const std::vector<Vec3> some_probes = thinned(probes);
  const ShapeSurvey survey(problem, accuracy, demands);
  survey.add_parts();
  survey.add_points(charges, some_probes);
  survey.add_points(some_probes, charges);
}

}  // namespace poisson3d
