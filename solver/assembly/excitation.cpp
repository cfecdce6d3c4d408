#include <bit>
#include <utility>

#include "solver/assembly/assemble.hpp"
#include "solver/assembly/edges.hpp"
#include "solver/assembly/warnings.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

constexpr double largest_removable_part = 0.01;

template <class Real>
Excitation<Real> blank_excitation(const Blueprint& blueprint, const System<Real>& system,
                                  bool dense, bool exact) {
  Excitation<Real> excitation;
  excitation.domain = system.domain;
  excitation.electrodes.resize(blueprint.problem.electrodes.size());
  excitation.absorbed.resize(blueprint.problem.electrodes.size() + side_count);
  if (dense) excitation.dense = Field<Real>(*system.backend, system.layout());
  if (dense && exact && std::is_same_v<Real, float>)
    excitation.remainder = Field<float>(*system.backend, system.layout());
  return excitation;
}

template <class Real>
class Builder {
 public:
  Builder(const Blueprint& blueprint, const System<Real>& system, bool exact)
      : blueprint_(&blueprint),
        system_(&system),
        result_(blank_excitation(blueprint, system,
                                 system.network || needs_dense_load(blueprint.problem), exact)) {}

  Excitation<Real> build(std::vector<std::string>& warnings) {
    add_densities();
    add_charges();
    add_walls();
    for (std::string& warning : source_warnings(*blueprint_, moments_))
      warnings.push_back(std::move(warning));
    result_.net_source += moments_.net;
    result_.absolute_source += moments_.absolute;
    add_background(background_charge(blueprint_->problem, blueprint_->scales));
    balance(warnings);
    add_electrodes();
    require_range();
    system_->slabs.exchange(result_.dense.view());
    return std::move(result_);
  }

 private:
  Backend& backend() const { return *system_->backend; }
  /// A uniform system stores each row for each unit of the node's share of a cell.
  double stored(Int3 at, double charge) const {
    return system_->network ? charge : charge / blueprint_->lattice.share(at);
  }
  void note_given(double potential) {
    result_.largest_given = larger(result_.largest_given, std::fabs(potential));
  }
  void add_to_dense(const std::vector<PointTerm>& terms) {
    add_terms(backend(), terms, result_.dense.view(), result_.remainder.view());
  }

  void add_edges(const Edges& edges, double factor) {
    for (std::size_t i = 0; i < edges.absorbed.size(); ++i)
      result_.absorbed[i] += factor * edges.absorbed[i];
    result_.net_source += factor * edges.added;
    std::vector<PointTerm> terms = edges.terms;
    for (PointTerm& term : terms) term.value *= factor;
    add_to_dense(terms);
  }

  void add_densities() {
    if (std::ranges::all_of(blueprint_->problem.densities, is_background)) return;
    std::vector<double> charges;
    std::vector<Real> rounded;
    std::vector<float> remainder;
    for (const Box& chunk : chunks_of(system_->all_nodes().box)) {
      charges.resize(static_cast<std::size_t>(chunk.size()));
      rounded.resize(charges.size());
      remainder.resize(result_.remainder ? charges.size() : 0);
      sample_densities(blueprint_->problem, blueprint_->scales, blueprint_->coverage, chunk,
                       charges, moments_);
      parallel_for_each_node(chunk, [&](Int3 at, Index rank) {
        const double value = stored(at, charges[rank]);
        rounded[rank] = static_cast<Real>(value);
        if (!remainder.empty()) remainder[rank] = static_cast<float>(value - rounded[rank]);
      });
      result_.dense.write(chunk, rounded);
      if (result_.remainder) result_.remainder.write(chunk, remainder);
      add_edges(edges_of(*blueprint_, chunk, [&](Int3 at) { return charges[chunk.rank(at)]; }), 1);
    }
    Team& team = system_->team();
    team.add_up(result_.absorbed);
    result_.net_source = team.merge({{result_.net_source}, {}}).sum[0];
    for (const Moments& part : team.all_gather(std::vector{std::exchange(moments_, {})}))
      moments_.merge(part);
  }

  void add_charges() {
    const Problem& problem = blueprint_->problem;
    std::vector<PointTerm> free;
    moments_.merge(blueprint_->charge_moments);
    for (const PointTerm& term : blueprint_->charges) {
      const int electrode = blueprint_->coverage.electrode_at(term.at);
      const unsigned walls = fixed_walls_at(problem, term.at);
      if (electrode != no_electrode) {
        result_.absorbed[electrode] += term.value;
        continue;
      }
      if (walls == 0) free.push_back({term.at, stored(term.at, term.value)});
      for (int side = 0; side < side_count; ++side) {
        if (has_side(walls, side))
          result_.absorbed[problem.electrodes.size() + side] += term.value / std::popcount(walls);
      }
    }
    if (result_.dense) return add_to_dense(free);
    free = stored_copies(system_->slabs, free);
    result_.points = Field<PointTerm>(backend(), free);
    for (const PointTerm& term : free) result_.domain.irregular.add(term.at);
  }

  void add_walls() {
    const Problem& problem = blueprint_->problem;
    result_.uses_wall_values = true;
    for (int side = 0; side < side_count; ++side) {
      std::vector<PointTerm> terms;
      blueprint_->for_each_face_term(side, [&](Int3 at, FaceTerm term) {
        inflow_.add(term.inflow, {});
        if (system_->network && term.inflow != 0) terms.push_back({at, term.inflow});
      });
      add_to_dense(terms);
      if (problem.walls[side].kind != Wall::Kind::fixed || problem.walls[side].value.is(0))
        continue;
      const Box face = blueprint_->lattice.box().face(side);
      std::vector<double> values(static_cast<std::size_t>(face.size()));
      parallel_for_each_node(face, [&](Int3 at, Index rank) {
        values[rank] = blueprint_->is_covered(at) ? 0 : fixed_value(problem, at);
      });
      for (const double value : values) note_given(value);
      const Box own = system_->slabs.owned(face);
      if (!own.empty())
        result_.walls[side].assign(values.begin() + face.rank(own.lo),
                                   values.begin() + face.rank(own.lo) + own.size());
    }
  }

  void add_background(double charge) {
    if (charge == 0) return;
    const FreeVolume volume = free_volume(*blueprint_);
    add_edges(volume.edges, charge);
    result_.net_source += charge * volume.cells;
    result_.absolute_source += std::fabs(charge) * volume.total();
    if (!system_->network) {
      result_.background += charge;
      return;
    }
    backend().run(system_->domain,
                  AddBackground<Real>{blueprint_->lattice, system_->network->flags.view(), charge,
                                      result_.dense.view(), result_.remainder.view()});
  }

  void balance(std::vector<std::string>& warnings) {
    const Problem& problem = blueprint_->problem;
    if (system_->grounded || !std::ranges::all_of(problem.electrodes, &Electrode::floats)) {
      if (problem.neutralize) {
        warnings.emplace_back(
            "'neutralize' adds nothing, since a wall, an electrode or screening takes up the net "
            "charge");
      }
      return;
    }
    Moments all = inflow_;
    all.merge({result_.net_source, result_.absolute_source});
    for (const Electrode& electrode : problem.electrodes)
      all.add(electrode.value / blueprint_->scales.charge, {});
    if (all.net == 0) return;
    const double part = std::fabs(all.net) / all.absolute;
    const std::string amount = "a net charge of " +
                               number_text(all.net * blueprint_->scales.charge) + " (" +
                               number_text(100 * part) + "% of the absolute charge)";
    const double volume = free_volume(*blueprint_).total();
    if ((!problem.neutralize && part > largest_removable_part) || volume <= 0) {
      throw InputError(problem.sources_place,
                       "nothing fixes the potential, so " + amount + " has no solution",
                       "balance the charges and the walls' fluxes, give a wall a potential, or add "
                       "'neutralize: true' for a uniform background");
    }
    if (!problem.neutralize && part > 1e-10) {
      warnings.push_back("nothing fixes the potential, so " + amount +
                         " was taken for discretisation error and removed");
    }
    result_.added_density = -all.net / volume;
    add_background(result_.added_density);
  }

  void add_electrodes() {
    std::vector<double> potentials(result_.electrodes.size());
    for (int e = 0; e < std::ssize(potentials); ++e) {
      const Electrode& electrode = blueprint_->problem.electrodes[e];
      if (electrode.floats) result_.floating.push_back(e);
      potentials[e] = electrode.floats ? 0 : electrode.value;
      result_.electrodes[e] =
          electrode.floats ? electrode.value / blueprint_->scales.charge + result_.absorbed[e]
                           : electrode.value;
      note_given(potentials[e]);
    }
    add_to_dense(blueprint_->contact_terms(potentials));
  }

  /// float32 must hold the potential, and corrections to it far below its last digit.
  void require_range() const {
    double size = std::max({result_.largest_given, result_.absolute_source, inflow_.absolute});
    for (const double value : result_.electrodes) size = larger(size, std::fabs(value));
    if (std::is_same_v<Real, double> || size == 0 || size > 1e-24) return;
    throw InputError(blueprint_->problem.sources_place,
                     "the potential will be about " + number_text(size) + ", too small for float32",
                     "use float64, or set 'units' if the charges are in coulombs");
  }

  const Blueprint* blueprint_;
  const System<Real>* system_;
  Excitation<Real> result_;
  Moments moments_;
  Moments inflow_;
};

}  // namespace

template <class Real>
Excitation<Real> assemble_excitation(const Blueprint& blueprint, const System<Real>& system,
                                     bool exact, std::vector<std::string>& warnings) {
  return Builder<Real>(blueprint, system, exact).build(warnings);
}

template <class Real>
Excitation<Real> unit_excitation(const Blueprint& blueprint, const System<Real>& system,
                                 int electrode, bool pinned) {
  Excitation<Real> excitation = blank_excitation(blueprint, system, true, true);
  const std::vector<Electrode>& electrodes = blueprint.problem.electrodes;
  for (int e = 0; e < std::ssize(electrodes); ++e) {
    if (electrodes[e].floats && !pinned && e != electrode) excitation.floating.push_back(e);
  }
  excitation.electrodes[electrode] = excitation.largest_given = 1;
  // The operator itself reads the potential of an electrode that floats in the problem.
  if (!electrodes[electrode].floats) {
    add_terms(*system.backend, blueprint.contact_terms(excitation.electrodes),
              excitation.dense.view(), excitation.remainder.view());
  }
  return excitation;
}

template Excitation<float> assemble_excitation(const Blueprint&, const System<float>&, bool,
                                               std::vector<std::string>&);
template Excitation<double> assemble_excitation(const Blueprint&, const System<double>&, bool,
                                                std::vector<std::string>&);
template Excitation<float> unit_excitation(const Blueprint&, const System<float>&, int, bool);
template Excitation<double> unit_excitation(const Blueprint&, const System<double>&, int, bool);

}  // namespace poisson3d
