#include "solver/analysis/kink_error.hpp"

#include "solver/sampling/kinks.hpp"
#include "solver/sampling/medium.hpp"
#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// Times the density and the step, over the permittivity. It is fitted to charged pipes.
constexpr double error_at_a_kink = 0.2;

/// Whether a shape has only faces in a region at which a probe is exact: those that lie squarely on
/// a node plane or on an interface.
bool has_plain_kinks(const Scene& scene, const Shape& shape, const Bounds& region) {
  NearFaces own;
  NearFaces interfaces;
  own.add(shape, region);
  interfaces.add(scene.material_shapes, region);
  return own.is_complete() && std::ranges::all_of(own.entries(), [&](const auto& entry) {
           const std::optional<int> axis = entry.face.square_axis();
           if (!axis) return false;
           const double place = entry.face.origin[*axis];
           const double index = scene.grid[*axis].index(place);
           return place < region.lo[*axis] || place > region.hi[*axis] ||
                  index == std::round(index) ||
                  std::ranges::any_of(interfaces.entries(), [&](const auto& other) {
                    return other.face.square_axis() == axis &&
                           std::fabs(other.face.origin[*axis] - place) <=
                               scene.frame.tolerance[*axis];
                  });
         });
}

/// That of the least and the largest permittivity at a region's corners.
double permittivity_around(const Scene& scene, const Bounds& region) {
  const Medium medium(scene, nodes_near(scene.grid, region, 1).intersection(scene.grid.box()));
  Interval range{infinity, 0};
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3 point = region.corner(corner);
    const double value = medium.at_point(medium.layers_at(point), point);
    range = {smaller(range.lo, value), larger(range.hi, value)};
  }
  return permittivity_of_kink(range.lo, range.hi);
}

}  // namespace

double kink_error_at(const Scene& scene, const Sources& sources, const Vec3& point) {
  Vec3 reach = scene.frame.tolerance;
  for (int axis = 0; axis < 3; ++axis) {
    if (!scene.stated.grid[axis].is_flat()) reach[axis] = scene.grid[axis].step_at(point[axis]);
  }
  const Bounds region = Bounds::at(point).grown(reach).intersection(Bounds::of(scene.grid));
  double sum = 0;
  for (const auto& space_charge : sources.space_charges) {
    for (const Density& density : space_charge->densities) {
      if (!density.is_on_surface || density.shape->covers(region) != Cover::part ||
          has_plain_kinks(scene, *density.shape, region))
        continue;
      const auto& value = std::get<Scalar>(density.value);
      const double here = value.varies() ? value.function(point) : value.constant;
      // An expression need not hold off its surface.
      if (std::isfinite(here)) sum += std::fabs(here);
    }
  }
  const double permittivity = sum == 0 ? 0 : permittivity_around(scene, region);
  if (permittivity == 0) return 0;
  return error_at_a_kink * sum * std::ranges::max(reach) * scene.metres() /
         (permittivity * scene.vacuum_permittivity());
}

}  // namespace poisson3d
