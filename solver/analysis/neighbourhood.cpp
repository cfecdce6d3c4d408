#include "solver/analysis/neighbourhood.hpp"

#include <map>

namespace poisson3d {

Vec3 offset_between(const Grid& grid, const Vec3& from, const Vec3& to) {
  Vec3 offset{};
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = grid[axis];
    offset[axis] = along.is_even() ? along.index(to[axis]) - along.index(from[axis])
                                   : (to[axis] - from[axis]) / along.step_at(from[axis]);
  }
  return offset;
}

Neighbourhood::Neighbourhood(const Discretization& discretization, const Vec3& point,
                             const Read& read)
    : discretization_(&discretization),
      scene_(&discretization.scene),
      grid_(&scene_->grid),
      centre_(point) {
  constexpr double reach = 1.9999;
  box_ = nodes_near(*grid_, {centre_, centre_}, reach).intersection(grid_->stated_box());
  Box periods;
  for (int axis = 0; axis < 3; ++axis) {
    const double index = (*grid_)[axis].index(centre_[axis]);
    if (scene_->is_periodic(axis))
      box_ = box_.with(axis, static_cast<int>(std::ceil(index - reach)),
                       static_cast<int>(std::floor(index + reach)) + 1);
    periods =
        periods.with(axis, period_of(axis, box_.lo[axis]), period_of(axis, box_.hi[axis] - 1) + 1);
  }
  for_each_node(periods, [&](Int3 period) {
    Box own = box_;
    for (int axis = 0; axis < 3; ++axis) {
      const int shift = period[axis] * scene_->lattice.count[axis];
      own = own.with(axis, box_.lo[axis] - shift, box_.hi[axis] - shift);
    }
    own = own.intersection(grid_->box());
    patches_.push_back({period, own, Medium(*scene_, own), read(Quantity::potential, own),
                        read(Quantity::field, own)});
    const Bounds region =
        region_around(*grid_, own, 1, 1).grown(scene_->frame.tolerance, sheet_reach);
    for (const int e : scene_->electrode_shapes.meeting(region))
      bodies_.push_back({e, period, &scene_->electrode_shapes[e], region});
  });
}

int Neighbourhood::period_of(int axis, double index) const {
  const int cells = (*grid_)[axis].cells();
  if (!scene_->lattice.periodic[axis] || (index >= 0 && index <= cells)) return 0;
  return static_cast<int>(std::floor(index / cells));
}

const Neighbourhood::Patch& Neighbourhood::patch_at(const Vec3& point) const {
  Int3 period{};
  for (int axis = 0; axis < 3; ++axis) {
    period[axis] = std::clamp(period_of(axis, (*grid_)[axis].index(point[axis])),
                              patches_.front().period[axis], patches_.back().period[axis]);
  }
  return *std::ranges::find(patches_, period, &Patch::period);
}

Vec3 Neighbourhood::moved(Vec3 point, Int3 period, int sign) const {
  for (int axis = 0; axis < 3; ++axis) point[axis] += sign * period[axis] * (*grid_)[axis].length();
  return point;
}

Int3 Neighbourhood::own_node(const Patch& patch, Int3 at) const {
  for (int axis = 0; axis < 3; ++axis) at[axis] -= patch.period[axis] * scene_->lattice.count[axis];
  return at;
}

double Neighbourhood::potential(Int3 at) const {
  const Patch& patch = patch_at(grid_->position(at));
  return patch.potential[patch.box.linear_index(own_node(patch, at))];
}

Vec3 Neighbourhood::field(Int3 at) const {
  const Patch& patch = patch_at(grid_->position(at));
  const Index first = 3 * patch.box.linear_index(own_node(patch, at));
  return {patch.field[first], patch.field[first + 1], patch.field[first + 2]};
}

bool Neighbourhood::is_covered(Int3 at) const {
  return discretization_->coverage.covers(
      scene_->lattice.wrapped(own_node(patch_at(grid_->position(at)), at)));
}

int Neighbourhood::material(const Vec3& point) const {
  const Patch& patch = patch_at(point);
  const Vec3 own = moved(point, patch.period, -1);
  return patch.medium.material_at(patch.medium.layers_at(own), own);
}

double Neighbourhood::permittivity(const Vec3& point, std::optional<int> axis) const {
  const Patch& patch = patch_at(point);
  const Vec3 own = moved(point, patch.period, -1);
  return (axis ? patch.medium.along(*axis) : patch.medium)
      .at_point(patch.medium.layers_at(own), own);
}

double Neighbourhood::along_link(Int3 at, int axis, Interval part) const {
  Vec3 middle = grid_->position(at);
  middle[axis] = (*grid_)[axis].coordinate(at[axis] + 0.5);
  const Patch& patch = patch_at(middle);
  const Int3 own = own_node(patch, at);
  return patch.medium.along_link(patch.medium.layers_around(own), own, axis, part);
}

std::vector<Stretch> Neighbourhood::media_on(Vec3 through, int axis, int link) const {
  through[axis] = (*grid_)[axis].coordinate(link + 0.5);
  const Patch& patch = patch_at(through);
  const Vec3 own = moved(through, patch.period, -1);
  Int3 at{};
  at[axis] = link - patch.period[axis] * scene_->lattice.count[axis];
  if (at[axis] < 0 || at[axis] >= (*grid_)[axis].cells()) return {};
  for (const int across : axes_across(axis)) {
    const auto nearest = static_cast<int>(std::round((*grid_)[across].index(own[across])));
    at[across] = std::clamp(nearest, patch.box.lo[across], patch.box.hi[across] - 1);
  }
  std::vector<Stretch> media =
      patch.medium.beside_link(patch.medium.layers_around(at), at, axis, own);
  for (Stretch& stretch : media) {
    stretch.lo += through[axis] - own[axis];
    stretch.hi += through[axis] - own[axis];
  }
  return media;
}

std::vector<double> Neighbourhood::interfaces_on(const Vec3& through, int axis) const {
  std::vector<double> places;
  std::optional<Stretch> last;
  for (int link = box_.lo[axis] - 1; link < box_.hi[axis]; ++link) {
    bool starts_link = true;
    for (const Stretch& stretch : media_on(through, axis, link)) {
      // A line is cut at every node too. Only another material or a marked change counts there.
      if (last && stretch.lo - last->hi <= scene_->frame.tolerance[axis] &&
          (!starts_link || stretch.material != last->material ||
           are_distinct_media(stretch.permittivity, last->permittivity)))
        places.push_back(stretch.lo);
      last = stretch;
      starts_link = false;
    }
  }
  return places;
}

std::vector<Neighbourhood::Crossing> Neighbourhood::electrodes_on(const Vec3& through,
                                                                  int axis) const {
  const double tolerance = scene_->frame.tolerance[axis];
  const double lo = (*grid_)[axis].coordinate(box_.lo[axis] - 1) - tolerance;
  const double hi = (*grid_)[axis].coordinate(box_.hi[axis]) + tolerance;
  std::vector<Crossing> crossings;
  for (const Body& body : bodies_) {
    for (const Interval piece : pieces(body, {through, axis}, true)) {
      if (piece.hi >= lo && piece.lo <= hi)
        crossings.push_back({{larger(piece.lo, lo), smaller(piece.hi, hi)}, body.electrode});
    }
  }
  std::ranges::sort(crossings, {}, [](const Crossing& crossing) { return crossing.range.lo; });
  return crossings;
}

// The grid clips a shape, on a periodic axis too.
Intervals Neighbourhood::pieces(const Body& body, const Ray& ray, bool closed) const {
  const Ray own{moved(ray.point, body.period, -1),
                ray.axis,
                {body.region.lo[ray.axis], body.region.hi[ray.axis]}};
  for (const int axis : axes_across(ray.axis)) {
    if (!(*grid_)[axis].spans(own.point[axis])) return {};
  }
  Intervals inside;
  if (closed) {
    body.shape->intersect_closed(scene_->frame, own, inside);
  } else {
    body.shape->intersect(scene_->frame, own, inside);
  }
  const double shift = moved({}, body.period, 1)[ray.axis];
  for (Interval& piece : inside) {
    piece = {larger(piece.lo, scene_->frame.bounds.lo[ray.axis]) + shift,
             smaller(piece.hi, scene_->frame.bounds.hi[ray.axis]) + shift};
  }
  std::erase_if(inside, [&](const Interval& piece) {
    return piece.lo > piece.hi + scene_->frame.tolerance[ray.axis];
  });
  return inside;
}

bool Neighbourhood::is_screened_off(Vec3 from, const Vec3& to) const {
  for (int axis = 0; axis < 3; from[axis] = to[axis], ++axis) {
    const double margin = scene_->frame.tolerance[axis];
    const auto blocks = [&](const Interval& piece) {
      return piece.lo > smaller(from[axis], to[axis]) + margin &&
             piece.hi < larger(from[axis], to[axis]) - margin;
    };
    for (const Body& body : bodies_) {
      if (std::ranges::any_of(pieces(body, {from, axis}, false), blocks)) return true;
    }
  }
  return false;
}

bool Neighbourhood::meets_zero() const {
  if (!scene_->has_zeros) return false;
  return std::ranges::any_of(patches_, [&](const Patch& patch) {
    const Layers layers =
        Layers::within(scene_->material_shapes, region_around(*grid_, patch.box, 1, 1));
    const auto may_be_zero = [&](int material) {
      return patch.medium.constant(material).value_or(0) == 0;
    };
    return may_be_zero(layers.base) ||
           std::ranges::any_of(layers.cut, may_be_zero, &Layers::Layer::index);
  });
}

bool Neighbourhood::crosses_zero(Vec3 from, const Vec3& to) const {
  std::vector<Stretch> media;
  for (int axis = 0; axis < 3; from[axis] = to[axis], ++axis) {
    const Axis& along = (*grid_)[axis];
    const double end = larger(from[axis], to[axis]);
    for (double lo = smaller(from[axis], to[axis]), hi = lo; end - lo > along.tolerance();
         lo = hi) {
      hi = smaller(along.coordinate(std::floor(along.index(lo)) + 1), end);
      Vec3 middle = from;
      middle[axis] = (lo + hi) / 2;
      const Patch& patch = patch_at(middle);
      const Vec3 own = moved(middle, patch.period, -1);
      const Ray ray{own, axis, {own[axis] - (hi - lo) / 2, own[axis] + (hi - lo) / 2}};
      Vec3 reach = scene_->frame.tolerance;
      reach[axis] = (hi - lo) / 2;
      patch.medium.media_along(
          Layers::within(scene_->material_shapes, Bounds::at(own).grown(reach)), ray, media);
    }
  }
  return std::ranges::count(media, 0.0, &Stretch::permittivity) > 0;
}

/// Moves `nearest` to any nearer point of the body on the three lines through `start`.
void Neighbourhood::approach(const Body& body, const Vec3& start, SurfacePoint& nearest) const {
  for (int axis = 0; axis < 3; ++axis) {
    for (const Interval piece : pieces(body, {start, axis}, true)) {
      Vec3 at = start;
      at[axis] = smaller(larger(centre_[axis], piece.lo), piece.hi);
      const double distance = length_of(offset_between(*grid_, centre_, at));
      if (distance < nearest.distance) nearest = {body.electrode, at, distance};
    }
  }
}

// The lines through the centre find faces. They may pass an edge or a corner, which those through
// the nearest point of a part's bounds then find.
std::vector<Neighbourhood::SurfacePoint> Neighbourhood::surfaces() const {
  std::map<int, SurfacePoint> nearest;
  for (const Body& body : bodies_) {
    SurfacePoint& found =
        nearest.try_emplace(body.electrode, SurfacePoint{body.electrode, {}, 1}).first->second;
    approach(body, centre_, found);
    body.shape->for_each_primitive(body.region, Shape::Holes::skipped, [&](const Shape& part) {
      const Vec3 start = part.bounds()
                             .intersection(scene_->frame.bounds)
                             .nearest_to(moved(centre_, body.period, -1));
      approach(body, moved(start, body.period, 1), found);
    });
  }
  std::vector<SurfacePoint> all;
  for (const auto& [electrode, point] : nearest) {
    if (point.distance < 1 && !is_screened_off(centre_, point.at)) all.push_back(point);
  }
  return all;
}

}  // namespace poisson3d
