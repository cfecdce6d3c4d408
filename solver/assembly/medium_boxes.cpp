#include "solver/assembly/medium_boxes.hpp"

namespace poisson3d {
namespace {

/// One thread of the back end writes a box, so none is larger than this.
constexpr int most_nodes_in_a_box = 64;
/// The host samples a smaller material's expression sooner than a back end has started on it.
constexpr Index fewest_nodes_of_a_large_material = 20'000;

/// For some screened nodes, other than those of `except`.
void note_screening(const Discretization& discretization, const Box& box, const Box& except,
                    MediumSurvey& survey) {
  for (Index index = 0; index < box.size() && !survey.screened; ++index) {
    const Int3 at = box.node(index);
    survey.screened = !except.contains(at) &&
                      !discretization.coverage.covers(discretization.scene.lattice.wrapped(at));
  }
}

}  // namespace

MediumBoxFinder::MediumBoxFinder(const Discretization& discretization,
                                 const AssembledCutCells& cut_cells, std::span<const Int3> jumps,
                                 const Box& box)
    : discretization_(&discretization),
      scene_(&discretization.scene),
      box_(box),
      screened_(scene_->is_screened()),
      medium_(*scene_, box),
      quarters_(cut_cells, box),
      jumps_(box.grown(1), jumps, std::identity{}),
      off_seams_(scene_->grid.box()) {
  for (int axis = 0; axis < 3 && !scene_->materials.empty(); ++axis) {
    if (scene_->lattice.periodic[axis] && !scene_->stated.grid[axis].is_flat())
      off_seams_ = off_seams_.with(axis, 1, scene_->lattice.count[axis] - 1);
  }
}

void MediumBoxFinder::find(PerThread<MediumBoxes>& found) const {
  for_each_part(
      scene_->grid, scene_->material_shapes, box_, 1.001,
      [&](const Box& part, const Layers& layers) { add_part(part, layers, found.own()); });
}

void MediumBoxFinder::redo(int material, const std::vector<Box>& boxes,
                           PerThread<MediumBoxes>& found) const {
  const Layers within{material, {}};
  parallel_for(std::ssize(boxes), [&](Index i) {
    for_each_node(boxes[i], [&](Int3 at) { add_node(within, at, found.own()); });
  });
}

void MediumBoxFinder::add_part(const Box& part, const Layers& layers, MediumBoxes& found) const {
  const bool is_background = layers.base == no_layer;
  const bool is_bulk = is_background || medium_.constant(layers.base) ||
                       (own_permittivity(*scene_, layers.base) != nullptr && is_large(layers.base));
  // The back end's passes know only one expression for all axes.
  const bool has_three_expressions =
      axis_permittivities(*scene_, layers.base) != nullptr && !medium_.constant(layers.base);
  if (!layers.cut.empty() || !is_bulk || has_three_expressions) {
    for_each_node(part, [&](Int3 at) { add_node(layers, at, found); });
  } else if (!is_plain(part, is_background)) {
    if (part.size() == 1) return add_node(layers, part.lo, found);
    for (const Box& half : halves_of(part)) add_part(half, layers, found);
  } else if (is_background) {
    survey_background(*discretization_, part, {}, found.survey);
  } else {
    fill(part, layers.base, found);
  }
}

// A material that ends on a seam makes an interface on its far side too, where no shape is.
bool MediumBoxFinder::is_plain(const Box& part, bool is_background) const {
  return off_seams_.intersection(part) == part && !quarters_.touch(part) &&
         !(is_background && jumps_.meets(part.grown(1)));
}

bool MediumBoxFinder::is_large(int material) const {
  return nodes_near(scene_->grid, scene_->material_shapes[material].bounds(), 0).size() >=
         fewest_nodes_of_a_large_material;
}

void MediumBoxFinder::add_node(const Layers& layers, Int3 at, MediumBoxes& found) const {
  const std::optional<Medium::Quarters> given = quarters_.at(at);
  const Medium::Links links =
      medium_.links_from(layers, at, given ? &*given : nullptr, found.handovers);
  for (const double permittivity : links.permittivity) {
    if (permittivity > 0) found.survey.add(permittivity);
  }
  const double screening = screened_ ? medium_.screening(layers, at) : 0;
  if (screening > 0) note_screening(*discretization_, Box::at(at), {}, found.survey);
  found.boxes.push_back({Box::at(at), {links.permittivity, screening, links.interfaces}});
}

void MediumBoxFinder::fill(const Box& part, int material, MediumBoxes& found) const {
  const double lambda = medium_.screening_length(material);
  if (lambda < infinity) note_screening(*discretization_, part, {}, found.survey);
  const std::optional<double> constant = medium_.constant(material);
  Vec3 along_axes{};
  for (int axis = 0; axis < 3 && constant; ++axis)
    found.survey.add(along_axes[axis] = medium_.along(axis).constant(material).value_or(0));
  const auto add = [&](const Box& box) {
    if (!constant) return found.with_expressions[material].push_back(box);
    found.boxes.push_back({box, {along_axes, *constant / (lambda * lambda)}});
  };
  if (part.size() <= most_nodes_in_a_box) return add(part);
  std::ranges::for_each(chunks_of(part, most_nodes_in_a_box), add);
}

void survey_background(const Discretization& discretization, const Box& box, const Box& except,
                       MediumSurvey& survey) {
  const Scene& scene = discretization.scene;
  if (box.intersection(except).size() == box.size()) return;
  if (const std::optional<double> constant = constant_of(scene.permittivity)) survey.add(*constant);
  if (scene.screening_length < infinity) note_screening(discretization, box, except, survey);
}

}  // namespace poisson3d
