#pragma once

#include "solver/geometry/column_index.hpp"
#include "solver/geometry/intervals.hpp"
#include "solver/geometry/triangles.hpp"

namespace poisson3d {

/// Triangles under a tree of their bounds, in which a long one may have several leaves. They must
/// outlive it.
class TriangleTree : public BoundsTree {
 public:
  explicit TriangleTree(const Triangles& mesh);

  /// In order, where the line through a point along an axis crosses them. A line through an edge or
  /// a vertex counts as passing just beside it, so a closed surface gives an even number. They last
  /// until this thread's next call.
  std::span<const double> crossings(const Vec3& point, int axis) const;
  /// For a closed surface.
  bool encloses(const Vec3& point) const;
  /// Adds the stretches of such a line that run along a triangle, within some distance of it.
  void add_runs(const Vec3& point, int axis, double reach, Intervals& runs) const;
  bool crosses(const Bounds& region) const;
  bool touches(const Triangle& triangle) const;

 private:
  /// It lasts until this thread's next call.
  const ColumnIndex& column_around(const Vec3& point, int axis) const;

  const Triangles* mesh_;
  std::size_t number_ = 0;  ///< No two trees have the same.
  double column_width_ = 0;
};

}  // namespace poisson3d
