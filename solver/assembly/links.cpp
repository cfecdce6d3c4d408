// A network's links and screening. The back end lays a constant background itself, and the host
// works out, chunk by chunk, only the box in which the medium differs from it.

#include <mutex>
#include <tuple>

#include "solver/assembly/cut_cells.hpp"
#include "solver/assembly/system.hpp"
#include "solver/core/errors.hpp"
#include "solver/sampling/charges.hpp"

namespace poisson3d {
namespace {

/// The range of the links' permittivities, and whether any free node is screened.
struct Survey {
  double least = infinity;
  double most = 0;
  bool screened = false;

  void add(double permittivity) {
    least = smaller(least, permittivity);
    most = larger(most, permittivity);
  }
  void merge(const Survey& other) {
    *this = {smaller(least, other.least), larger(most, other.most), screened || other.screened};
  }
};

bool has_uncovered_node(const Discretization& discretization, const Box& box, const Box& except) {
  for (Index index = 0; index < box.size(); ++index) {
    const Int3 at = box.node(index);
    if (!except.contains(at) &&
        !discretization.coverage.covers(discretization.scene.lattice.wrapped(at)))
      return true;
  }
  return false;
}

/// The nodes at which the medium may differ from a constant background.
Box varying_box(const Scene& scene) {
  if (!constant_of(scene.permittivity)) return scene.lattice.box();
  Box hull;
  for (const Material& material : scene.materials) {
    const Box near = nodes_near(scene.grid, material.shape->bounds(), 1);
    if (!near.empty())
      hull = hull.including(near.lo).including({near.hi[0] - 1, near.hi[1] - 1, near.hi[2] - 1});
  }
  for (int axis = 0; axis < 3; ++axis) {
    const bool meets_seam = hull.lo[axis] == 0 || hull.hi[axis] > scene.lattice.count[axis];
    if (scene.lattice.periodic[axis] && meets_seam && !hull.empty())
      hull = hull.with(axis, 0, scene.lattice.count[axis]);
  }
  return hull;
}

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
  return std::visit([](const auto& value) { return value.place; }, furthest);
}

template <class Real>
class LinkAssembler {
 public:
  LinkAssembler(const Discretization& discretization, std::vector<LinksOfCell> cut_cells)
      : discretization_(&discretization),
        cut_cells_(std::move(cut_cells)),
        scene_(&discretization.scene),
        screened_(discretization.scene.is_screened()) {}

  void assemble(const Box& box, Network<Real>& network) {
    box_ = box;
    const auto size = static_cast<std::size_t>(box.size());
    for (std::vector<Real>& values : link_) values.resize(size);
    screening_.resize(screened_ ? size : 0);
    flags_.resize(size);
    for_each_image(scene_->lattice, box, [&](const Box& image) {
      const Medium medium(*scene_, image);
      const CutQuarters quarters(cut_cells_, image);
      adding_ = image != box;
      for_each_part(
          scene_->grid, scene_->material_shapes, image, 1.001,
          [&](const Box& part, const Layers& layers) { add_part(medium, quarters, layers, part); });
    });
    for (int axis = 0; axis < 3; ++axis) network.link[axis].write(box, link_[axis]);
    if (screened_) network.screening.write(box, screening_);
    network.flags.write(box, flags_);
  }

  /// Once all chunks are done, since a handover may cross into another.
  void add_handovers(System<Real>& system) {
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

  const Survey& survey() const { return survey_; }

 private:
  void add_part(const Medium& medium, const CutQuarters& quarters, const Layers& layers,
                const Box& part) {
    Survey survey;
    std::vector<Handover> handovers;
    const std::optional<double> constant =
        layers.cut.empty() && !quarters.touch(part) ? medium.constant(layers.base) : std::nullopt;
    if (constant) {
      const double lambda = medium.screening_length(layers.base);
      const double screening = *constant / (lambda * lambda);
      fill(part, *constant, screening);
      flag_seams(medium, layers, part);
      survey = {*constant, *constant,
                screening > 0 && has_uncovered_node(*discretization_, part, {})};
    } else {
      for_each_node(
          part, [&](Int3 at) { add_node(medium, layers, at, quarters.at(at), survey, handovers); });
    }
    const bool is_known =
        survey.least >= least_ && survey.most <= most_ && (!survey.screened || any_screening_);
    if (is_known && handovers.empty()) return;
    const std::scoped_lock lock(mutex_);
    handovers_.insert(handovers_.end(), handovers.begin(), handovers.end());
    survey_.merge(survey);
    least_ = survey_.least;
    most_ = survey_.most;
    any_screening_ = survey_.screened;
  }

  void add_node(const Medium& medium, const Layers& layers, Int3 at,
                const Medium::Quarters* quarters, Survey& survey,
                std::vector<Handover>& handovers) {
    const Medium::Links links = medium.links_from(layers, at, quarters, handovers);
    for (const double permittivity : links.permittivity) {
      if (permittivity > 0) survey.add(permittivity);
    }
    const double screening = screened_ ? medium.screening(layers, at) : 0;
    survey.screened =
        survey.screened ||
        (screening > 0 && !discretization_->coverage.covers(scene_->lattice.wrapped(at)));
    store(at, links.permittivity, screening, links.interfaces);
  }

  /// A material that ends on a seam makes an interface on its far side too, where no shape is.
  void flag_seams(const Medium& medium, const Layers& layers, const Box& part) {
    if (adding_ || scene_->materials.empty()) return;
    for (int side = 0; side < side_count; ++side) {
      if (!scene_->lattice.periodic[axis_of(side)]) continue;
      for_each_node(part.intersection(scene_->lattice.box().face(side)), [&](Int3 at) {
        flags_[box_.linear_index(at)] = medium.interfaces(layers, at);
      });
    }
  }

  /// Where its cells are alike, all nodes of a row but its ends get the same values.
  void fill(const Box& part, double permittivity, double screening) {
    const Box inner = part.intersection(part.with(0, 1, scene_->grid[0].cells()));
    const int repeats =
        adding_ || !scene_->grid[0].has_like_cells() ? 0 : larger(inner.extent(0) - 1, 0);
    for_each_node(part.with(0, 0, 1), [&](Int3 at) {
      for (at[0] = part.lo[0]; at[0] < part.hi[0]; ++at[0]) {
        store(at, {permittivity, permittivity, permittivity}, screening, 0);
        if (at[0] != inner.lo[0] || repeats == 0) continue;
        const auto repeat = [&, index = box_.linear_index(at)](auto& values) {
          std::fill_n(values.begin() + index + 1, repeats, values[index]);
        };
        std::ranges::for_each(link_, repeat);
        repeat(flags_);
        if (screened_) repeat(screening_);
        at[0] += repeats;
      }
    });
  }

  void store(Int3 at, const Vec3& permittivity, double screening, Flags flags) {
    const Index index = box_.linear_index(adding_ ? scene_->lattice.wrapped(at) : at);
    const auto put = [&](std::vector<Real>& values, double value) {
      values[index] = static_cast<Real>(adding_ ? values[index] + value : value);
    };
    for (int axis = 0; axis < 3; ++axis) {
      const double share = at[axis] == scene_->grid[axis].cells() ? 0 : scene_->grid.link(at, axis);
      put(link_[axis], permittivity[axis] * discretization_->scales.link[axis] * share);
    }
    if (screened_)
      put(screening_, screening * discretization_->scales.leak * scene_->grid.volume(at));
    if (!adding_) flags_[index] = flags;
  }

  const Discretization* discretization_;
  std::vector<LinksOfCell> cut_cells_;
  const Scene* scene_;
  bool screened_;
  Box box_;
  bool adding_ = false;  ///< Whether the nodes are repeated ones, which add to their originals.
  std::array<std::vector<Real>, 3> link_;
  std::vector<Real> screening_;
  std::vector<Flags> flags_;

  std::mutex mutex_;
  Survey survey_;
  std::vector<Handover> handovers_;
  // Copies that a thread may read without the lock, to see whether it has anything to add.
  std::atomic<double> least_ = infinity, most_ = 0;
  std::atomic<bool> any_screening_ = false;
};

}  // namespace

template <class Real>
void assemble_links(const Discretization& discretization, System<Real>& system) {
  const Scene& scene = discretization.scene;
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  for (Field<Real>& link : network.link) link = Field<Real>(backend, system.layout());
  if (scene.is_screened()) network.screening = Field<Real>(backend, system.layout());
  network.flags = Field<Flags>(backend, system.layout());

  const Box varying = varying_box(scene);
  AssembledCutCells cut =
      assemble_cut_cells(discretization, backend, system.slabs, system.layout());
  system.cut_cells = std::move(cut.terms);
  system.loses_film = cut.loses_film;
  LinkAssembler<Real> assembler(discretization, std::move(cut.links));
  const auto lay = [&]<class Operator>(const Operator& op) {
    backend.run(system.all_nodes(), LayLinks<Operator, Real>{op, network.views()});
  };
  if (varying != scene.lattice.box())
    system.spacings ? lay(system.graded_operator()) : lay(system.uniform);
  const std::vector<Box> chunks = chunks_of(system.slabs.owned(varying));
  Stage stage("materials", std::ssize(chunks));
  for (const Box& chunk : chunks) {
    assembler.assemble(chunk, network);
    stage.next();
  }
  assembler.add_handovers(system);

  Survey survey;
  for (const Survey& part : system.team().all_gather(std::vector{assembler.survey()}))
    survey.merge(part);
  if (varying != scene.lattice.box()) {
    survey.add(std::get<Scalar>(scene.permittivity).constant);
    survey.screened =
        survey.screened || (system.uniform.screening > 0 &&
                            has_uncovered_node(discretization, scene.lattice.box(), varying));
  }
  system.contrast = survey.most / survey.least;
  system.grounded = system.grounded || survey.screened;
  if (system.contrast > 1e24) {
    throw InputError(
        place_of_contrast(scene),
        "the permittivity runs from " + number_text(survey.least) + " to " +
            number_text(survey.most) + ", a contrast of more than 1e24",
        "model a conductor as an electrode, and an insulator as 1e-6 of its neighbours");
  }
}

Memory link_assembly_memory(const Footprint& size) {
  const bool varies = !constant_of(size.structure->permittivity);
  if (!varies && size.structure->materials.empty()) return {};
  // A background that varies is read and sampled on a chunk and on the planes on both sides of it.
  return {0, size.chunk * (4 * size.real + sizeof(Flags) + (varies ? 6 * sizeof(double) : 0))};
}

template void assemble_links(const Discretization&, System<float>&);
template void assemble_links(const Discretization&, System<double>&);

}  // namespace poisson3d
