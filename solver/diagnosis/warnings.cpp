#include "solver/diagnosis/warnings.hpp"

#include "solver/core/stage.hpp"

namespace poisson3d {
namespace {

void warn_of_shapes(const Scene& scene, const std::vector<ListedShape>& list, Warnings& warnings) {
  warn_of_parts_outside(scene.stated, list, warnings);
  warn_of_clipping(scene.stated, list, warnings);
}

/// Values that vary cannot be compared, and count as alike.
double comparable(const Distribution& value) { return constant_of(value).value_or(infinity); }

}  // namespace

Warnings warnings_about(const Discretization& discretization) {
  const Scene& scene = discretization.scene;
  const Stage stage("checks");
  Warnings warnings;
  warn_of_no_free_node(discretization, warnings);
  warn_of_thin_electrodes(discretization, warnings);
  warn_of_short_screening(scene, warnings);
  warn_of_undone_properties(scene, warnings);
  warn_of_drawn_out_bodies(scene.stated, warnings);
  warn_of_fine_dataset(scene.stated, warnings);
  std::vector<ListedShape> list;
  for (const Material& material : scene.stated.materials) {
    list.push_back({material.label,
                    material.shape,
                    {comparable(material.permittivity.value_or(Scalar{})),
                     material.screening_length.value_or(0)}});
  }
  warn_of_shapes(scene, list, warnings);
  list.clear();
  for (const Electrode& electrode : scene.stated.electrodes)
    list.push_back({label_of(electrode), electrode.shape});
  warn_of_shapes(scene, list, warnings);
  warn_of_cut_off_shapes(scene.stated, list, warnings);
  return warnings;
}

Warnings warnings_about(const Discretization& discretization, const SpaceCharge& space_charge) {
  Warnings warnings;
  warn_of_swallowed_charges(discretization.scene, space_charge, warnings);
  std::vector<ListedShape> list;
  for (const Density& density : space_charge.densities) {
    if (density.shape) list.push_back({density.label, density.shape, {comparable(density.value)}});
  }
  warn_of_shapes(discretization.scene, list, warnings);
  warn_of_cut_off_shapes(discretization.scene.stated, list, warnings);
  return warnings;
}

Warnings warnings_about(const Discretization& discretization, const Sources& sources,
                        const Moments& moments) {
  Warnings warnings;
  warn_of_clashes(discretization, sources, warnings);
  warn_of_open_walls(discretization, sources, moments, warnings);
  return warnings;
}

}  // namespace poisson3d
