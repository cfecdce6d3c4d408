#pragma once

#include "solver/geometry/local_face.hpp"
#include "solver/geometry/triangle_tree.hpp"

namespace poisson3d {

/// The faces and the edges that a mesh's triangles make. A facet is a triangle, or a piece of a
/// sheet's rim, whose plane stands square on the sheet. A patch is facets that meet at shallow
/// angles.
class MeshFaces {
 public:
  /// Both must outlive it.
  MeshFaces(const Triangles& mesh, const TriangleTree& tree);

  /// These are as in `Shape`.
  bool add_faces(const Shape& primitive, const Bounds& region, std::vector<Face>& faces) const;
  void for_each_edge(const Shape::VisitEdge& visit) const;
  std::span<const double> planes(int axis) const { return planes_.at(axis); }

  /// Whether each facet lies along an axis, or squarely across it.
  bool is_straight(int axis) const { return is_straight_.at(axis); }
  double area() const { return area_; }

 private:
  struct Patch {
    Face face;  ///< Its plane, unless it has the number of a smooth surface.
    double area = 0;
    double perimeter = 0;
  };
  /// A sharp edge between two facets, and the vertices at its ends.
  struct Fold {
    std::array<int, 2> facets, ends;
  };
  using Joints = std::vector<std::array<int, 2>>;

  bool is_rim(int facet) const { return facet >= mesh_->size(); }
  /// A piece of the rim has one corner twice.
  Triangle corners_of(int facet) const;
  Face face_of(int facet) const;
  /// The triangle that goes on behind the slivers at a side; -1 if there is none.
  int triangle_beyond(int side) const;
  void find_folds(Joints& shallow);
  void meet(int side, int other, Joints& shallow);
  void find_rim_corners(Joints& shallow);
  void add_patch(const std::vector<int>& facets);
  void find_planes();

  const Triangles* mesh_;
  const TriangleTree* tree_;
  double noise_;
  std::vector<int> rim_sides_;
  BoundsTree rim_;
  std::vector<Vec3> normals_;         ///< For each facet. A sliver's is 0.
  std::vector<int> patch_of_;         ///< Likewise, and -1 for a sliver.
  std::vector<int> patch_of_branch_;  ///< For each of the tree's, and -1 where it has several.
  std::vector<Patch> patches_;
  std::vector<Fold> folds_;
  std::array<std::vector<double>, 3> planes_;
  std::array<bool, 3> is_straight_{true, true, true};
  double area_ = 0;
};

}  // namespace poisson3d
