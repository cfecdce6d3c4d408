#pragma once

// Averages over cells that shapes cut. Only those cells are sampled; the rest are found by halving.

#include <functional>
#include <span>
#include <vector>

#include "solver/assembly/parallel.hpp"
#include "solver/model/shape.hpp"

namespace poisson3d {

inline constexpr int no_layer = -1;

/// What a stack of shapes, of which later ones cover earlier ones, comes to within a region.
struct Layers {
  struct Layer {
    const Shape* shape;
    int index;
  };

  int base = no_layer;     ///< The last shape that fills the region.
  std::vector<Layer> cut;  ///< The later ones, whose surfaces may cross it.

  void narrow(const Layers& wider, const Bounds& region);
  /// Whether a surface may run obliquely to the lines along `axis`, or curve around them.
  bool is_curved(int axis) const;
  /// The last shape that holds a point.
  int at(const Frame& frame, const Vec3& point) const;
};

/// The space from `below` spacings under a box's nodes to `above` over them, within the grid.
Bounds region_around(const Grid& grid, const Box& box, double below, double above);
/// The nodes within `margin` spacings of some bounds.
Box nodes_near(const Grid& grid, const Bounds& bounds, double margin);

/// A piece of a line that lies in one layer.
struct Segment {
  double lo = 0;
  double hi = 0;
  int index = no_layer;
};

/// Lines along an axis that stand for a whole region. They are placed between the flat faces that
/// cross it, which makes boxes exact, and at least three to an axis where there are curved ones.
class Bundle {
 public:
  /// Calls `visit(point, weight, segments)` for each line. The weights sum to 1.
  template <class Visit>
  void for_each_line(const Frame& frame, const Layers& layers, const Bounds& region, int axis,
                     Visit&& visit) {
    const std::array<int, 2> across = axes_across(axis);
    place(layers, region, across[0], first_);
    place(layers, region, across[1], second_);
    Ray ray{{}, axis};
    for (const Sample& second : second_) {
      for (const Sample& first : first_) {
        ray.point[across[0]] = first.coordinate;
        ray.point[across[1]] = second.coordinate;
        visit(ray.point, first.weight * second.weight,
              trace(frame, layers, ray, {region.lo[axis], region.hi[axis]}));
      }
    }
  }

  /// One line. The answer lasts until the next call.
  std::span<const Segment> trace(const Frame& frame, const Layers& layers, const Ray& ray,
                                 Interval range);

 private:
  struct Sample {
    double coordinate;
    double weight;
  };

  void place(const Layers& layers, const Bounds& region, int axis, std::vector<Sample>& samples);

  std::vector<Sample> first_, second_;
  std::vector<double> faces_;
  std::vector<Segment> segments_, painted_;
  Intervals inside_;
};

/// Splits `box` into parts, and calls `visit(part, layers)` on all threads. A part is either one
/// node, or cut by no shape from half a spacing below its nodes to `above` spacings over them.
void for_each_part(const Grid& grid, const Layers& layers, const Box& box, double above,
                   const std::function<void(const Box&, const Layers&)>& visit);

}  // namespace poisson3d
