#include "solver/assembly/right_hand_side.hpp"

#include "solver/assembly/system.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"
#include "solver/system/neutrality.hpp"

namespace poisson3d {
namespace {

template <class Real>
class RightHandSideBuilder {
 public:
  RightHandSideBuilder(const Discretization& discretization, const System<Real>& system,
                       const Sources& sources, Deposit<Real> deposit)
      : discretization_(&discretization),
        scene_(&discretization.scene),
        system_(&system),
        sources_(&sources),
        deposit_(std::move(deposit)) {}

  RightHandSide<Real> build(std::vector<std::string>& warnings) {
    add_inflows();
    for (int side = 0; side < side_count; ++side) add_fixed_wall(side);
    const double per_density = discretization_->scales.density;
    add_background(deposit_.background * per_density, deposit_.absolute_background * per_density);
    make_neutral(warnings);
    add_electrodes();
    take_deposit();
    require_range();
    compare_given_potentials();
    return std::move(rhs_);
  }

 private:
  void note_given(double potential) {
    rhs_.largest_given = larger(rhs_.largest_given, std::fabs(potential));
  }

  void add_inflows() {
    const WallTerms& walls = discretization_->walls;
    const std::vector<double> inflows =
        walls.inflows(*scene_, discretization_->scales, sources_->walls);
    if (inflows.empty()) return;
    const std::vector<double> absorbed =
        walls.electrode_inflows(*scene_, discretization_->scales, sources_->walls);
    for (std::size_t e = 0; e < absorbed.size(); ++e) {
      deposit_.account.absorbed[e] += absorbed[e];
      deposit_.account.net += absorbed[e];
      deposit_.account.absolute += std::fabs(absorbed[e]);
    }
    rhs_.inflow_terms = Field<double>(*system_->backend, inflows);
    rhs_.inflows = walls.layout();
    rhs_.inflows.terms = rhs_.inflow_terms.view();
    walls.for_each_batch(scene_->lattice, inflows, [&](const std::vector<PointTerm>& terms) {
      for (const PointTerm& term : terms) inflow_.add(term.value);
      if (!system_->has_constant_stencil()) deposit_.add_to_dense(terms);
    });
  }

  void add_fixed_wall(int side) {
    if (scene_->walls[side].kind != Wall::Kind::fixed || sources_->walls[side].is(0)) return;
    const Box face = scene_->lattice.box().face(side);
    const Box own = system_->slabs.owned(face);
    rhs_.walls[side].resize(static_cast<std::size_t>(own.size()));
    for (const Box& chunk : chunks_of(face)) {
      std::vector<double> values(static_cast<std::size_t>(chunk.size()));
      parallel_for_each_node(chunk, [&](Int3 at, Index i) {
        values[i] = discretization_->coverage.covers(at) ? 0 : sources_->fixed_value(*scene_, at);
        if (own.contains(at)) rhs_.walls[side][own.linear_index(at)] = static_cast<Real>(values[i]);
      });
      for (const double value : values) note_given(value);
    }
  }

  /// A uniform density, as the charge of a whole cell. `absolute` is that of the densities in it.
  void add_background(double charge, double absolute) {
    if (absolute == 0) return;
    const FreeVolume volume = free_volume(*discretization_);
    deposit_.add_cut_cells(volume.cut, charge);
    deposit_.account.net += charge * volume.cells;
    deposit_.account.absolute += absolute * volume.total();
    if (system_->has_constant_stencil()) {
      rhs_.background += charge;
      return;
    }
    const View<const Flags> flags =
        system_->network ? system_->network->flags.view() : View<Flags>();
    system_->backend->run(system_->domain,
                          AddBackground<Real>{system_->volumes(), flags, charge,
                                              deposit_.dense.view(), deposit_.remainder.view()});
  }

  /// Where nothing fixes the potential there is a solution only if the charges sum to zero.
  void make_neutral(std::vector<std::string>& warnings) {
    const bool neutralize = rhs_.neutralizes = sources_->neutralize;
    rhs_.place = sources_->place;
    if (system_->split) return;
    if (system_->grounded || !std::ranges::all_of(sources_->electrodes, &Drive::is_charge)) {
      if (!neutralize) return;
      warnings.emplace_back(idle_neutralize_warning);
      return;
    }
    const double unit = discretization_->scales.charge;
    Moments all = inflow_;
    all.merge({deposit_.account.net, deposit_.account.absolute});
    for (const Drive& drive : sources_->electrodes) all.add(drive.value / unit);
    if (all.net == 0) return;
    const double volume = free_volume(*discretization_).total();
    std::vector<std::string> remarks;
    accept_background(
        {all.net * unit, std::fabs(all.net) / all.absolute, volume > 0}, neutralize,
        sources_->place, [] { return "the potential"; }, remarks);
    warnings.insert(warnings.end(), remarks.begin(), remarks.end());
    rhs_.added_density = -all.net / volume;
    add_background(rhs_.added_density, std::fabs(rhs_.added_density));
  }

  // The operator itself reads the potential of an electrode that can float, even where that is
  // given. The contacts of the others are ground links, whose potentials belong in b.
  void add_electrodes() {
    std::vector<double> potentials(sources_->electrodes.size());
    for (int e = 0; e < std::ssize(potentials); ++e) {
      const auto& [value, is_charge, pattern] = sources_->electrodes[e];
      if (is_charge) rhs_.floating.push_back(e);
      if (!is_charge) note_given(value);
      if (!scene_->electrodes[e].floats) potentials[e] = value;
      rhs_.electrodes.push_back(is_charge ? value / discretization_->scales.charge +
                                                deposit_.account.absorbed[e]
                                          : value);
    }
    for (const double potential : discretization_->terminals.potentials(*scene_, *sources_)) {
      note_given(potential);
      potentials.push_back(potential);
      rhs_.electrodes.push_back(potential);
    }
    deposit_.add_to_dense(discretization_->contact_terms(potentials));
    rhs_.varying_potentials = Field<PointTerm>(
        *system_->backend, varying_potentials(*scene_, discretization_->coverage, *sources_,
                                              system_->all_nodes().box));
  }

  void take_deposit() {
    rhs_.sources = std::move(deposit_.account);
    rhs_.kink_energy = deposit_.moments.kink_energy;
    rhs_.dense = std::move(deposit_.dense);
    rhs_.remainder = std::move(deposit_.remainder);
    system_->slabs.exchange(rhs_.dense.view());
    const std::vector<PointTerm> points = stored_copies(system_->slabs, deposit_.points);
    rhs_.points = Field<PointTerm>(*system_->backend, points);
    rhs_.domain = system_->domain;
    for (const PointTerm& term : points) rhs_.domain.irregular.add(term.at);
  }

  /// float32 must hold the potential, and corrections to it far below its last digit.
  void require_range() const {
    double size = std::max({rhs_.largest_given, rhs_.sources.absolute, inflow_.absolute});
    for (const double value : rhs_.electrodes) size = larger(size, std::fabs(value));
    if (std::is_same_v<Real, double> || size == 0 || size > 1e-24) return;
    throw InputError(sources_->place,
                     "the potential will be about " + number_text(size) + ", too small for float32",
                     "use float64, or set 'units' if the charges are in coulombs");
  }

  /// The conductors' potentials, where those alone drive the problem and none of them varies.
  std::optional<std::vector<double>> constant_drives() const {
    if (rhs_.sources.absolute != 0) return std::nullopt;
    std::vector<double> given;
    for (std::size_t e = 0; e < sources_->electrodes.size(); ++e) {
      if (sources_->electrodes[e].pattern.varies()) return std::nullopt;
      if (!sources_->electrodes[e].is_charge) given.push_back(rhs_.electrodes[e]);
      if (sources_->electrodes[e].is_charge && rhs_.electrodes[e] != 0) return std::nullopt;
    }
    for (int side = 0; side < side_count; ++side) {
      if (scene_->walls[side].kind != Wall::Kind::fixed) continue;
      if (sources_->walls[side].varies()) return std::nullopt;
      given.push_back(sources_->walls[side].constant);
    }
    return given;
  }

  void compare_given_potentials() {
    std::optional<std::vector<double>> given = constant_drives();
    if (!given) return;
    rhs_.is_level = std::ranges::adjacent_find(*given, std::not_equal_to{}) == given->end();
    if (rhs_.is_level) return;
    // A seam's terminals have potentials between those of its conductors.
    const auto terminals = rhs_.electrodes.begin() + std::ssize(sources_->electrodes);
    given->insert(given->end(), terminals, rhs_.electrodes.end());
    std::ranges::sort(*given);
    rhs_.least_voltage = infinity;
    for (std::size_t i = 1; i < given->size(); ++i) {
      const double voltage = (*given)[i] - (*given)[i - 1];
      if (voltage > 0) rhs_.least_voltage = smaller(rhs_.least_voltage, voltage);
    }
  }

  const Discretization* discretization_;
  const Scene* scene_;
  const System<Real>* system_;
  const Sources* sources_;
  Deposit<Real> deposit_;
  RightHandSide<Real> rhs_;
  Moments inflow_;
};

}  // namespace

template <class Real>
RightHandSide<Real> assemble_right_hand_side(const Discretization& discretization,
                                             const System<Real>& system, const Sources& sources,
                                             Deposit<Real> deposit,
                                             std::vector<std::string>& warnings) {
  return RightHandSideBuilder<Real>(discretization, system, sources, std::move(deposit))
      .build(warnings);
}

Memory right_hand_side_memory(const Footprint& size, const Sources& sources) {
  Memory memory;
  for (int side = 0; side < side_count; ++side) {
    if (size.structure->walls[side].kind == Wall::Kind::fixed && !sources.walls[side].is(0))
      memory.host += size.real * size.wall(side);
  }
  return memory;
}

template RightHandSide<float> assemble_right_hand_side(const Discretization&, const System<float>&,
                                                       const Sources&, Deposit<float>,
                                                       std::vector<std::string>&);
template RightHandSide<double> assemble_right_hand_side(const Discretization&,
                                                        const System<double>&, const Sources&,
                                                        Deposit<double>, std::vector<std::string>&);

}  // namespace poisson3d
