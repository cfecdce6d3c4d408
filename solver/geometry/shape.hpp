#pragma once

#include <functional>
#include <memory>
#include <string>

#include "solver/geometry/face.hpp"
#include "solver/geometry/transform.hpp"

namespace poisson3d {

/// The grid that clips all shapes, and the distances along each axis that count as nothing.
struct Frame {
  Bounds bounds;
  Vec3 tolerance{};

  bool is_axial = false;

  /// A flat axis is given a little thickness, so that what ends on its plane lies within it.
  static Frame of(const Grid& grid);

  /// The grid, with all that rounding may have put just outside its walls.
  Bounds with_slack() const { return bounds.grown(tolerance); }

  /// What a point weighs in a mean along an axis: its radius, on the radius of an axial grid.
  double girth(int axis, double coordinate) const { return is_axial && axis == 0 ? coordinate : 1; }
};

/// The line through `point` along `axis`. Only the coordinates within `range` are of interest, and
/// a shape may leave out what lies elsewhere on it.
struct Ray {
  Vec3 point{};
  int axis = 0;
  Interval range{-infinity, infinity};
};

/// A sheet is this many tolerances thick for a line that runs beside it, so that the lines that
/// `intersect_closed` casts on both of its sides meet it.
inline constexpr double sheet_reach = 2;

/// How much of a region lies inside a shape.
enum class Cover { none, part, all };

class Shape;
using ShapePtr = std::shared_ptr<const Shape>;

/// All that it takes to make a shape again with `make_shape`. Results store this.
struct Recipe {
  std::string kind;
  std::vector<double> numbers{};
  std::vector<ShapePtr> parts{};
};

/// A closed region. It must answer one question exactly: which intervals of a line are inside? Cut
/// links, layers and sheets all follow from that. A primitive is a shape that has no parts.
class Shape {
 public:
  using Visit = std::function<void(const Shape&)>;
  using VisitEdge = std::function<void(const SharpEdge&)>;
  /// Whether to visit the primitives that `difference` and `outside` take away, as well.
  enum class Holes { skipped, visited };

  Shape(Recipe recipe, const Bounds& bounds) : bounds_(bounds), recipe_(std::move(recipe)) {}
  Shape(const Shape&) = delete;
  Shape& operator=(const Shape&) = delete;
  virtual ~Shape() = default;

  const Recipe& recipe() const { return recipe_; }
  const Bounds& bounds() const { return bounds_; }

  /// Adds the intervals of a line that are inside to `inside`. The new ones are in order.
  void intersect(const Frame& frame, const Ray& ray, Intervals& inside) const;
  /// Sets `inside`, where a line that runs along the surface, within the tolerance, is inside too.
  void intersect_closed(const Frame& frame, const Ray& ray, Intervals& inside) const;
  bool contains(const Frame& frame, const Vec3& point) const;
  /// For the interior of a region. `part` is also the answer when in doubt.
  Cover covers(const Bounds& region) const;

  /// The least radius with which a primitive's surface curves as one moves along an axis, which
  /// sets how finely a cell is sampled. Infinite if it runs straight that way. A warning also takes
  /// twice this for the thickness of a wire or a ball.
  virtual double radius_along(int axis) const { return bounds_.width(axis) / 2; }
  /// Whether a primitive has no thickness.
  virtual bool is_sheet(const Frame& frame) const;
  /// Adds the surfaces that a primitive's faces lie in, at least those that cross a region. It
  /// returns false if it cannot tell them all, and its edges and its interfaces are then of first
  /// order there.
  virtual bool add_faces(const Bounds& /*region*/, std::vector<Face>& /*faces*/) const {
    return false;
  }
  /// Visits a primitive's edges. The default is each pair of its faces.
  virtual void for_each_edge(const VisitEdge& visit) const;
  /// In order, the planes across an axis that hold a primitive's flat faces or edges. Those at the
  /// ends of its bounds may be left out.
  virtual std::span<const double> planes(int /*axis*/) const { return {}; }
  /// Its image. Nothing, if that is too small or too large for float64.
  virtual ShapePtr transformed(const Transform& transform) const;

  /// Visits the primitives whose bounds meet a region.
  virtual void for_each_primitive(const Bounds& region, Holes holes, const Visit& visit) const;
  /// A union is the same as its members apart. It visits those that meet a region, and returns
  /// true.
  virtual bool for_each_member(const Bounds& /*region*/, const Visit& /*visit*/) const {
    return false;
  }

 protected:
  /// For a `judge` that has looked only at the part of a region that lies within the bounds.
  Cover of_whole(const Bounds& region, bool is_inside) const {
    return !is_inside ? Cover::none : bounds_.holds(region) ? Cover::all : Cover::part;
  }

 private:
  /// As `intersect`, for a line that passes through the bounds.
  virtual void trace(const Frame& frame, const Ray& ray, Intervals& inside) const = 0;
  /// As `covers`, for a region that reaches into the bounds. The default is right but slow: every
  /// cell within the bounds is then sampled.
  virtual Cover judge(const Bounds& /*region*/) const { return Cover::part; }

  Bounds bounds_;
  Recipe recipe_;
};

/// Whether a primitive ends on a plane at each end of an axis, as far as a grid can see.
bool has_flat_faces(const Grid& grid, const Shape& primitive, int axis);
/// Those two, if it has them, and its `planes`.
std::vector<double> flat_places(const Grid& grid, const Shape& primitive, int axis);

/// A primitive with more faces than this in a region does not list them.
inline constexpr std::size_t most_listed_faces = 64;

}  // namespace poisson3d
