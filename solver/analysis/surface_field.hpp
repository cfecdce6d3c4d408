#pragma once

#include "solver/analysis/polynomial_fit.hpp"
#include "solver/analysis/surface_patch.hpp"

namespace poisson3d {

/// The field on or beside a round or tilted face, of an electrode or between two media. It is the
/// slope of a polynomial that is fitted to the potentials on the point's own side.
class SurfaceField {
 public:
  /// Nothing, unless the point lies within two steps of such a face, with no interface in front.
  static std::optional<SurfaceField> at(const Discretization& discretization, const Vec3& point);

  /// The distinct nodes whose potentials it needs.
  Box nodes() const;
  /// Nothing, where they are not smooth: beside an edge, a point charge or a jump.
  std::optional<Vec3> from(const std::vector<double>& potentials,
                           const ElectrodePotentials& electrodes) const;

 private:
  SurfaceField(const Discretization& discretization, const Vec3& point);
  /// The length of a step along a face's normal.
  double step_across(const Face& face) const;
  /// Calls `takes(face)` for the faces that are round enough and near enough, nearest first, and
  /// keeps the first for which that is true.
  bool find_face(const ShapeList& shapes, const std::function<bool(const Face&)>& takes);
  /// Just off a face on one side, at its nearest point.
  Vec3 beside(const Face& face, double side) const;
  bool is_of_electrode(const Face& face);
  bool is_interface(const Face& face);
  bool faces_interface() const;

  /// From the point, in the fit's radii along each axis.
  Vec3 place_of(const Vec3& point) const;
  double weight_of(const SurfacePatch::Site& site) const;
  double laplacian_clear_of_face(const SurfacePatch& patch) const;
  void add_laplacian(const SurfacePatch::Site& site, double laplacian, PolynomialFit& fit) const;

  const Discretization* discretization_;
  const Scene* scene_;
  Vec3 point_, steps_{};
  Box box_;
  const Shape* primitive_ = nullptr;  ///< The one that has the face.
  Face face_;
  double side_ = 1;  ///< The sign of the heights on the point's side.
  int electrode_ = no_electrode;
};

}  // namespace poisson3d
