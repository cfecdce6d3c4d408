#include "solver/spacing/shape_demands.hpp"

#include "solver/geometry/shape_list.hpp"
#include "solver/geometry/shapes.hpp"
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
/// A part looks for the nearest face among so many neighbours.
constexpr int most_neighbours = 64;

/// A primitive of an electrode, a material or a density's shape.
struct Part {
  const Shape* shape;
  int electrode;  ///< Negative for the others.
};

double distance_between(const Bounds& first, const Bounds& second) {
  const Vec3 point = first.nearest_to(second.nearest_to(first.lo));
  return length_of(way_between(point, second.nearest_to(point)));
}

class ShapeSurvey {
 public:
  ShapeSurvey(const Problem& problem, double accuracy, Demands& demands)
      : problem_(&problem),
        grid_(&problem.structure.grid),
        frame_(Frame::of(*grid_)),
        accuracy_(accuracy),
        screening_(problem.structure.screening_length),
        demands_(&demands) {
    const Structure& structure = problem.structure;
    for (int axis = 0; axis < 3; ++axis) {
      if (!(*grid_)[axis].is_flat()) axes_.push_back(axis);
    }
    for (int e = 0; e < std::ssize(structure.electrodes); ++e)
      collect(*structure.electrodes[e].shape, e);
    for (const Material& material : structure.materials) {
      collect(*material.shape, -1);
      screening_ = smaller(screening_, material.screening_length.value_or(infinity));
    }
    for (const auto& space_charge : problem.sources.space_charges) {
      for (const Density& density : space_charge->densities) {
        if (density.shape) collect(*density.shape, -1);
      }
    }
    std::vector<ShapePtr> boxes;
    boxes.reserve(parts_.size());
    for (const Part& part : parts_) boxes.push_back(box_of(part.shape->bounds()));
    boxes_ = ShapeList(std::move(boxes));
  }

  void add_parts() const {
    for (const Part& part : parts_) {
      for (const int axis : axes_) {
        has_flat_faces(*grid_, *part.shape, axis) ? add_faces(part, axis) : add_round(part, axis);
        add_planes(part, axis);
      }
    }
    for (int side = 0; side < side_count; ++side) {
      const Wall& wall = problem_->structure.walls[side];
      if (wall.kind == Wall::Kind::fixed || (wall.has_face_terms() && !wall.is_open()))
        (*demands_)[axis_of(side)].add_zone(wall_place(side), screening_);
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
      for (const Part& part : parts_) {
        const double distance = distance_between(part.shape->bounds(), Bounds::at(point));
        reach = smaller(reach, larger(distance, size_of(part) / 2));
      }
      const double spacing = surroundings.spacing_at(
          point, accuracy_, smaller(reach / steps_from_a_point, longest_side()));
      for (const int axis : axes_) {
        (*demands_)[axis].add_zone(point[axis], spacing);
        if (points.size() <= most_points_on_nodes) (*demands_)[axis].planes.push_back(point[axis]);
      }
    }
  }

 private:
  void collect(const Shape& shape, int electrode) {
    const Bounds region = frame_.with_slack();
    shape.for_each_primitive(region, Shape::Holes::visited, [&](const Shape& part) {
      if (part.covers(frame_.bounds) != Cover::all) parts_.push_back({&part, electrode});
    });
  }

  double wall_place(int side) const { return frame_.bounds.place_of(side); }

  /// Whether a part's bounds end on a side, where the field can go round them.
  bool ends_at(const Part& part, int side) const {
    const int axis = axis_of(side);
    const double end = part.shape->bounds().place_of(side);
    const double room = is_upper(side) ? wall_place(side) - end : end - wall_place(side);
    const bool is_cut_by_free_space =
        part.electrode >= 0 && problem_->structure.walls[side].kind == Wall::Kind::free_space;
    return !(*grid_)[axis].is_flat() && (room > frame_.tolerance[axis] || is_cut_by_free_space);
  }
  bool ends_along(const Part& part, int axis) const {
    return ends_at(part, lower_side(axis)) || ends_at(part, upper_side(axis));
  }

  double longest_side() const {
    double longest = 0;
    for (const int axis : axes_) longest = larger(longest, frame_.bounds.width(axis));
    return longest;
  }

  /// Its least width, other than a sheet's thickness, and no more than the grid's length.
  double size_of(const Part& part) const {
    double size = longest_side();
    for (const int axis : axes_) {
      const double width = part.shape->bounds().width(axis);
      if (ends_along(part, axis) && width > frame_.tolerance[axis]) size = smaller(size, width);
    }
    return size;
  }

  /// From the part's bounds to those of another conductor or medium, or to a fixed wall, if that is
  /// under `limit`. Bounds that overlap say little, so then it is no less than a tenth of the
  /// limit.
  double gap_around(const Part& part, double limit) const {
    const Bounds& own = part.shape->bounds();
    double gap = limit;
    const auto note = [&](double distance, double least) {
      if (distance > std::ranges::max(frame_.tolerance))
        gap = smaller(gap, larger(distance, least));
    };
    for (int side = 0; side < side_count; ++side) {
      if (problem_->structure.walls[side].kind == Wall::Kind::fixed && ends_at(part, side))
        note(std::fabs(own.place_of(side) - wall_place(side)), 0);
    }
    int seen = 0;
    boxes_.while_meeting(own.grown({limit, limit, limit}), [&](int index) {
      const Part& other = parts_[index];
      if (other.shape == part.shape || (part.electrode >= 0 && other.electrode == part.electrode))
        return true;
      const Bounds& near = other.shape->bounds();
      note(distance_between(own, near), other.electrode >= 0 ? 0 : limit / 10);
      for (int side = 0; side < side_count && own.meets(near); ++side) {
        if (!ends_at(other, side)) continue;
        const double face = near.place_of(side);
        for (const double end : {own.lo[axis_of(side)], own.hi[axis_of(side)]})
          note(std::fabs(face - end), limit / 10);
      }
      return ++seen < most_neighbours;
    });
    return gap;
  }

  /// The short edges at the end of a long bar hold little of its error, so their steps may be
  /// longer.
  double slack_of(const Part& part, int axis) const {
    if (axes_.size() < 3) return 1;
    const Bounds seen = part.shape->bounds().intersection(frame_.bounds);
    const auto [a, b] = axes_across(axis);
    const double edge = std::max({seen.width(a), seen.width(b), size_of(part)});
    return std::cbrt(larger(seen.width(axis) / edge, 1.0));
  }

  /// At an edge of a part, where that has some size.
  double step_beside(const Part& part, double size) const {
    const double scale = smaller(size, 2 * gap_around(part, size));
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
    const double size = size_of(part);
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
    if (ends_along(part, a) || ends_along(part, b)) {
      spacing = smaller(spacing, step_beside(part, size_of(part)) * slack_of(part, axis));
    }
    for (const int side : {lower_side(axis), upper_side(axis)}) {
      if (!ends_at(part, side)) continue;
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
                                    !ends_along(part, axis) && !grid_->is_axial());
    return is_straight && part.electrode >= 0;
  }

  void add_round(const Part& part, int axis) const {
    const Bounds seen = part.shape->bounds().intersection(frame_.bounds);
    const double radius = part.shape->radius_along(axis);
    double spacing = smaller(radius / steps_in_a_radius, screening_);
    if (part.electrode >= 0) {
      // Across a narrow gap, the field is strong in a patch of this width.
      spacing = smaller(spacing, std::sqrt(radius * gap_around(part, radius)));
    }
    if (accuracy_ >= best_accuracy_of_thin_wires && is_endless_wire(part)) {
      const double room = gap_around(part, frame_.bounds.width(axis));
      if (room > 100 * radius) spacing = smaller(room / 4, screening_);
    }
    (*demands_)[axis].zones.push_back(
        {{seen.lo[axis], seen.hi[axis]}, larger(spacing, seen.width(axis) / most_steps_in_a_part)});
  }

  const Problem* problem_;
  const Grid* grid_;
  Frame frame_;
  double accuracy_;
  double screening_;  ///< The shortest screening length.
  Demands* demands_;
  std::vector<int> axes_;  ///< Those that are not flat.
  std::vector<Part> parts_;
  ShapeList boxes_;  ///< The parts' bounds.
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
