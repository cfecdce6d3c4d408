#pragma once

#include "solver/geometry/shape_list.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d {

/// A primitive of an electrode, a material or a density's shape.
struct Part {
  const Shape* shape;
  int electrode;  ///< Negative for the others.

  /// From its bounds.
  double distance_to(const Bounds& other) const;
};

/// The parts that have a surface within a problem's grid, with their sizes and the gaps around
/// them.
class Parts {
 public:
  explicit Parts(const Problem& problem);

  const std::vector<Part>& all() const { return parts_; }
  /// Of the grid: its bounds, and the axes that are not flat.
  const Bounds& region() const { return frame_.bounds; }
  const std::vector<int>& axes() const { return axes_; }
  double longest_side() const;

  /// Whether a part's bounds end on a side, where the field can go round them.
  bool ends_at(const Part& part, int side) const;
  bool ends_along(const Part& part, int axis) const;
  /// Its least width, other than a sheet's thickness, and no more than the grid's length.
  double size_of(const Part& part) const;
  /// From the part's bounds to those of another conductor or medium, or to a fixed wall, if that is
  /// under `limit`. Bounds that overlap say little, so then it is no less than a tenth of the
  /// limit.
  double gap_around(const Part& part, double limit) const;

 private:
  void collect(const Shape& shape, int electrode);
  double wall_place(int side) const { return frame_.bounds.place_of(side); }

  const Structure* structure_;
  Frame frame_;
  std::vector<int> axes_;
  std::vector<Part> parts_;
  ShapeList boxes_;  ///< The parts' bounds.
};

}  // namespace poisson3d
