#include "solver/surfaces/laminate.hpp"

namespace poisson3d {

/// Integrates along one axis within another. Each range is split wherever an interface crosses an
/// edge of what is integrated within it, so that Gauss's rule meets no kink. See Saye, SIAM J. Sci.
/// Comput. 37 (2015) A993.
class LayerQuadrature {
 public:
  LayerQuadrature(const Laminate& layers, const Frame& frame, const Bounds& region)
      : layers_(&layers), frame_(&frame), region_(region), centre_(region.centre()) {
    const Vec3 normal = layers.normal(centre_);
    for (int axis = 0; axis < 3; ++axis) {
      if (region.width(axis) == 0) continue;
      // The innermost axis is the one along which the height changes most.
      const auto rise = [&](int along) { return std::fabs(normal[along]) * region.width(along); };
      int place = dimensions_++;
      for (; place > 0 && rise(axes_[place - 1]) < rise(axis); --place)
        axes_[place] = axes_[place - 1];
      axes_[place] = axis;
    }
  }

  Laminate::Means means() {
    integrate(dimensions_ - 1, centre_, 1);
    for (int corner = 0; corner < 1 << dimensions_; ++corner)
      note(layers_->height(moved_to_corner(centre_, dimensions_, corner)));
    return {layers_->has_level_within(heights_),
            sums_.permittivity / total_,
            sums_.resistivity / total_,
            scaled(sums_.place, 1 / total_),
            sums_.resistance / total_,
            scaled(sums_.weighted_place, 1 / sums_.permittivity),
            sums_.weighted_resistance / sums_.permittivity};
  }

 private:
  /// Along the innermost `count` axes.
  Vec3 moved_to_corner(Vec3 point, int count, int corner) const {
    for (int i = 0; i < count; ++i)
      point[axes_[i]] = (corner >> i & 1) == 0 ? region_.lo[axes_[i]] : region_.hi[axes_[i]];
    return point;
  }

  void integrate(int depth, Vec3 point, double weight) {
    const int axis = axes_[depth];
    const double start = point[axis] = region_.lo[axis];
    const double width = region_.width(axis);
    std::array<double, 8 * Laminate::most_levels + 1> ends;
    int count = 0;
    for (int edge = 0; edge < 1 << depth; ++edge) {
      for (int level = 0; level < layers_->level_count_; ++level) {
        layers_->face_.for_each_crossing(moved_to_corner(point, depth, edge), unit_vector(axis),
                                         layers_->levels_[level], [&](double way) {
                                           if (way > 0 && way < width) ends[count++] = way;
                                         });
      }
    }
    std::sort(ends.begin(), ends.begin() + count);
    ends[count++] = width;
    for (int i = 0; i < count; ++i) {
      const double length = ends[i] - (i == 0 ? 0 : ends[i - 1]);
      const double middle = start + ends[i] - length / 2;
      if (depth == 0) {
        point[axis] = middle;
        add(point, weight * length);
        continue;
      }
      for (const double sign : {-1, 1}) {
        point[axis] = middle + sign * length / std::sqrt(12.0);
        integrate(depth - 1, point, weight * length);
      }
    }
  }

  void note(double height) {
    heights_ = {smaller(heights_.lo, height), larger(heights_.hi, height)};
  }

  void add(const Vec3& point, double weight) {
    if (region_.width(0) > 0) weight *= frame_->girth(0, point[0]);
    const double height = layers_->height(point);
    const double permittivity = layers_->permittivity(height);
    const double resistance = layers_->resistance(height);
    const Vec3 place = way_between(centre_, point);
    note(height);
    total_ += weight;
    sums_.permittivity += weight * permittivity;
    sums_.resistivity += weight / permittivity;
    sums_.place = moved_by(sums_.place, place, weight);
    sums_.resistance += weight * resistance;
    sums_.weighted_place = moved_by(sums_.weighted_place, place, weight * permittivity);
    sums_.weighted_resistance += weight * permittivity * resistance;
  }

  const Laminate* layers_;
  const Frame* frame_;
  Bounds region_;
  Vec3 centre_;
  Int3 axes_{};
  int dimensions_ = 0;
  double total_ = 0;
  Interval heights_{infinity, -infinity};
  Laminate::Means sums_;
};

Box Laminate::corners_of(const Scene& scene, Int3 cell) {
  Box corners = Box::at(cell);
  for (int axis = 0; axis < 3; ++axis)
    corners.hi[axis] += scene.stated.grid[axis].is_flat() ? 0 : 1;
  return corners;
}

Box Laminate::patch_of(const Scene& scene, Int3 cell) {
  Box room = scene.window;
  for (int side = 0; side < side_count; ++side) {
    const int axis = axis_of(side);
    const Wall::Kind wall = scene.stated.walls[side].kind;
    if (scene.stated.grid[axis].is_flat()) continue;
    if (wall != Wall::Kind::periodic && wall != Wall::Kind::insulating) continue;
    is_upper(side) ? ++room.hi[axis] : --room.lo[axis];
  }
  return Box::of({4, 4, 4}).moved(cell).moved({-1, -1, -1}).intersection(room);
}

double Laminate::resistance(double height) const {
  const int layer = layer_at(height);
  const int level = larger(layer - 1, 0);
  return resistances_[level] + (height - levels_[level]) / permittivities_[layer];
}

bool Laminate::has_level_within(Interval heights) const {
  return layer_at(heights.lo + tolerance_) < layer_at(heights.hi - tolerance_);
}

Laminate::Means Laminate::means_over(const Frame& frame, const Bounds& region) const {
  return LayerQuadrature(*this, frame, region).means();
}

}  // namespace poisson3d
