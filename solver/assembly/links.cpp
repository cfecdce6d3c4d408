// A network's links and screening. The back end lays a constant background itself, and the host
// works out, chunk by chunk, only the box in which the medium differs from it.

#include <mutex>
#include <tuple>

#include "solver/assembly/assemble.hpp"
#include "solver/assembly/medium.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

struct Survey {
  double least = infinity;
  double most = 0;
  bool screened = false;

  void add(double permittivity) {
    least = smaller(least, permittivity);
    most = larger(most, permittivity);
  }
};

bool has_uncovered_node(const Blueprint& blueprint, const Box& box, const Box& except) {
  for (Index rank = 0; rank < box.size(); ++rank) {
    const Int3 at = box.node(rank);
    if (!except.contains(at) && !blueprint.is_covered(blueprint.lattice.wrapped(at))) return true;
  }
  return false;
}

Box varying_box(const Blueprint& blueprint) {
  const Problem& problem = blueprint.problem;
  if (!constant_of(problem.permittivity)) return blueprint.lattice.box();
  Box hull;
  for (const Material& material : problem.materials) {
    const Box near = nodes_near(problem.grid, material.shape.bounds(), 1);
    if (!near.empty())
      hull = hull.including(near.lo).including({near.hi[0] - 1, near.hi[1] - 1, near.hi[2] - 1});
  }
  for (int axis = 0; axis < 3; ++axis) {
    const bool meets_seam = hull.lo[axis] == 0 || hull.hi[axis] > blueprint.lattice.count[axis];
    if (blueprint.lattice.periodic[axis] && meets_seam && !hull.empty())
      hull = hull.with(axis, 0, blueprint.lattice.count[axis]);
  }
  return hull;
}

/// Where the permittivity is given that lies furthest from 1. One that varies may lie anywhere.
std::string place_of_contrast(const Problem& problem) {
  const auto distance = [](const Distribution& value) {
    return std::fabs(std::log(constant_of(value).value_or(infinity)));
  };
  Distribution furthest = problem.permittivity;
  for (const Material& material : problem.materials) {
    if (material.permittivity && distance(*material.permittivity) > distance(furthest))
      furthest = *material.permittivity;
  }
  return std::visit([](const auto& value) { return value.place; }, furthest);
}

template <class Real>
class LinkAssembler {
 public:
  explicit LinkAssembler(const Blueprint& blueprint)
      : blueprint_(&blueprint),
        halves_(blueprint.problem.halves()),
        screened_(blueprint.problem.is_screened()) {}

  void assemble(const Box& box, Network<Real>& network) {
    box_ = box;
    const auto size = static_cast<std::size_t>(box.size());
    for (std::vector<Real>& values : link_) values.resize(size);
    screening_.resize(screened_ ? size : 0);
    flags_.resize(size);
    for_each_image(blueprint_->lattice, box, [&](const Box& image) {
      const Medium medium(blueprint_->problem, image);
      adding_ = image != box;
      for_each_part(blueprint_->problem.grid, medium.materials(), image, 1.001,
                    [&](const Box& part, const Layers& layers) { add_part(medium, layers, part); });
    });
    for (int axis = 0; axis < 3; ++axis) network.link[axis].write(box, link_[axis]);
    if (screened_) network.screening.write(box, screening_);
    network.flags.write(box, flags_);
  }

  /// Once all chunks are done, since a handover may cross into another.
  void add_handovers(System<Real>& system) {
    const auto leaving = std::partition(
        handovers_.begin(), handovers_.end(),
        [&](const Handover& h) { return system.slabs.owns(blueprint_->lattice.wrapped(h.to)); });
    std::vector<Handover> crossing(leaving, handovers_.end());
    handovers_.erase(leaving, handovers_.end());
    system.team().join(crossing, true);
    handovers_.insert(handovers_.end(), crossing.begin(), crossing.end());
    const auto order = [&](const Handover& h) {
      return std::tuple{h.axis, blueprint_->lattice.wrapped(h.to), h.from};
    };
    std::ranges::sort(handovers_, {}, order);
    std::array<std::vector<PointTerm>, 3> terms;
    for (const auto& [from, to, axis, permittivity] : handovers_) {
      append_term(terms[axis], blueprint_->lattice.wrapped(to),
                  permittivity * blueprint_->scales.link[axis] * halves_.share_across(from, axis));
    }
    for (int axis = 0; axis < 3; ++axis)
      add_terms(*system.backend, terms[axis], system.network->link[axis].view());
  }

  const Survey& survey() const { return survey_; }

 private:
  void add_part(const Medium& medium, const Layers& layers, const Box& part) {
    Survey survey;
    std::vector<Handover> handovers;
    const std::optional<double> constant =
        layers.cut.empty() ? medium.constant(layers.base) : std::nullopt;
    if (constant) {
      const double lambda = medium.screening_length(layers.base);
      const double screening = *constant / (lambda * lambda);
      fill(part, *constant, screening);
      flag_seams(medium, layers, part);
      survey = {*constant, *constant, screening > 0 && has_uncovered_node(*blueprint_, part, {})};
    } else {
      for_each_node(part, [&](Int3 at) { add_node(medium, layers, at, survey, handovers); });
    }
    const bool is_known =
        survey.least >= least_ && survey.most <= most_ && (!survey.screened || any_screening_);
    if (is_known && handovers.empty()) return;
    const std::scoped_lock lock(mutex_);
    handovers_.insert(handovers_.end(), handovers.begin(), handovers.end());
    survey_ = {smaller(survey_.least, survey.least), larger(survey_.most, survey.most),
               survey_.screened || survey.screened};
    least_ = survey_.least;
    most_ = survey_.most;
    any_screening_ = survey_.screened;
  }

  void add_node(const Medium& medium, const Layers& layers, Int3 at, Survey& survey,
                std::vector<Handover>& handovers) {
    Vec3 permittivity{};
    for (int axis = 0; axis < 3; ++axis) {
      if (halves_.on_wall(at, upper_side(axis))) continue;
      permittivity[axis] = medium.along_link(layers, at, axis, {0, 1}, &handovers);
      survey.add(permittivity[axis]);
    }
    const double screening = screened_ ? medium.screening(layers, at) : 0;
    survey.screened = survey.screened ||
                      (screening > 0 && !blueprint_->is_covered(blueprint_->lattice.wrapped(at)));
    store(at, permittivity, screening, medium.interfaces(layers, at));
  }

  /// A material that ends on a seam makes an interface on its far side too, where no shape is.
  void flag_seams(const Medium& medium, const Layers& layers, const Box& part) {
    if (adding_ || blueprint_->problem.materials.empty()) return;
    for (int side = 0; side < side_count; ++side) {
      if (!blueprint_->lattice.periodic[axis_of(side)]) continue;
      for_each_node(part.intersection(blueprint_->lattice.box().face(side)),
                    [&](Int3 at) { flags_[box_.rank(at)] = medium.interfaces(layers, at); });
    }
  }

  /// All nodes of a row but its ends get the same values.
  void fill(const Box& part, double permittivity, double screening) {
    const Box inner = part.intersection(part.with(0, 1, halves_.count[0] - 1));
    const int repeats = adding_ ? 0 : larger(inner.extent(0) - 1, 0);
    for_each_node(part.with(0, 0, 1), [&](Int3 at) {
      for (at[0] = part.lo[0]; at[0] < part.hi[0]; ++at[0]) {
        store(at, {permittivity, permittivity, permittivity}, screening, 0);
        if (at[0] != inner.lo[0] || repeats == 0) continue;
        const auto repeat = [&, rank = box_.rank(at)](auto& values) {
          std::fill_n(values.begin() + rank + 1, repeats, values[rank]);
        };
        std::ranges::for_each(link_, repeat);
        repeat(flags_);
        if (screened_) repeat(screening_);
        at[0] += repeats;
      }
    });
  }

  void store(Int3 at, const Vec3& permittivity, double screening, Flags flags) {
    const Index rank = box_.rank(adding_ ? blueprint_->lattice.wrapped(at) : at);
    const auto put = [&](std::vector<Real>& values, double value) {
      values[rank] = static_cast<Real>(adding_ ? values[rank] + value : value);
    };
    for (int axis = 0; axis < 3; ++axis) {
      const double share =
          halves_.on_wall(at, upper_side(axis)) ? 0 : halves_.share_across(at, axis);
      put(link_[axis], permittivity[axis] * blueprint_->scales.link[axis] * share);
    }
    if (screened_) put(screening_, screening * blueprint_->scales.leak * halves_.share(at));
    if (!adding_) flags_[rank] = flags;
  }

  const Blueprint* blueprint_;
  Lattice halves_;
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
void assemble_medium(const Blueprint& blueprint, System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  for (Field<Real>& link : network.link) link = Field<Real>(backend, system.layout());
  if (blueprint.problem.is_screened()) network.screening = Field<Real>(backend, system.layout());
  network.flags = Field<Flags>(backend, system.layout());

  const Box varying = varying_box(blueprint);
  LinkAssembler<Real> assembler(blueprint);
  if (varying != blueprint.lattice.box())
    backend.run(system.all_nodes(), LayLinks<Real>{system.uniform, network.views()});
  for (const Box& box : chunks_of(system.slabs.owned(varying))) assembler.assemble(box, network);
  assembler.add_handovers(system);

  const Survey& own = assembler.survey();
  const Totals all = system.team().merge({{}, {1 / own.least, own.most, own.screened ? 1.0 : 0.0}});
  Survey survey{1 / all.max[0], all.max[1], all.max[2] > 0};
  if (varying != blueprint.lattice.box()) {
    survey.add(std::get<Scalar>(blueprint.problem.permittivity).constant);
    survey.screened =
        survey.screened || (system.uniform.screening > 0 &&
                            has_uncovered_node(blueprint, blueprint.lattice.box(), varying));
  }
  system.contrast = survey.most / survey.least;
  system.grounded = system.grounded || survey.screened;
  if (system.contrast > 1e24) {
    throw InputError(
        place_of_contrast(blueprint.problem),
        "the permittivity runs from " + number_text(survey.least) + " to " +
            number_text(survey.most) + ", a contrast of more than 1e24",
        "model a conductor as an electrode, and an insulator as 1e-6 of its neighbours");
  }
}

template void assemble_medium(const Blueprint&, System<float>&);
template void assemble_medium(const Blueprint&, System<double>&);

}  // namespace poisson3d
