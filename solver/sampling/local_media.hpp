#pragma once

#include <optional>

#include "solver/sampling/layers.hpp"

namespace poisson3d {

/// The permittivity that a material states. Null if it keeps the background's, or is `no_layer`.
inline const Scalar* own_permittivity(const Scene& scene, int material) {
  if (material == no_layer) return nullptr;
  const auto& own = scene.materials[material].permittivity;
  return own ? &*own : nullptr;
}

/// Those of the medium that a material has, or keeps from the background. Null if it is isotropic.
inline const std::array<Scalar, 3>* axis_permittivities(const Scene& scene, int material) {
  const AxisPermittivities& own = own_permittivity(scene, material) != nullptr
                                      ? scene.materials[material].along_axes
                                      : scene.along_axes;
  return own ? &*own : nullptr;
}

/// The permittivity that a material has, or keeps from the background, if it is one number.
inline std::optional<double> constant_permittivity(const Scene& scene, int material) {
  const Scalar* own = own_permittivity(scene, material);
  if (own == nullptr) return constant_of(scene.permittivity);
  return own->varies() ? std::nullopt : std::optional(own->constant);
}

/// Likewise, but nothing if the medium is anisotropic.
inline std::optional<double> isotropic_constant(const Scene& scene, int material) {
  if (axis_permittivities(scene, material) != nullptr) return std::nullopt;
  return constant_permittivity(scene, material);
}

/// A piece of a line that lies in one medium.
struct Stretch {
  double lo = 0;
  double hi = 0;
  int material = no_layer;
  double permittivity = 0;  ///< In its middle.

  double middle() const { return (lo + hi) / 2; }
};

/// The media in a region of about a cell, as lines through it meet them. A line is cut at the
/// materials' surfaces and where an expression jumps. What lies inside an electrode is left out, so
/// it does not matter whether a material is drawn up to an electrode or through it.
///
/// It holds working memory, so each thread keeps one and moves it from region to region.
class LocalMedia {
 public:
  /// `wider` holds the materials of any region around this one. `background` is the permittivity
  /// under them, or nothing where its expression jumps and must be evaluated.
  void focus(const Scene& scene, const Layers& wider, const Bounds& region,
             std::optional<double> background);

  /// Whether no surface and no jump crosses the region.
  bool is_one_medium() const { return is_one_medium_; }
  /// In that case, the medium; its range is of no use.
  Stretch only_medium() const;

  /// Calls `visit(point, weight, stretches)` for lines along an axis that stand for the region. The
  /// weights sum to 1. A line may have no stretches.
  template <class Visit>
  void for_each_line(int axis, Visit&& visit) {
    hide_electrodes();
    bundle_.for_each_line(
        scene_->frame, layers_, region_, axis,
        [&](const Vec3& point, double weight, std::span<const Segment> segments) {
          visit(point, weight, stretches_of(segments, point, axis));
        },
        jumps_across(axis));
  }
  /// As `Bundle::is_curved`.
  bool is_curved() const { return bundle_.is_curved(); }

  /// One line, within its range. The stretches are in order, and last until the next call.
  std::span<const Stretch> trace(const Ray& ray);

 private:
  /// Put off until a line is traced, since most regions need none.
  void hide_electrodes();
  /// The expression that must be evaluated in a material, if there is one.
  const Scalar* expression_in(int material) const;
  double permittivity_in(int material, const Vec3& point) const;
  std::span<Stretch> stretches_of(std::span<const Segment> segments, Vec3 point, int axis);
  const Bundle::Planes& jumps_across(int axis);

  const Scene* scene_ = nullptr;
  Bounds region_;
  std::optional<double> background_;
  bool may_jump_ = false;
  bool is_one_medium_ = true;
  bool are_electrodes_hidden_ = false;
  Layers layers_;
  Bundle bundle_;
  Bundle::Planes planes_;
  std::vector<double> ends_;
  std::vector<Stretch> stretches_;
};

}  // namespace poisson3d
