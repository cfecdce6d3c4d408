// A network's links and screening. The back end lays the background, chunk by chunk where that
// varies, and then the boxes in which the host has found another medium.

#include <tuple>

#include "solver/assembly/chunk_background.hpp"
#include "solver/assembly/expression_boxes.hpp"
#include "solver/assembly/link_storage.hpp"
#include "solver/assembly/medium_boxes.hpp"
#include "solver/assembly/system.hpp"
#include "solver/core/errors.hpp"
#include "solver/model/irregular_nodes.hpp"
#include "solver/sampling/charges.hpp"

namespace poisson3d {
namespace {

/// Where the permittivity is given that lies furthest from 1. One that varies may lie anywhere.
std::string place_of_contrast(const Scene& scene) {
  const auto distance = [](const Distribution& value) {
    return std::fabs(std::log(constant_of(value).value_or(infinity)));
  };
  Distribution furthest = scene.permittivity;
  for (const Material& material : scene.materials) {
    if (material.permittivity && distance(*material.permittivity) > distance(furthest))
      furthest = *material.permittivity;
  }
  return place_of(furthest);
}

template <class Real>
class LinkAssembler {
 public:
  LinkAssembler(const Discretization& discretization, const AssembledCutCells& cut_cells,
                System<Real>& system)
      : discretization_(&discretization),
        scene_(&discretization.scene),
        cut_cells_(&cut_cells),
        system_(&system),
        backend_(system.backend) {}

  void assemble(const Box& chunk) {
    bool has_repeats = false;
    for_each_image(scene_->lattice, chunk, [&](const Box& image) { has_repeats = image != chunk; });
    // The constant background that is there already has whole cells on a seam, and not halves.
    const bool needs_background = has_repeats || !constant_of(scene_->permittivity);
    const NetworkViews<Real> network = system_->network->views();
    for_each_image(scene_->lattice, chunk, [&](const Box& image) {
      if (image == chunk) return lay(image, network, needs_background);
      const Layout layout = Layout::dense(image);
      Network<Real> repeated;
      for (Field<Real>& link : repeated.link)
        link = Field<Real>(*backend_, layout, Contents::unset);
      if (network.screening) repeated.screening = Field<Real>(*backend_, layout, Contents::unset);
      repeated.flags = Field<Flags>(*backend_, layout, Contents::unset);
      lay(image, repeated.views(), true);
      backend_->run(Domain::over(layout),
                    AddRepeatedNodes<Real>{repeated.views(),
                                           shift_to_distinct(scene_->lattice, image), network});
    });
  }

  /// Once all chunks are done, since a handover may cross into another.
  void add_handovers() {
    System<Real>& system = *system_;
    const auto leaving = std::partition(
        handovers_.begin(), handovers_.end(),
        [&](const Handover& h) { return system.slabs.owns(scene_->lattice.wrapped(h.to)); });
    std::vector<Handover> crossing(leaving, handovers_.end());
    handovers_.erase(leaving, handovers_.end());
    system.team().join(crossing, true);
    handovers_.insert(handovers_.end(), crossing.begin(), crossing.end());
    const auto order = [&](const Handover& h) {
      return std::tuple{h.axis, scene_->lattice.wrapped(h.to), h.from};
    };
    std::ranges::sort(handovers_, {}, order);
    std::array<std::vector<PointTerm>, 3> terms;
    for (const auto& [from, to, axis, permittivity] : handovers_) {
      append_term(
          terms[axis], scene_->lattice.wrapped(to),
          permittivity * discretization_->scales.link[axis] * scene_->grid.link(from, axis));
    }
    for (int axis = 0; axis < 3; ++axis)
      add_terms(*system.backend, terms[axis], system.network->link[axis].view());
  }

  const MediumSurvey& survey() const { return survey_; }

 private:
  void lay(const Box& box, const NetworkViews<Real>& network, bool needs_background) {
    const Scales& scales = discretization_->scales;
    const ChunkTables tables(*backend_, *scene_, box);
    const LinkWriter<Real> writer{tables.view(), scales.link, scales.leak, network};
    const ChunkBackground background(backend_->for_sampling(), *scene_, box);
    survey_.merge({background.range().min, larger(background.range().max, 0.0)});
    if (needs_background) {
      LinkWriter<Real> weighted = writer;
      for (int axis = 0; axis < 3; ++axis)
        weighted.link_scale[axis] *= scene_->background_anisotropy()[axis];
      backend_->run(Domain::over(Layout::dense(box)),
                    LayBackground<Real>{background.view(), scene_->screening_length, weighted});
    }
    if (scene_->materials.empty() && background.jumps().empty() && !scene_->along_axes)
      return survey_background(*discretization_, box, {}, survey_);

    const MediumBoxFinder finder(*discretization_, *cut_cells_, background.jumps(), box);
    finder.find(found_);
    lay_expressions(finder, writer);
    lay_boxes(writer);
  }

  void lay_expressions(const MediumBoxFinder& finder, const LinkWriter<Real>& writer) {
    std::map<int, std::vector<Box>> all;
    found_.for_each([&](MediumBoxes& own) {
      for (const auto& [material, boxes] : std::exchange(own.with_expressions, {}))
        all[material].insert(all[material].end(), boxes.begin(), boxes.end());
    });
    for (const auto& [material, boxes] : all) {
      const ExpressionBoxes sampled(backend_->for_sampling(), *scene_, material, boxes);
      backend_->run(Domain::list(std::ssize(boxes)), LayExpression<Real>{sampled.view(), writer});
      survey_.merge(sampled.survey());
      finder.redo(material, sampled.suspects(), found_);
    }
  }

  void lay_boxes(const LinkWriter<Real>& writer) {
    Index count = 0;
    found_.for_each([&](const MediumBoxes& own) { count += std::ssize(own.boxes); });
    if (count > boxes_.layout().size())
      boxes_ = Field<MediumBox>(*backend_, Layout::list(count + count / 2), Contents::unset);
    int first = 0;
    found_.for_each([&](MediumBoxes& own) {
      boxes_.write(Layout::list(std::ssize(own.boxes)).box.moved({first, 0, 0}), own.boxes);
      first += static_cast<int>(own.boxes.size());
      handovers_.insert(handovers_.end(), own.handovers.begin(), own.handovers.end());
      survey_.merge(own.survey);
      own.boxes.clear();
      own.handovers.clear();
    });
    backend_->run(Domain::list(count), LayBoxes<Real>{boxes_.view(), writer});
  }

  const Discretization* discretization_;
  const Scene* scene_;
  const AssembledCutCells* cut_cells_;
  System<Real>* system_;
  Backend* backend_;
  PerThread<MediumBoxes> found_;
  Field<MediumBox> boxes_;
  MediumSurvey survey_;
  std::vector<Handover> handovers_;
};

}  // namespace

template <class Real>
void assemble_links(const Discretization& discretization, System<Real>& system) {
  const Scene& scene = discretization.scene;
  lay_constant_background(scene, system);
  AssembledCutCells cut =
      assemble_cut_cells(discretization, *system.backend, system.slabs, system.layout());
  system.cut_cells = std::move(cut.terms);
  system.loses_film = cut.loses_film;

  const Box varying =
      constant_of(scene.permittivity) ? nodes_near_materials(scene) : scene.lattice.box();
  LinkAssembler<Real> assembler(discretization, cut, system);
  const std::vector<Box> chunks = set_up_chunks(system.slabs.owned(varying));
  Stage stage("materials", std::ssize(chunks));
  for (const Box& chunk : chunks) {
    assembler.assemble(chunk);
    stage.next();
  }
  assembler.add_handovers();
  index_link_rows(scene, system);

  MediumSurvey survey;
  for (const MediumSurvey& part : system.team().all_gather(std::vector{assembler.survey()}))
    survey.merge(part);
  survey_background(discretization, scene.lattice.box(), varying, survey);
  if (survey.least == 0 && !scene.has_zeros) throw FoundZeros();
  if (survey.most == 0)
    throw InputError(place_of(scene.permittivity), "the permittivity is 0 everywhere",
                     "give some medium another");
  system.contrast = survey.most / survey.least;
  system.grounded = system.grounded || survey.screened;
  if (system.contrast > 1e24 && survey.least > 0) {
    throw InputError(place_of_contrast(scene),
                     "the permittivity runs from " + number_text(survey.least) + " to " +
                         number_text(survey.most) + ", a contrast of more than 1e24",
                     "model a conductor as an electrode, and an insulator as 0");
  }
}

Memory link_assembly_memory(const Footprint& size) {
  const Structure& structure = *size.structure;
  const std::vector<Material>& materials = structure.materials;
  if (constant_of(structure.permittivity) && materials.empty()) return {};
  // The fields of a chunk's samples: two for a background, and three more for a dataset that is
  // resampled; seven for a material's expression.
  const auto* data = std::get_if<Dataset>(&structure.permittivity);
  const int background = constant_of(structure.permittivity)               ? 0
                         : data != nullptr && data->grid != structure.grid ? 5
                                                                           : 2;
  const bool has_expression = std::ranges::any_of(materials, [](const Material& material) {
    return material.permittivity && material.permittivity->varies();
  });
  const double nodes = set_up_chunk_nodes(size);
  const double samples = sizeof(double) * nodes * (background + (has_expression ? 7 : 0));
  // On a flat grid every node repeats. A surface is taken to cut one node in ten.
  const double repeated =
      std::ranges::min(structure.distinct_nodes().count) == 1 ? 4 * size.real * nodes : 0;
  const double boxes = materials.empty() ? 0 : sizeof(MediumBox) * nodes / 10;
  const double on_host = sizeof(double) * nodes * (data != nullptr ? background : 0);
  return before_the_vectors(
      size, Memory{samples + repeated + boxes, on_host + boxes} + ChunkTables::memory(size));
}

template void assemble_links(const Discretization&, System<float>&);
template void assemble_links(const Discretization&, System<double>&);

}  // namespace poisson3d
