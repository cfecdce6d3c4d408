#include "solver/assembly/layers.hpp"

#include <algorithm>

namespace poisson3d {
namespace {

constexpr int brick = 16;
constexpr int halvings = 13;
constexpr double lines_in_a_radius = 24;

struct Descent {
  const Grid* grid;
  double above;
  const std::function<void(const Box&, const Layers&)>* visit;
  std::array<Layers, halvings + 1> stack{};

  void descend(const Box& box, int depth) {
    const Layers& layers = stack[depth];
    if (layers.cut.empty() || box.size() == 1) return (*visit)(box, layers);
    const Int3 extents = box.extents();
    const auto axis = static_cast<int>(std::ranges::max_element(extents) - extents.begin());
    const int middle = box.lo[axis] + extents[axis] / 2;
    for (const Box& half :
         {box.with(axis, box.lo[axis], middle), box.with(axis, middle, box.hi[axis])}) {
      stack[depth + 1].narrow(layers, region_around(*grid, half, 0.5, above));
      descend(half, depth + 1);
    }
  }
};

}  // namespace

void Layers::narrow(const Layers& wider, const Bounds& region) {
  base = wider.base;
  cut.clear();
  for (const Layer& layer : wider.cut) {
    const Cover cover = layer.shape->covers(region);
    if (cover == Cover::part) cut.push_back(layer);
    if (cover != Cover::all) continue;
    base = layer.index;
    cut.clear();
  }
}

bool Layers::is_curved(int axis) const {
  const auto ignore = [](double) {};
  return std::ranges::any_of(cut, [&](const Layer& layer) {
    const auto [a, b] = axes_across(axis);
    return smaller(layer.shape->for_each_end(a, ignore), layer.shape->for_each_end(b, ignore)) <
           infinity;
  });
}

int Layers::at(const Frame& frame, const Vec3& point) const {
  const auto top = std::find_if(cut.rbegin(), cut.rend(), [&](const Layer& layer) {
    return layer.shape->contains(frame, point);
  });
  return top == cut.rend() ? base : top->index;
}

Bounds region_around(const Grid& grid, const Box& box, double below, double above) {
  Bounds region;
  for (int axis = 0; axis < 3; ++axis) {
    region.lo[axis] = grid.coordinate(axis, larger(box.lo[axis] - below, 0.0));
    region.hi[axis] =
        grid.coordinate(axis, smaller(box.hi[axis] - 1 + above, grid.nodes[axis] - 1.0));
  }
  return region;
}

Box nodes_near(const Grid& grid, const Bounds& bounds, double margin) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const auto clamped = [&](double index) {
      return static_cast<int>(std::clamp(index, 0.0, static_cast<double>(grid.nodes[axis])));
    };
    box.lo[axis] = clamped(std::ceil(grid.index(axis, bounds.lo[axis]) - margin));
    box.hi[axis] = clamped(std::floor(grid.index(axis, bounds.hi[axis]) + margin) + 1);
  }
  return box;
}

void Bundle::place(const Layers& layers, const Bounds& region, int axis,
                   std::vector<Sample>& samples) {
  const double lo = region.lo[axis];
  const double hi = region.hi[axis];
  const double sliver = snap_distance * (hi - lo);
  faces_.assign({lo, hi});
  double radius = infinity;
  for (const Layers::Layer& layer : layers.cut) {
    radius = smaller(radius, layer.shape->for_each_end(axis, [&](double face) {
      if (lo + sliver < face && face < hi - sliver) faces_.push_back(face);
    }));
  }
  if (faces_.size() > 2) std::ranges::sort(faces_);
  samples.clear();
  for (std::size_t i = 1; i < faces_.size(); ++i) {
    const double span = faces_[i] - faces_[i - 1];
    const double wanted =
        std::clamp(std::round(lines_in_a_radius * span / radius), 3.0, 1.5 * lines_in_a_radius);
    const int lines = radius < infinity ? static_cast<int>(wanted) : 1;
    const double width = span / lines;
    for (int line = 0; line < lines && width > 0; ++line) {
      samples.push_back({faces_[i - 1] + (line + 0.5) * width, width / (hi - lo)});
    }
  }
}

std::span<const Segment> Bundle::trace(const Frame& frame, const Layers& layers, const Ray& ray,
                                       Interval range) {
  const double tolerance = frame.tolerance[ray.axis];
  const auto snapped = [&](double at) {
    if (at <= range.lo + tolerance) return range.lo;
    return at >= range.hi - tolerance ? range.hi : at;
  };
  segments_.clear();
  segments_.push_back({range.lo, range.hi, layers.base});
  for (const Layers::Layer& layer : layers.cut) {
    layer.shape->intersect(frame, ray, inside_);
    for (const Interval piece : inside_) {
      if (piece.hi <= range.lo || piece.lo >= range.hi) continue;
      const Segment fresh{snapped(piece.lo), piece.hi >= range.hi ? range.hi : snapped(piece.hi),
                          layer.index};
      if (fresh.hi <= fresh.lo) continue;
      painted_.clear();
      painted_.push_back(fresh);
      for (const Segment& old : segments_) {
        if (old.lo < fresh.lo) painted_.push_back({old.lo, smaller(old.hi, fresh.lo), old.index});
        if (old.hi > fresh.hi) painted_.push_back({larger(old.lo, fresh.hi), old.hi, old.index});
      }
      segments_.swap(painted_);
    }
  }
  return segments_;
}

void for_each_part(const Grid& grid, const Layers& layers, const Box& box, double above,
                   const std::function<void(const Box&, const Layers&)>& visit) {
  const Vec3 margin = grid.spacing;
  const std::vector<Box> beams = tiles_of(box, {4 * brick, brick, brick});
  parallel_for(std::ssize(beams), [&](Index i) {
    const Bounds region = region_around(grid, beams[i], 0.5, above);
    Layers near;
    near.narrow(layers, region);
    std::vector<Shape> pruned;
    pruned.reserve(near.cut.size());
    for (Layers::Layer& layer : near.cut) {
      layer.shape = &pruned.emplace_back(layer.shape->pruned(region.grown(margin)));
    }
    if (near.cut.empty()) return visit(beams[i], near);
    Descent descent{&grid, above, &visit};
    for (const Box& tile : tiles_of(beams[i], {brick, brick, brick})) {
      descent.stack[0].narrow(near, region_around(grid, tile, 0.5, above));
      descent.descend(tile, 0);
    }
  });
}

}  // namespace poisson3d
