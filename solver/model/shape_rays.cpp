// Where a line meets a shape.

#include <algorithm>

#include "solver/model/shape.hpp"

namespace poisson3d {
namespace {

/// A sheet is this many tolerances thick for a line that runs beside it, so that both of the
/// lines that `intersect_closed` casts on its two sides meet it.
constexpr double sheet_reach = 2;

void unite(Intervals& all, const Intervals& more, double tolerance) {
  if (more.empty()) return;
  all.insert(all.end(), more.begin(), more.end());
  std::ranges::sort(all, {}, &Interval::lo);
  std::size_t last = 0;
  for (const Interval next : all) {
    if (next.lo > all[last].hi + tolerance) all[++last] = next;
    all[last].hi = std::max(all[last].hi, next.hi);
  }
  all.resize(last + 1);
}

/// Solids that only touch share nothing, but a sheet survives.
Intervals common(const Intervals& first, const Intervals& second, double tolerance) {
  Intervals both;
  for (const Interval a : first) {
    for (const Interval b : second) {
      const Interval overlap{std::max(a.lo, b.lo), std::min(a.hi, b.hi)};
      const bool thin = std::min(a.hi - a.lo, b.hi - b.lo) <= tolerance;
      if (overlap.hi - overlap.lo > (thin ? -tolerance : tolerance)) {
        both.push_back({overlap.lo, std::max(overlap.lo, overlap.hi)});
      }
    }
  }
  return both;
}

void subtract(Intervals& kept, const Intervals& holes, double tolerance) {
  if (holes.empty()) return;
  Intervals rest;
  for (Interval piece : kept) {
    bool remains = true;
    for (const Interval hole : holes) {
      if (hole.hi < piece.lo - tolerance || hole.lo > piece.hi + tolerance) continue;
      if (hole.lo - piece.lo > tolerance) rest.push_back({piece.lo, std::min(hole.lo, piece.hi)});
      piece.lo = std::max(piece.lo, hole.hi);
      remains = piece.hi - piece.lo > tolerance;
      if (!remains) break;
    }
    if (remains) rest.push_back(piece);
  }
  kept = rest;
}

}  // namespace

void Shape::intersect(const Frame& frame, const Ray& ray, Intervals& inside) const {
  inside.clear();
  for (const int axis : axes_across(ray.axis)) {
    const double margin = sheet_reach * frame.tolerance[axis];
    if (ray.point[axis] < bounds_.lo[axis] - margin) return;
    if (ray.point[axis] > bounds_.hi[axis] + margin) return;
  }
  switch (kind_) {
    case Kind::box:
      return intersect_box(frame, ray, inside);
    case Kind::sphere:
      return intersect_sphere(ray, inside);
    case Kind::cylinder:
      return intersect_cylinder(frame, ray, inside);
    case Kind::any_of:
    case Kind::all_of:
      return intersect_parts(frame, ray, inside);
    case Kind::outside:
    case Kind::difference:
      return subtract_parts(frame, ray, inside);
  }
}

void Shape::intersect_closed(const Frame& frame, const Ray& ray, Intervals& inside) const {
  const auto [a, b] = axes_across(ray.axis);
  thread_local Intervals found;
  inside.clear();
  for (int corner = 0; corner < 4; ++corner) {
    Ray moved = ray;
    moved.point[a] += corner % 2 == 0 ? -frame.tolerance[a] : frame.tolerance[a];
    moved.point[b] += corner / 2 == 0 ? -frame.tolerance[b] : frame.tolerance[b];
    intersect(frame, moved, found);
    unite(inside, found, frame.tolerance[ray.axis]);
  }
}

bool Shape::contains(const Frame& frame, const Vec3& point) const {
  const Cover cover = covers(Bounds{point, point}.grown(frame.tolerance).grown(frame.tolerance));
  if (cover != Cover::part) return cover == Cover::all;
  thread_local Intervals inside;
  intersect_closed(frame, {point, 0}, inside);
  return std::ranges::any_of(inside, [&](const Interval& piece) {
    return piece.lo - frame.tolerance[0] <= point[0] && point[0] <= piece.hi + frame.tolerance[0];
  });
}

void Shape::intersect_box(const Frame& frame, const Ray& ray, Intervals& inside) const {
  for (const int axis : axes_across(ray.axis)) {
    const bool thin = bounds_.hi[axis] - bounds_.lo[axis] <= sheet_reach * frame.tolerance[axis];
    if (!thin && (ray.point[axis] < bounds_.lo[axis] || ray.point[axis] > bounds_.hi[axis])) return;
  }
  inside.push_back({bounds_.lo[ray.axis], bounds_.hi[ray.axis]});
}

void Shape::intersect_sphere(const Ray& ray, Intervals& inside) const {
  double square = radius_ * radius_;
  for (const int axis : axes_across(ray.axis)) {
    square -= (ray.point[axis] - center_[axis]) * (ray.point[axis] - center_[axis]);
  }
  if (square < 0) return;
  inside.push_back({center_[ray.axis] - std::sqrt(square), center_[ray.axis] + std::sqrt(square)});
}

// With t measured along the ray from the first cap's centre, the height along the axis is
// height + slope t, and the squared distance from the axis is a parabola in t.
void Shape::intersect_cylinder(const Frame& frame, const Ray& ray, Intervals& inside) const {
  const auto [a, b] = axes_across(ray.axis);
  const double da = ray.point[a] - center_[a];
  const double db = ray.point[b] - center_[b];
  const double slope = direction_[ray.axis];
  const double height = da * direction_[a] + db * direction_[b];
  const double sine_squared = direction_[a] * direction_[a] + direction_[b] * direction_[b];
  const double reach = sheet_reach * std::max(frame.tolerance[a], frame.tolerance[b]);
  const double radius = std::max(radius_, reach);
  Interval t{-infinity, infinity};
  if (sine_squared == 0) {
    if (da * da + db * db > radius * radius) return;
  } else {
    const double skew = da * direction_[b] - db * direction_[a];
    const double square = (radius * radius - skew * skew / sine_squared) / sine_squared;
    if (square < 0) return;
    const double nearest = slope * height / sine_squared;
    t = {nearest - std::sqrt(square), nearest + std::sqrt(square)};
  }
  if (slope == 0) {
    const double margin = length_ <= reach ? reach : 0;
    if (height < -margin || height > length_ + margin) return;
  } else {
    const double first = -height / slope;
    const double second = (length_ - height) / slope;
    t = {std::max(t.lo, std::min(first, second)), std::min(t.hi, std::max(first, second))};
  }
  if (t.lo <= t.hi) inside.push_back({center_[ray.axis] + t.lo, center_[ray.axis] + t.hi});
}

void Shape::intersect_parts(const Frame& frame, const Ray& ray, Intervals& inside) const {
  const double tolerance = frame.tolerance[ray.axis];
  Intervals found;
  for (const Shape& part : parts_) {
    part.intersect(frame, ray, found);
    if (kind_ == Kind::any_of || &part == &parts_.front()) {
      unite(inside, found, tolerance);
    } else {
      inside = common(inside, found, tolerance);
    }
  }
}

// What is taken away is judged from within the grid and from within a sheet, so that a hole that
// ends flush with either leaves no skin behind.
void Shape::subtract_parts(const Frame& frame, Ray ray, Intervals& inside) const {
  const double tolerance = frame.tolerance[ray.axis];
  Intervals found{{frame.bounds.lo[ray.axis], frame.bounds.hi[ray.axis]}};
  if (kind_ == Kind::difference) {
    parts_.front().intersect(frame, ray, inside);
    found = common(found, inside, tolerance);
  }
  inside = found;
  const Bounds inner =
      frame.bounds.grown({-frame.tolerance[0], -frame.tolerance[1], -frame.tolerance[2]});
  for (const int axis : axes_across(ray.axis)) {
    const bool thin = bounds_.hi[axis] - bounds_.lo[axis] <= frame.tolerance[axis];
    ray.point[axis] =
        thin ? bounds_.lo[axis] : std::clamp(ray.point[axis], inner.lo[axis], inner.hi[axis]);
  }
  for (std::size_t i = kind_ == Kind::difference ? 1 : 0; i < parts_.size(); ++i) {
    parts_[i].intersect(frame, ray, found);
    subtract(inside, found, tolerance);
  }
}

}  // namespace poisson3d
