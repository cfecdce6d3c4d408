#include "solver/spacing/parts.hpp"

#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// A part looks for the nearest face among so many neighbours.
constexpr int most_neighbours = 64;

}  // namespace

double Part::distance_to(const Bounds& other) const {
  const Bounds& own = shape->bounds();
  const Vec3 point = own.nearest_to(other.nearest_to(own.lo));
  return length_of(way_between(point, other.nearest_to(point)));
}

Parts::Parts(const Problem& problem)
    : structure_(&problem.structure), frame_(Frame::of(structure_->grid)) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!structure_->grid[axis].is_flat()) axes_.push_back(axis);
  }
  for (int e = 0; e < std::ssize(structure_->electrodes); ++e)
    collect(*structure_->electrodes[e].shape, e);
  for (const Material& material : structure_->materials) collect(*material.shape, -1);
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

void Parts::collect(const Shape& shape, int electrode) {
  const Bounds region = frame_.with_slack();
  shape.for_each_primitive(region, Shape::Holes::visited, [&](const Shape& part) {
    if (part.covers(frame_.bounds) != Cover::all) parts_.push_back({&part, electrode});
  });
}

bool Parts::ends_at(const Part& part, int side) const {
  const int axis = axis_of(side);
  const double end = part.shape->bounds().place_of(side);
  const double room = is_upper(side) ? wall_place(side) - end : end - wall_place(side);
  const bool is_cut_by_free_space =
      part.electrode >= 0 && structure_->walls[side].kind == Wall::Kind::free_space;
  return !structure_->grid[axis].is_flat() &&
         (room > frame_.tolerance[axis] || is_cut_by_free_space);
}

bool Parts::ends_along(const Part& part, int axis) const {
  return ends_at(part, lower_side(axis)) || ends_at(part, upper_side(axis));
}

double Parts::longest_side() const {
  double longest = 0;
  for (const int axis : axes_) longest = larger(longest, frame_.bounds.width(axis));
  return longest;
}

double Parts::size_of(const Part& part) const {
  double size = longest_side();
  for (const int axis : axes_) {
    const double width = part.shape->bounds().width(axis);
    if (ends_along(part, axis) && width > frame_.tolerance[axis]) size = smaller(size, width);
  }
  return size;
}

double Parts::gap_around(const Part& part, double limit) const {
  const Bounds& own = part.shape->bounds();
  double gap = limit;
  const auto note = [&](double distance, double least) {
    if (distance > std::ranges::max(frame_.tolerance)) gap = smaller(gap, larger(distance, least));
  };
  for (int side = 0; side < side_count; ++side) {
    if (structure_->walls[side].kind == Wall::Kind::fixed && ends_at(part, side))
      note(std::fabs(own.place_of(side) - wall_place(side)), 0);
  }
  int seen = 0;
  boxes_.while_meeting(own.grown({limit, limit, limit}), [&](int index) {
    const Part& other = parts_[index];
    if (other.shape == part.shape || (part.electrode >= 0 && other.electrode == part.electrode))
      return true;
    const Bounds& near = other.shape->bounds();
    note(part.distance_to(near), other.electrode >= 0 ? 0 : limit / 10);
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

}  // namespace poisson3d
