#pragma once

// Averages over cells that shapes cut. Only those cells are sampled; the rest are found by halving.

#include <functional>
#include <span>
#include <vector>

#include "solver/core/parallel.hpp"
#include "solver/sampling/scene.hpp"

namespace poisson3d {

inline constexpr int no_layer = -1;
/// The index of what `Layers::hide` lays on top.
inline constexpr int hidden_layer = -2;

/// What a stack of shapes, of which later ones cover earlier ones, comes to within a region.
struct Layers {
  struct Layer {
    const Shape* shape;
    int index;
  };

  int base = no_layer;  ///< The last shape that fills the region.
  /// The later ones, whose surfaces may cross it. A union is there as its members, under one index.
  std::vector<Layer> cut;

  static Layers within(const ShapeList& stack, const Bounds& region);
  /// Becomes what the layers of a wider region come to within this one.
  void narrow(const Layers& wider, const Bounds& region);
  /// Lays other shapes on top of all, so that nothing beneath them is sampled.
  void hide(const ShapeList& covers, const Bounds& region);
  /// The last shape that holds a point.
  int at(const Frame& frame, const Vec3& point) const;

 private:
  void add(const Layer& layer, const Bounds& region);
};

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
  /// For each axis, the coordinates of flat faces that belong to no shape.
  using Planes = std::array<std::vector<double>, 3>;

  /// Calls `visit(ray, weight)` for each line. The weights sum to 1.
  template <class Visit>
  void for_each_ray(const Frame& frame, const Layers& layers, const Bounds& region, int axis,
                    Visit&& visit, const Planes& more_faces = {}) {
    const std::array<int, 2> across = axes_across(axis);
    find_primitives(layers, region.grown(frame.tolerance, sheet_reach));
    is_curved_ = false;
    place(frame, region, across[0], more_faces.at(across[0]), first_);
    place(frame, region, across[1], more_faces.at(across[1]), second_);
    Ray ray{{}, axis, {region.lo[axis], region.hi[axis]}};
    for (const Sample& second : second_) {
      for (const Sample& first : first_) {
        ray.point[across[0]] = first.coordinate;
        ray.point[across[1]] = second.coordinate;
        visit(ray, first.weight * second.weight);
      }
    }
  }
  /// The same with `visit(point, weight, segments)`.
  template <class Visit>
  void for_each_line(const Frame& frame, const Layers& layers, const Bounds& region, int axis,
                     Visit&& visit, const Planes& more_faces = {}) {
    const auto traced = [&](const Ray& ray, double weight) {
      visit(ray.point, weight, trace(frame, layers, ray));
    };
    for_each_ray(frame, layers, region, axis, traced, more_faces);
  }

  /// Whether, in the last call, a surface may have run obliquely to the lines or curved round them.
  bool is_curved() const { return is_curved_; }

  /// One line, within its range. The segments are in no order, and last until the next call.
  std::span<const Segment> trace(const Frame& frame, const Layers& layers, const Ray& ray);

 private:
  struct Sample {
    double coordinate;
    double weight;
  };

  void find_primitives(const Layers& layers, const Bounds& region);
  void place(const Frame& frame, const Bounds& region, int axis,
             const std::vector<double>& more_faces, std::vector<Sample>& samples);
  void cover_with(const Segment& fresh);

  std::vector<const Shape*> primitives_;
  bool is_curved_ = false;
  std::vector<Sample> first_, second_;
  std::vector<double> faces_;
  std::vector<Segment> segments_, next_segments_;
  Intervals inside_;
};

/// Planes that cut a region into so many equal parts along each axis that is not flat, so that a
/// bundle has more lines.
Bundle::Planes planes_that_part(const Grid& stated, const Bounds& region, int parts);

/// Splits `box` into parts, and calls `visit(part, layers)` on all threads. A part is either one
/// node, or cut by no shape from half a step below its nodes to `above` steps over them.
void for_each_part(const Grid& grid, const ShapeList& stack, const Box& box, double above,
                   const std::function<void(const Box&, const Layers&)>& visit);

}  // namespace poisson3d
