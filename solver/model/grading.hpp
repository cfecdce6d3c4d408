#pragma once

#include "solver/geometry/shape.hpp"
#include "solver/model/knots.hpp"

namespace poisson3d {

/// A shape whose bounds are to have finer steps, and whose flat faces are to lie on node planes.
struct Refinement {
  ShapePtr shape;
  Vec3 spacing{};
};

/// Where the nodes of one axis lie under some refinements. They follow a spacing that varies along
/// the axis with a bounded slope, which bounds the ratio of two neighbouring steps.
class Grading {
 public:
  struct Limits {
    double largest_step;
    double growth;  ///< The largest ratio of two neighbouring steps.
    bool is_periodic;
  };

  /// `outline` has the walls of the grid. No node is placed yet, so this is quick for any count.
  Grading(const Grid& outline, int axis, const Limits& limits,
          const std::vector<Refinement>& refinements);

  double nodes() const;
  Axis axis() const;

 private:
  class Stretch;

  Stretch stretch(std::size_t first_knot) const;
  bool make_room();

  double slope_;
  std::vector<Knot> knots_;  ///< The nodes that must be there.
};

}  // namespace poisson3d
