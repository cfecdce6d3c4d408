// Making shapes, and judging whole regions against them.

#include "solver/model/shape.hpp"

#include <algorithm>
#include <utility>

namespace poisson3d {
namespace {

constexpr Bounds everywhere{{-infinity, -infinity, -infinity}, {infinity, infinity, infinity}};
constexpr Bounds nowhere{everywhere.hi, everywhere.lo};

Cover inverse(Cover cover) {
  if (cover == Cover::part) return cover;
  return cover == Cover::all ? Cover::none : Cover::all;
}

}  // namespace

Bounds Bounds::of(const Grid& grid) {
  return {grid.origin, grid.position({grid.nodes[0] - 1, grid.nodes[1] - 1, grid.nodes[2] - 1})};
}

Bounds Bounds::grown(const Vec3& margin) const {
  Bounds result = *this;
  for (int axis = 0; axis < 3; ++axis) {
    result.lo[axis] -= margin[axis];
    result.hi[axis] += margin[axis];
  }
  return result;
}

Bounds Bounds::intersection(const Bounds& other) const {
  Bounds result;
  for (int axis = 0; axis < 3; ++axis) {
    result.lo[axis] = std::max(lo[axis], other.lo[axis]);
    result.hi[axis] = std::min(hi[axis], other.hi[axis]);
  }
  return result;
}

Bounds Bounds::hull(const Bounds& other) const {
  Bounds result;
  for (int axis = 0; axis < 3; ++axis) {
    result.lo[axis] = std::min(lo[axis], other.lo[axis]);
    result.hi[axis] = std::max(hi[axis], other.hi[axis]);
  }
  return result;
}

bool Bounds::meets(const Bounds& other) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (lo[axis] > other.hi[axis] || other.lo[axis] > hi[axis]) return false;
  }
  return true;
}

Frame Frame::of(const Grid& grid) {
  const Vec3& h = grid.spacing;
  return {Bounds::of(grid), {snap_distance * h[0], snap_distance * h[1], snap_distance * h[2]}};
}

Shape Shape::box(const Vec3& min, const Vec3& max) {
  Shape shape;
  shape.bounds_ = {min, max};
  return shape;
}

Shape Shape::sphere(const Vec3& center, double radius) {
  Shape shape;
  shape.kind_ = Kind::sphere;
  shape.center_ = center;
  shape.radius_ = radius;
  shape.bounds_ = Bounds{center, center}.grown({radius, radius, radius});
  return shape;
}

Shape Shape::cylinder(const Vec3& from, const Vec3& to, double radius, const Vec3& normal) {
  Shape shape;
  shape.kind_ = Kind::cylinder;
  shape.center_ = from;
  shape.radius_ = radius;
  const Vec3 span{to[0] - from[0], to[1] - from[1], to[2] - from[2]};
  shape.length_ = std::hypot(span[0], span[1], span[2]);
  const Vec3& along = shape.length_ > 0 ? span : normal;
  Vec3 reach{};
  for (int axis = 0; axis < 3; ++axis) {
    const double cosine = along[axis] / std::hypot(along[0], along[1], along[2]);
    shape.direction_[axis] = cosine;
    reach[axis] = radius * std::sqrt(std::max(1 - cosine * cosine, 0.0));
  }
  shape.bounds_ = Bounds{from, from}.hull({to, to}).grown(reach);
  return shape;
}

Shape Shape::combine(Kind kind, std::vector<Shape> parts) {
  Shape shape;
  shape.kind_ = kind;
  shape.bounds_ = kind == Kind::any_of ? nowhere : everywhere;
  for (const Shape& part : parts) {
    if (kind == Kind::any_of) shape.bounds_ = shape.bounds_.hull(part.bounds_);
    if (kind == Kind::all_of) shape.bounds_ = shape.bounds_.intersection(part.bounds_);
  }
  if (kind == Kind::difference) shape.bounds_ = parts.front().bounds_;
  shape.parts_ = std::move(parts);
  return shape;
}

bool Shape::is_sheet(const Frame& frame) const {
  switch (kind_) {
    case Kind::cylinder:
      return length_ <= std::ranges::min(frame.tolerance);
    case Kind::box:
      for (int axis = 0; axis < 3; ++axis) {
        if (bounds_.hi[axis] - bounds_.lo[axis] <= frame.tolerance[axis]) return true;
      }
      break;
    case Kind::sphere:
    case Kind::outside:
    case Kind::any_of:
    case Kind::all_of:
    case Kind::difference:
      break;
  }
  return false;
}

Shape Shape::pruned(const Bounds& region) const {
  if (parts_.empty()) return *this;
  std::vector<Shape> kept;
  for (const Shape& part : parts_) {
    const bool optional = kind_ == Kind::any_of || (kind_ == Kind::difference && !kept.empty());
    if (!optional || part.bounds_.meets(region)) kept.push_back(part.pruned(region));
  }
  return combine(kind_, std::move(kept));
}

Cover Shape::covers(const Bounds& region) const {
  bool within = true;
  for (int axis = 0; axis < 3; ++axis) {
    if (region.hi[axis] <= bounds_.lo[axis] || bounds_.hi[axis] <= region.lo[axis]) {
      return Cover::none;
    }
    within = within && bounds_.lo[axis] <= region.lo[axis] && region.hi[axis] <= bounds_.hi[axis];
  }
  switch (kind_) {
    case Kind::box:
      return within ? Cover::all : Cover::part;
    case Kind::sphere:
    case Kind::cylinder:
      return round_covers(region);
    case Kind::outside:
      return inverse(parts_.front().covers(region));
    case Kind::any_of:
    case Kind::all_of:
    case Kind::difference:
      break;
  }
  Cover total = kind_ == Kind::any_of ? Cover::none : Cover::all;
  for (const Shape& part : parts_) {
    const bool removed = kind_ == Kind::difference && &part != &parts_.front();
    const Cover cover = removed ? inverse(part.covers(region)) : part.covers(region);
    total = kind_ == Kind::any_of ? std::max(total, cover) : std::min(total, cover);
  }
  return total;
}

// The region is judged by the range of each component of its offset from the centre, or from the
// axis, and by the range of its height along the axis.
Cover Shape::round_covers(const Bounds& region) const {
  Vec3 offset{};
  Vec3 half{};
  double height = 0;
  double height_spread = 0;
  for (int axis = 0; axis < 3; ++axis) {
    half[axis] = (region.hi[axis] - region.lo[axis]) / 2;
    offset[axis] = region.lo[axis] + half[axis] - center_[axis];
    height += offset[axis] * direction_[axis];
    height_spread += half[axis] * std::fabs(direction_[axis]);
  }
  double nearest = 0;
  double farthest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double cosine = std::fabs(direction_[axis]);
    const double across = std::fabs(offset[axis] - height * direction_[axis]);
    const double spread = half[axis] * (1 - 2 * cosine * cosine) + cosine * height_spread;
    const double gap = std::max(across - spread, 0.0);
    nearest += gap * gap;
    farthest += (across + spread) * (across + spread);
  }
  const double low = height - height_spread;
  const double high = height + height_spread;
  if (nearest >= radius_ * radius_ || high < 0 || low > length_) return Cover::none;
  return farthest <= radius_ * radius_ && low >= 0 && high <= length_ ? Cover::all : Cover::part;
}

}  // namespace poisson3d
