#pragma once

#include <functional>

#include "solver/analysis/electrode_potentials.hpp"
#include "solver/analysis/results.hpp"
#include "solver/assembly/discretization.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {

/// The 4 x 4 x 4 nodes around a point, and what lies between them. Indices and coordinates run on
/// across a periodic seam, into the next period.
class Neighbourhood {
 public:
  /// Gives a quantity on a box of the grid's own nodes.
  using Read = std::function<std::vector<double>(Quantity, const Box&)>;

  struct SurfacePoint {
    int electrode = 0;
    Vec3 at{};
    double distance = 0;  ///< From the centre, in steps.
  };

  Neighbourhood(const Discretization& discretization, const Vec3& point, const Read& read);

  const Vec3& centre() const { return centre_; }
  const Box& box() const { return box_; }

  double potential(Int3 at) const;
  Vec3 field(Int3 at) const;
  bool is_covered(Int3 at) const;

  int material(const Vec3& point) const;
  /// Along an axis, or the mean over all three.
  double permittivity(const Vec3& point, std::optional<int> axis = {}) const;
  /// As `Medium::along_link`.
  double along_link(Int3 at, int axis, Interval part) const;

  /// The places, in order, at which the medium changes on a line, out to a step beyond the box.
  std::vector<double> interfaces_on(const Vec3& through, int axis) const;
  struct Crossing {
    Interval range;
    int electrode = 0;
  };
  /// The parts of that same stretch which lie in electrodes, in order.
  std::vector<Crossing> electrodes_on(const Vec3& through, int axis) const;

  /// Whether the way from one point to another, along x, y and then z, passes through an electrode.
  bool is_screened_off(Vec3 from, const Vec3& to) const;
  /// Whether a permittivity of 0 is near.
  bool meets_zero() const;
  /// Whether the way from one point to another, along x, y and then z, passes through a 0.
  bool crosses_zero(Vec3 from, const Vec3& to) const;
  /// For each electrode within a step of the centre, a point of it that is nearly the nearest.
  std::vector<SurfacePoint> surfaces() const;

 private:
  /// The part that lies in one period.
  struct Patch {
    Int3 period;
    Box box;  ///< In the grid's own indices.
    Medium medium;
    std::vector<double> potential, field;
  };

  /// An electrode, as one patch sees it.
  struct Body {
    int electrode;
    Int3 period;
    const Shape* shape;
    Bounds region;  ///< The part of it that matters here, in the grid's own coordinates.
  };

  int period_of(int axis, double index) const;
  const Patch& patch_at(const Vec3& point) const;
  Vec3 moved(Vec3 point, Int3 period, int sign) const;
  Int3 own_node(const Patch& patch, Int3 at) const;
  /// Beside one link; none beyond the grid, or in a period that the box does not reach.
  std::vector<Stretch> media_on(Vec3 through, int axis, int link) const;
  Intervals pieces(const Body& body, const Ray& ray, bool closed) const;
  void approach(const Body& body, const Vec3& start, SurfacePoint& nearest) const;

  const Discretization* discretization_;
  const Scene* scene_;
  const Grid* grid_;
  Vec3 centre_;
  Box box_;
  std::vector<Patch> patches_;
  std::vector<Body> bodies_;
};

/// The way from one point to another, in steps of the length that they have at the first.
Vec3 offset_between(const Grid& grid, const Vec3& from, const Vec3& to);

/// The potential and the field at its centre, from those of the nodes that share its medium.
Probe interpolate_probe(const Scene& scene, const Neighbourhood& near,
                        const ElectrodePotentials& electrode_potentials);

}  // namespace poisson3d
