#include "solver/geometry/local_face.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// The face that a side of a profile sweeps out, around an axis of length 1 through a point.
Face swept_face(const Vec3& from, const Vec3& to, const Vec3& origin, const Vec3& axis) {
  const Vec3 way = normalised(from[1] <= to[1] ? way_between(from, to) : way_between(to, from));
  const Vec3 start = moved_by(origin, axis, from[1]);
  if (way[1] <= least_angle) return {{Face::Kind::plane, start, axis}};
  if (std::fabs(way[0]) <= least_angle) return {{Face::Kind::cylinder, start, axis, from[0]}};
  return {{Face::Kind::cone, start, axis, from[0], way[0], way[1]}};
}

/// The image of a profile that is turned about the z axis.
class Revolved final : public Shape {
 public:
  Revolved(Recipe recipe, const Bounds& bounds, Polygon profile, const Transform& placed)
      : Shape(std::move(recipe), bounds),
        profile_(std::move(profile)),
        placed_(placed),
        back_(placed.inverse()),
        is_round_(placed.keeps_rings()) {
    for (int side = 0; side < profile_.size(); ++side) {
      own_faces_.push_back(
          swept_face(profile_.corner(side), profile_.corner(side + 1), {}, unit_vector(2)));
      faces_.push_back(placed_face(side));
    }
    number_smooth_surfaces();
    find_planes();
  }

  double radius_along(int axis) const override {
    const bool is_stepped = std::ranges::count(own_faces_, Face::Kind::cone, &Face::kind) == 0;
    if (is_stepped && placed_.columns[0][axis] == 0 && placed_.columns[1][axis] == 0 &&
        are_parallel(normalised(placed_.columns[2]), unit_vector(axis)))
      return infinity;
    // A ring counts by its cross-section.
    const Bounds section = profile_.sides().bounds();
    const double radius =
        section.lo[0] > 0 ? smaller(section.hi[0], section.longest_width() / 2) : section.hi[0];
    return radius * smaller(length_of(placed_.columns[0]), length_of(placed_.columns[1]));
  }
  bool is_sheet(const Frame& /*frame*/) const override { return false; }
  std::span<const double> planes(int axis) const override { return planes_.at(axis); }
  ShapePtr transformed(const Transform& transform) const override {
    return revolved_of(profile_, placed_.followed_by(transform));
  }

  bool add_faces(const Bounds& region, std::vector<Face>& faces) const override {
    const Bounds seen = region.intersection(bounds());
    const Vec3 centre = back_.of_point(seen.centre());
    const auto distance = [&](int side) {
      return squared_distance(foot_on(side, centre), meridian_of(centre));
    };
    struct Met {
      int nearest;
      bool is_one_side = true;
    };
    std::vector<Met> surfaces;
    profile_.sides().while_meeting(meridian_of(seen, back_), [&](int side) {
      const int surface = faces_[side].surface;
      const auto known = std::ranges::find(
          surfaces, surface, [&](const Met& met) { return faces_[met.nearest].surface; });
      if (surface >= 0 && known != surfaces.end()) {
        *known = {distance(side) < distance(known->nearest) ? side : known->nearest, false};
      } else if (!is_on_axis(side)) {
        surfaces.push_back({side});
      }
      return surfaces.size() <= most_listed_faces;
    });
    if (surfaces.size() > most_listed_faces) return false;
    bool is_complete = true;
    for (const auto [side, is_one_side] : surfaces) {
      if (is_one_side && is_exact(side)) {
        faces.push_back(faces_[side]);
      } else {
        is_complete = add_local_face(*this, region, spot_on(side, centre), faces) && is_complete;
        faces.back().surface = faces_[side].surface;
      }
    }
    return is_complete;
  }

  void for_each_edge(const VisitEdge& visit) const override {
    for (int i = 0; i < profile_.size() && is_round_; ++i) {
      const Vec3& corner = profile_.corner(i);
      if (corner[0] > 0 && !is_smooth_at(i))
        visit({faces_[before(i)], faces_[i], placed_.bounds_of_ring(corner[0], corner[1])});
    }
  }

 private:
  int before(int side) const { return (side + profile_.size() - 1) % profile_.size(); }
  bool is_on_axis(int side) const {
    return profile_.corner(side)[0] == 0 && profile_.corner(side + 1)[0] == 0;
  }
  bool is_exact(int side) const { return is_round_ || own_faces_[side].is_plane(); }
  /// A corner, in the lengths that the transform gives it.
  Vec3 stretched(int i) const {
    return {profile_.corner(i)[0] * length_of(placed_.columns[0]),
            profile_.corner(i)[1] * length_of(placed_.columns[2]), 0};
  }
  bool is_smooth_at(int i) const {
    return profile_.corner(i)[0] > 0 &&
           dot(normalised(way_between(stretched(i - 1), stretched(i))),
               normalised(way_between(stretched(i), stretched(i + 1)))) > shallow_turn;
  }

  Face placed_face(int side) const {
    const Vec3& from = profile_.corner(side);
    const Vec3& to = profile_.corner(side + 1);
    Face face = is_round_ ? swept_face(stretched(side), stretched(side + 1), placed_.shift,
                                       normalised(placed_.columns[2]))
                          : Face{{Face::Kind::plane, placed_.of_point({0, 0, from[1]}),
                                  normalised(back_.pulled_back(unit_vector(2)))}};
    face.extent =
        placed_.bounds_of_ring(from[0], from[1]).hull(placed_.bounds_of_ring(to[0], to[1]));
    return face;
  }

  void number_smooth_surfaces() {
    int start = 0;
    while (start < profile_.size() && is_smooth_at(start)) ++start;
    for (int i = 1; i < profile_.size(); ++i) {
      const int side = (start + i) % profile_.size();
      if (!is_smooth_at(side)) continue;
      int& earlier = faces_[before(side)].surface;
      if (earlier < 0) earlier = side;
      faces_[side].surface = earlier;
    }
  }

  /// Those that hold a sharp ring, or touch it. The latter are where an axial grid cuts it.
  void find_planes() {
    for (int axis = 0; axis < 3 && placed_.keeps_axes(); ++axis) {
      std::vector<double>& places = planes_.at(axis);
      for (int i = 0; i < profile_.size(); ++i) {
        const Bounds ring = placed_.bounds_of_ring(profile_.corner(i)[0], profile_.corner(i)[1]);
        if (!is_smooth_at(i)) places.insert(places.end(), {ring.lo[axis], ring.hi[axis]});
      }
      std::ranges::sort(places);
      places.erase(std::unique(places.begin(), places.end()), places.end());
    }
  }

  /// These two take a point in the shape's own coordinates. The first is a point of the profile.
  Vec3 foot_on(int side, const Vec3& own) const {
    return nearest_on_segment(profile_.corner(side), profile_.corner(side + 1), meridian_of(own));
  }
  SurfaceSpot spot_on(int side, const Vec3& own) const {
    const Vec3 outward = Quadric{Quadric::Kind::cylinder, {}, unit_vector(2)}.normal(own);
    const Vec3 foot = foot_on(side, own);
    return {placed_.of_point(moved_by({0, 0, foot[1]}, outward, foot[0])),
            back_.pulled_back(own_faces_[side].normal(own))};
  }

  /// The axis is a side of the profile, but no surface.
  bool profile_holds(Vec3 point) const {
    point[0] = larger(point[0], least_angle * profile_.sides().bounds().hi[0]);
    return profile_.contains(point);
  }

  // The line's crossings with the sides' endless faces part it into stretches, each of which lies
  // wholly inside or outside.
  void trace(const Frame& /*frame*/, const Ray& ray, Intervals& inside) const override {
    Vec3 start = ray.point;
    const double middle = start[ray.axis] = bounds().centre()[ray.axis];
    const double half = bounds().width(ray.axis) / 2;
    const Vec3 from = back_.of_point(start);
    const Vec3& way = back_.columns[ray.axis];
    thread_local std::vector<double> ends;
    ends.assign({-half, half});
    const auto add_end = [&](double t) {
      if (std::fabs(t) < half) ends.push_back(t);
    };
    profile_.sides().while_passing(
        [&](const Bounds& ranges) { return may_pass(from, way, half, ranges); },
        [&](int side) {
          if (!is_on_axis(side)) own_faces_[side].for_each_crossing(from, way, 0, add_end);
          return true;
        });
    std::ranges::sort(ends);
    bool goes_on = false;
    for (std::size_t i = 1; i < ends.size(); ++i) {
      if (ends[i] == ends[i - 1]) continue;
      const bool holds =
          profile_holds(meridian_of(moved_by(from, way, (ends[i - 1] + ends[i]) / 2)));
      if (holds && !goes_on) inside.push_back({middle + ends[i - 1], 0});
      if (holds) inside.back().hi = middle + ends[i];
      goes_on = holds;
    }
  }

  /// Whether `from + t way` may lie within some ranges of the profile, for a t up to `half` in
  /// size.
  bool may_pass(const Vec3& from, const Vec3& way, double half, Bounds ranges) const {
    ranges = ranges.grown_by(least_angle * profile_.sides().bounds().magnitude());
    Interval t{-half, half};
    if (way[2] != 0) {
      const double first = (ranges.lo[1] - from[2]) / way[2];
      const double second = (ranges.hi[1] - from[2]) / way[2];
      t = {larger(t.lo, smaller(first, second)), smaller(t.hi, larger(first, second))};
    } else if (from[2] < ranges.lo[1] || from[2] > ranges.hi[1]) {
      return false;
    }
    if (t.lo > t.hi) return false;
    const auto across = [&](double part) {
      return Vec3{from[0] + part * way[0], from[1] + part * way[1], 0};
    };
    const auto radius = [](const Vec3& point) { return meridian_of(point)[0]; };
    return larger(radius(across(t.lo)), radius(across(t.hi))) >= ranges.lo[0] &&
           radius(nearest_on_segment(across(t.lo), across(t.hi), {})) <= ranges.hi[0];
  }

  Cover judge(const Bounds& region) const override {
    const Bounds ranges = meridian_of(region.intersection(bounds()), back_);
    bool is_crossed = false;
    profile_.sides().while_meeting(ranges, [&](int side) {
      is_crossed = profile_.crosses(side, ranges);
      return !is_crossed;
    });
    return is_crossed ? Cover::part : of_whole(region, profile_holds(ranges.centre()));
  }

  Polygon profile_;
  Transform placed_, back_;
  bool is_round_;
  /// For each side, before the transform and after it. The latter holds only where `is_exact`.
  std::vector<Face> own_faces_, faces_;
  std::array<std::vector<double>, 3> planes_;
};

}  // namespace

ShapePtr make_revolved(Recipe recipe) {
  const std::vector<double>& numbers = recipe.numbers;
  if (numbers.size() < Transform::number_count) return nullptr;
  const Transform placed = Transform::from_numbers(numbers);
  std::vector<Vec3> points;
  Bounds bounds = Bounds::nowhere();
  for (std::size_t i = Transform::number_count; i + 1 < numbers.size(); i += 2) {
    if (numbers[i] < 0) return nullptr;
    points.push_back({numbers[i], numbers[i + 1], 0});
    bounds = bounds.hull(placed.bounds_of_ring(numbers[i], numbers[i + 1]));
  }
  Polygon profile(points);
  if (profile.size() < 3 || !placed.has_inverse()) return nullptr;
  return std::make_shared<Revolved>(std::move(recipe), bounds, std::move(profile), placed);
}

ShapePtr revolved_of(const Polygon& profile, const Transform& transform) {
  Recipe recipe{"revolved", transform.numbers()};
  for (const Vec3& corner : profile.corners())
    recipe.numbers.insert(recipe.numbers.end(), {corner[0], corner[1]});
  return make_shape(std::move(recipe));
}

ShapePtr cone_of(std::array<double, 2> radii, double length, const Transform& transform) {
  return revolved_of(Polygon({{0, 0, 0}, {radii[0], 0, 0}, {radii[1], length, 0}, {0, length, 0}}),
                     transform);
}

}  // namespace poisson3d
