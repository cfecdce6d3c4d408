#pragma once

#include "solver/geometry/shape_list.hpp"

namespace poisson3d {

/// The faces of the primitives whose surfaces may cross a region. Some may be hidden there, or may
/// pass it by.
class NearFaces {
 public:
  struct Entry {
    Face face;
    const Shape* primitive;
  };

  void clear() {
    entries_.clear();
    is_complete_ = true;
  }
  void add(const Shape& shape, const Bounds& region) {
    const auto add_primitive = [&](const Shape& primitive) {
      if (primitive.covers(region) != Cover::part) return;
      own_.clear();
      is_complete_ = primitive.add_faces(region, own_) && is_complete_;
      for (const Face& face : own_) entries_.push_back({face, &primitive});
    };
    shape.for_each_primitive(region, Shape::Holes::visited, std::cref(add_primitive));
  }
  void add(const ShapeList& shapes, const Bounds& region) {
    shapes.for_each_meeting(region, [&](int i) { add(shapes[i], region); });
  }

  const std::vector<Entry>& entries() const { return entries_; }
  /// Whether every primitive could tell its faces.
  bool is_complete() const { return is_complete_; }

 private:
  std::vector<Entry> entries_;
  std::vector<Face> own_;
  bool is_complete_ = true;
};

}  // namespace poisson3d
