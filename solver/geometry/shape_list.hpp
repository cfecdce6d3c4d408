#pragma once

#include "solver/geometry/bounds_tree.hpp"
#include "solver/geometry/shape.hpp"

namespace poisson3d {

/// Shapes under a tree of their bounds, in which each one's number is its index.
class ShapeList : public BoundsTree {
 public:
  ShapeList() = default;
  explicit ShapeList(std::vector<ShapePtr> shapes);

  int size() const { return static_cast<int>(shapes_.size()); }
  const Shape& operator[](int index) const { return *shapes_[index]; }
  /// The indices of those whose bounds meet a region, in rising order.
  std::vector<int> meeting(const Bounds& region) const;

 private:
  std::vector<ShapePtr> shapes_;
};

}  // namespace poisson3d
