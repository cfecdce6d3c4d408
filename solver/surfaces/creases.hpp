#pragma once

// The curves along which the field beside an electrode may be singular: its sharp edges, and the
// axes of its thin wires.

#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// A straight line or a ring in which two faces meet, or the axis of a wire. Whether the electrode
/// really has an edge or a wire there is for `Singularity` to find out, station by station.
struct Crease {
  int electrode = 0;
  std::array<const Shape*, 2> parts{};  ///< The primitives that the faces belong to.
  Face first;                           ///< A wire's surface, or one of an edge's faces.
  std::optional<Face> second{};         ///< An edge's other face.
  double wire_radius = 0;

  Vec3 origin{};     ///< A point of the line, or the ring's centre.
  Vec3 direction{};  ///< Of the line, or of the ring's axis.
  double ring_radius = 0;
  Bounds extent{};  ///< It lies within these.
  /// The pieces of an edge between smooth surfaces share a number. Any other crease has -1.
  int curve = -1;

  bool is_wire() const { return !second; }
  /// On an axial grid, a rod on the axis has a plane for its face.
  bool is_axial_rod() const { return is_wire() && first.is_plane(); }
};

/// A short stretch of a crease. It serves the nodes whose nearest point on the crease lies in it.
struct Station {
  const Crease* crease = nullptr;
  Vec3 foot{};     ///< Its middle.
  Vec3 tangent{};  ///< Of length 1.
  double half_length = 0;

  bool serves(const Vec3& point) const;
  /// The longest and the shortest step of the grid across it.
  Interval steps_across(const Scene& scene) const;
};

/// A wire is thin up to a radius of so many steps. A thicker one needs no help.
inline constexpr double thickest_wire = 3;

std::vector<Crease> find_creases(const Scene& scene);
/// Those within the grid. A wire's go on for a step beyond its ends.
std::vector<Station> stations_of(const Scene& scene, const Crease& crease);

}  // namespace poisson3d
