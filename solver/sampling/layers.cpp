#include "solver/sampling/layers.hpp"

#include <algorithm>

namespace poisson3d {
namespace {

constexpr int brick = 16;
constexpr int halvings = 13;
constexpr double lines_in_a_radius = 24;
/// A primitive with more planes than this in a region is sampled as if it were round.
constexpr std::ptrdiff_t most_planes_in_a_region = 16;

/// Halves a box until no shape cuts it, and keeps the layers of each box on the way.
struct Descent {
  const Grid* grid;
  double above;
  const std::function<void(const Box&, const Layers&)>* visit;
  std::array<Layers, halvings + 1> stack{};

  void descend(const Box& box, int depth) {
    const Layers& layers = stack[depth];
    if (layers.cut.empty() || box.size() == 1) return (*visit)(box, layers);
    if (box.size() == 64) Stage::report(0);  // So that a slow region still shows signs of life.
    for (const Box& half : halves_of(box)) {
      stack[depth + 1].narrow(layers, region_around(*grid, half, 0.5, above));
      descend(half, depth + 1);
    }
  }
};

}  // namespace

void Layers::add(const Layer& layer, const Bounds& region) {
  if (layer.index == base) return;  // Another member of its union fills the region.
  if (!layer.shape->recipe().parts.empty()) {
    const auto add_member = [&](const Shape& member) { add({&member, layer.index}, region); };
    if (layer.shape->for_each_member(region, std::cref(add_member))) return;
  }
  const Cover cover = layer.shape->covers(region);
  if (cover == Cover::part) cut.push_back(layer);
  if (cover != Cover::all) return;
  base = layer.index;
  cut.clear();
}

Layers Layers::within(const ShapeList& stack, const Bounds& region) {
  Layers layers;
  for (const int index : stack.meeting(region)) layers.add({&stack[index], index}, region);
  return layers;
}

void Layers::narrow(const Layers& wider, const Bounds& region) {
  base = wider.base;
  cut.clear();
  for (const Layer& layer : wider.cut) add(layer, region);
}

void Layers::hide(const ShapeList& covers, const Bounds& region) {
  covers.for_each_meeting(region, [&](int i) { add({&covers[i], hidden_layer}, region); });
}

int Layers::at(const Frame& frame, const Vec3& point) const {
  const auto top = std::find_if(cut.rbegin(), cut.rend(), [&](const Layer& layer) {
    return layer.shape->contains(frame, point);
  });
  return top == cut.rend() ? base : top->index;
}

void Bundle::find_primitives(const Layers& layers, const Bounds& region) {
  primitives_.clear();
  const Shape::Visit note = [this](const Shape& primitive) { primitives_.push_back(&primitive); };
  for (const Layers::Layer& layer : layers.cut)
    layer.shape->for_each_primitive(region, Shape::Holes::visited, note);
}

void Bundle::place(const Frame& frame, const Bounds& region, int axis,
                   const std::vector<double>& more_faces, std::vector<Sample>& samples) {
  const double lo = region.lo[axis];
  const double hi = region.hi[axis];
  const double margin = snap_distance * (hi - lo);
  faces_.assign({lo, hi});
  faces_.insert(faces_.end(), more_faces.begin(), more_faces.end());
  double radius = infinity;
  for (const Shape* primitive : primitives_) {
    radius = smaller(radius, primitive->radius_along(axis));
    for (const double face : {primitive->bounds().lo[axis], primitive->bounds().hi[axis]}) {
      if (lo + margin < face && face < hi - margin) faces_.push_back(face);
    }
    const std::span<const double> planes = primitive->planes(axis);
    const auto first = std::ranges::upper_bound(planes, lo + margin);
    const auto last = std::lower_bound(first, planes.end(), hi - margin);
    if (last - first <= most_planes_in_a_region) {
      faces_.insert(faces_.end(), first, last);
    } else {
      radius = smaller(radius, 2 * (hi - lo));
    }
  }
  is_curved_ = is_curved_ || radius < infinity;
  if (faces_.size() > 2) std::ranges::sort(faces_);
  samples.clear();
  for (std::size_t i = 1; i < faces_.size(); ++i) {
    const double span = faces_[i] - faces_[i - 1];
    const double wanted =
        std::clamp(std::round(lines_in_a_radius * span / radius), 3.0, 1.5 * lines_in_a_radius);
    const int lines = radius < infinity ? static_cast<int>(wanted) : 1;
    const double width = span / lines;
    for (int line = 0; line < lines && span > least_angle * (hi - lo); ++line) {
      const double middle = faces_[i - 1] + (line + 0.5) * width;
      samples.push_back(
          {middle,
           width / (hi - lo) * (frame.girth(axis, middle) / frame.girth(axis, (lo + hi) / 2))});
    }
  }
}

void Bundle::cover_with(const Segment& fresh) {
  next_segments_.assign({fresh});
  for (const Segment& old : segments_) {
    if (old.lo < fresh.lo) next_segments_.push_back({old.lo, smaller(old.hi, fresh.lo), old.index});
    if (old.hi > fresh.hi) next_segments_.push_back({larger(old.lo, fresh.hi), old.hi, old.index});
  }
  segments_.swap(next_segments_);
}

std::span<const Segment> Bundle::trace(const Frame& frame, const Layers& layers, const Ray& ray) {
  const Interval range = ray.range;
  const double tolerance = frame.tolerance[ray.axis];
  const auto snapped = [&](double at) {
    if (at <= range.lo + tolerance) return range.lo;
    return at >= range.hi - tolerance ? range.hi : at;
  };
  segments_.assign({{range.lo, range.hi, layers.base}});
  for (auto layer = layers.cut.begin(); layer != layers.cut.end();) {
    const int index = layer->index;
    inside_.clear();
    for (; layer != layers.cut.end() && layer->index == index; ++layer)
      layer->shape->intersect(frame, ray, inside_);
    unite(inside_, tolerance);
    for (const Interval piece : inside_) {
      if (piece.hi <= range.lo || piece.lo >= range.hi) continue;
      const Segment fresh{snapped(piece.lo), piece.hi >= range.hi ? range.hi : snapped(piece.hi),
                          index};
      if (fresh.lo < fresh.hi) cover_with(fresh);
    }
  }
  return segments_;
}

Bundle::Planes planes_that_part(const Grid& stated, const Bounds& region, int parts) {
  Bundle::Planes planes;
  for (int axis = 0; axis < 3; ++axis) {
    for (int part = 1; part < parts && !stated[axis].is_flat(); ++part)
      planes.at(axis).push_back(region.lo[axis] + region.width(axis) * part / parts);
  }
  return planes;
}

void for_each_part(const Grid& grid, const ShapeList& stack, const Box& box, double above,
                   const std::function<void(const Box&, const Layers&)>& visit) {
  const std::vector<Box> beams = tiles_of(box, {2 * brick, brick, brick});
  parallel_for(std::ssize(beams), [&](Index i) {
    const Layers near = Layers::within(stack, region_around(grid, beams[i], 0.5, above));
    if (near.cut.empty()) return visit(beams[i], near);
    Descent descent{&grid, above, &visit};
    for (const Box& tile : tiles_of(beams[i], {brick, brick, brick})) {
      descent.stack[0].narrow(near, region_around(grid, tile, 0.5, above));
      descent.descend(tile, 0);
    }
  });
}

}  // namespace poisson3d
