#include "solver/geometry/shape_list.hpp"

#include <algorithm>

namespace poisson3d {
namespace {

std::vector<BoundsTree::Leaf> leaves_of(const std::vector<ShapePtr>& shapes) {
  std::vector<BoundsTree::Leaf> leaves;
  leaves.reserve(shapes.size());
  for (const ShapePtr& shape : shapes)
    leaves.push_back({shape->bounds(), static_cast<int>(leaves.size())});
  return leaves;
}

}  // namespace

ShapeList::ShapeList(std::vector<ShapePtr> shapes)
    : BoundsTree(leaves_of(shapes)), shapes_(std::move(shapes)) {}

std::vector<int> ShapeList::meeting(const Bounds& region) const {
  std::vector<int> found;
  for_each_meeting(region, [&](int index) { found.push_back(index); });
  std::ranges::sort(found);
  return found;
}

}  // namespace poisson3d
