#pragma once

#include "solver/surfaces/creases.hpp"
#include "solver/surfaces/wedge.hpp"

namespace poisson3d {

struct WeightedPoint {
  Vec3 point{};
  double weight = 0;
};

/// The form S that the potential has around a station of a crease, counted from the electrode's,
/// and how far that form holds. S is 0 on the electrode, and of the order of 1 a step away.
class Singularity {
 public:
  enum class Kind {
    absent,    ///< The electrode is flat or thick there, or a wire is buried in it.
    past_end,  ///< A wire has ended in free space.
    crowded,   ///< It is there, but something else lies too near for S to hold on the grid.
    followed
  };

  Singularity(const Scene& scene, const Station& station);

  Kind kind() const { return kind_; }
  /// Whether it holds for the very media of the links. Otherwise it is for a single medium.
  bool knows_the_media() const { return knows_the_media_; }
  /// Its weight ends at this distance from the foot.
  double reach() const { return reach_ + crease_->wire_radius; }

  double at(const Vec3& point) const;
  /// The Laplacian of S over S. It is 0 unless the crease is a ring.
  double bend(const Vec3& point) const;
  /// 1 out to half its reach, and then falling to 0. Less, if it is all but crowded.
  double weight(const Vec3& point) const;
  /// In steps, from the edge or the wire's surface.
  double distance(const Vec3& point) const;
  bool is_on_its_surface(const Vec3& point) const;
  /// Points of the electrode, whose potentials have at a point nearby this weighted sum, if they go
  /// on smoothly.
  std::vector<WeightedPoint> continuation_to(const Vec3& point) const;

 private:
  double reach_limit() const;
  Kind find_wire();
  Kind find_wedge();
  /// The electrode that lies at a point, which may be beyond a wall.
  int electrode_at(const Vec3& point) const;
  /// In the cross-section of an edge, in steps.
  std::array<double, 2> place_of(const Vec3& point) const;
  /// Of a ring or of an axial grid, the distance from the axis; else nothing.
  std::optional<double> turning_radius(const Vec3& point) const;

  // In singularity_room.cpp.
  double room_between_walls() const;
  double room_among(const ShapeList& shapes, bool are_media);
  bool lies_within_grid(const Face& face, const Shape& primitive) const;
  bool fits_its_form(const Face& face, const Shape* primitive, bool is_medium) const;

  const Scene* scene_;
  Station station_;
  const Crease* crease_;
  double step_ = 0;
  Kind kind_ = Kind::absent;
  double reach_ = 0;
  bool knows_the_media_ = false;
  double cosine_ = 0, sine_ = 1;  ///< Of the angle between the normals of an edge's faces.
  Wedge wedge_;
  std::array<Vec3, 2> cross_axes_{};     ///< Those of `place_of`.
  std::array<double, 2> face_angles_{};  ///< In that cross-section.
  bool is_sheet_ = false;
};

}  // namespace poisson3d
