#pragma once

#include "solver/kernels/media.hpp"
#include "solver/sampling/background.hpp"
#include "solver/sampling/local_media.hpp"
#include "solver/sampling/slivers.hpp"

namespace poisson3d {

/// The harmonic mean of a line's permittivities.
double in_series(const Frame& frame, int axis, std::span<const Stretch> stretches);

/// The permittivity and the screening around a box of the grid's nodes. Every average is over the
/// part of a cell that lies in the grid and outside the electrodes, and any thread may ask for one.
/// `layers` are the materials of any region that holds the place in question. Each throws an
/// `InputError` if it meets a value that is no permittivity.
class Medium {
 public:
  /// In steps up from a node: how far a material's expression must be smooth for its links.
  static constexpr double smooth_reach = 1.0005;

  Medium(const Scene& scene, const Box& box);

  /// What is asked about a link or a line is of the permittivity along it, and the rest is of the
  /// mean over the axes. In this one, all is of the permittivity along an axis.
  const Medium& along(int axis) const { return axis_media_.empty() ? *this : axis_media_[axis]; }

  /// The materials out to just beyond the neighbours of a node, or just around a point.
  Layers layers_around(Int3 at) const;
  Layers layers_at(const Vec3& point) const;

  /// The permittivity of a whole region that no shape cuts, if it is one number.
  std::optional<double> constant(int material) const;
  double screening_length(int material) const;

  /// As `Layers::at`; but a periodic seam belongs to the last material on either side of it.
  int material_at(const Layers& layers, const Vec3& point) const;
  /// The same on both walls of a periodic axis.
  double at_point(const Layers& layers, const Vec3& point) const;
  /// Of the link from `at` up `axis`, or of `part` of it: harmonic along, arithmetic across.
  /// With `handovers`, some of it may go there instead.
  double along_link(const Layers& layers, Int3 at, int axis, Interval part,
                    std::vector<Handover>* handovers = nullptr) const;
  /// The flags of the links up from a node that pass into another medium.
  Flags interfaces(const Layers& layers, Int3 at) const;
  struct Links {
    Vec3 permittivity{};  ///< 0 where the grid ends.
    Flags interfaces = 0;
  };
  /// For each link up from a node, the permittivity that each of its four cells gives it, or 0
  /// where that is to be sampled. Bit i says that a cell lies above the link on the i-th of
  /// `axes_across`.
  using Quarters = std::array<std::array<double, 4>, 3>;
  /// Both of those, for all three links up from a node. `given` may be null.
  Links links_from(const Layers& layers, Int3 at, const Quarters* given,
                   std::vector<Handover>& handovers) const;
  /// The media along a link, in order, on the line through any point of its cross-section.
  std::vector<Stretch> beside_link(const Layers& layers, Int3 at, int axis,
                                   const Vec3& through) const;
  /// The media on a short line within the grid, electrodes or not, in no order. One that varies
  /// is cut at each half step. `layers` may be those of any region that holds it.
  void media_along(const Layers& layers, const Ray& ray, std::vector<Stretch>& media) const;
  /// The mean over a node's cell of permittivity / lambda^2.
  double screening(const Layers& layers, Int3 at) const;

  struct OnWall {
    double permittivity = 0;
    double over_lambda = 0;            ///< The mean of permittivity / lambda.
    double conducting_part = 1;        ///< Of its area, where the permittivity is not 0.
    std::optional<Vec3> along_axes{};  ///< Where they differ. `permittivity` is then the normal's.
  };
  OnWall on_wall(Int3 at, int side) const;

 private:
  /// A material's own permittivity, if that varies.
  const Scalar* own_expression(int material) const;
  double through_region(const Layers& layers, Int3 at, int axis, const Bounds& region,
                        std::optional<double> background, std::vector<Handover>* handovers) const;
  double by_quarters(const Layers& layers, Int3 at, int axis,
                     const std::array<double, 4>& given) const;
  Links anisotropic_links_from(const Layers& layers, Int3 at, const Quarters* given,
                               std::vector<Handover>& handovers) const;
  std::optional<Vec3> smooth_links_from(const Layers& layers, Int3 at) const;
  bool crosses_interface(const Layers& layers, Int3 at, int axis, int material) const;
  /// Of the line itself, and no more. It lasts until this thread's next call.
  std::span<const Stretch> media_on(const Layers& layers, const Ray& ray,
                                    std::optional<double> background) const;
  double with_slivers_handed_over(Int3 at, int axis, Interval range,
                                  std::optional<double> background, double mean,
                                  std::vector<Handover>& handovers) const;
  template <class Value>
  double mean_over(const Layers& layers, const Bounds& region, std::optional<double> background,
                   Value&& value) const;

  const Scene* scene_;
  Background background_;
  std::vector<Medium> axis_media_;
};

/// The point itself, or on a surface one right beside it, where the permittivity is not 0.
std::optional<Vec3> medium_beside(const Scene& scene, const Vec3& point);

}  // namespace poisson3d
