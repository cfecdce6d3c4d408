#include "solver/assembly/deposit.hpp"

#include <bit>

#include "solver/assembly/chunk_charges.hpp"
#include "solver/core/stage.hpp"

namespace poisson3d {
namespace {

/// The tuned kernels search this many charges' nodes faster than they read a field.
constexpr Index most_sparse_charges = 32;

/// The host shares out a list of up to so many charges, which spares the back end a pass.
constexpr Index longest_short_list = 1024;

bool is_long(const Charges& list) { return std::ssize(list.points) > longest_short_list; }

Index count_points(const std::vector<Charges>& lists) {
  Index count = 0;
  for (const Charges& list : lists) count += std::ssize(list.points);
  return count;
}

/// With one term for each node, in (z, y, x) order.
std::vector<PointTerm> merged_by_node(std::vector<PointTerm> terms) {
  std::ranges::stable_sort(terms, NodeList<PointTerm>::precedes, &PointTerm::at);
  std::vector<PointTerm> merged;
  for (const PointTerm& term : terms) append_term(merged, term.at, term.value);
  return merged;
}

bool has_varying_density(const SpaceCharge& charge) {
  return !std::ranges::all_of(charge.densities, &Density::is_background);
}

}  // namespace

template <class Real>
Deposit<Real>::Deposit(const Discretization& discretization, const System<Real>& system,
                       Remainder kept)
    : discretization_(&discretization),
      system_(&system),
      keeps_remainder_(kept == Remainder::kept && std::is_same_v<Real, float>) {
  account.absorbed.resize(discretization.scene.electrodes.size() + side_count);
  if (!system.has_constant_stencil()) make_dense();
}

template <class Real>
Deposit<Real> Deposit<Real>::copy() const {
  Deposit twin(*discretization_, *system_, keeps_remainder_ ? Remainder::kept : Remainder::dropped);
  if (dense) {
    twin.make_dense();
    twin.dense.copy_from(dense);
    twin.remainder.copy_from(remainder);
  }
  std::tie(twin.points, twin.background, twin.absolute_background, twin.account, twin.moments,
           twin.point_charges, twin.point_count_) =
      std::tie(points, background, absolute_background, account, moments, point_charges,
               point_count_);
  return twin;
}

template <class Real>
void Deposit<Real>::make_dense() {
  if (dense) return;
  dense = Field<Real>(*system_->backend, system_->layout());
  if (keeps_remainder_) remainder = Field<float>(*system_->backend, system_->layout());
  add_to_dense(std::exchange(points, {}));
}

/// A constant stencil has each row divided by its node's share of a cell.
template <class Real>
double Deposit<Real>::stored(Int3 at, double charge) const {
  return system_->has_constant_stencil() ? charge / system_->lattice.share(at) : charge;
}

template <class Real>
void Deposit<Real>::add_to_dense(std::span<const PointTerm> terms) {
  add_terms(*system_->backend, terms, dense.view(), remainder.view());
}

template <class Real>
void Deposit<Real>::add_cut_cells(const CutCellCharge& cut, double factor) {
  for (std::size_t i = 0; i < cut.absorbed.size(); ++i)
    account.absorbed[i] += factor * cut.absorbed[i];
  account.net += factor * cut.added;
  std::vector<PointTerm> terms = cut.terms;
  for (PointTerm& term : terms) term.value *= factor;
  add_to_dense(terms);
}

template <class Real>
void Deposit<Real>::add(const SpaceCharge& space_charge) {
  point_count_ += count_points(space_charge.charges);
  if (point_count_ > most_sparse_charges || has_varying_density(space_charge) ||
      !space_charge.tables.empty())
    make_dense();
  const Moments before = std::exchange(moments, {});
  on_nodes_ = {};
  const Stage stage("point charges");
  std::vector<const PointCharges*> short_lists;
  std::vector<const PointCharges*> long_lists;
  for (const Charges& list : space_charge.charges) {
    const auto& sorted = point_charges.emplace_back(std::make_shared<const PointCharges>(
        discretization_->scene, discretization_->scales, list));
    moments.merge(sorted->moments());
    (is_long(list) ? long_lists : short_lists).push_back(sorted.get());
  }
  const Box own = system_->all_nodes().box;
  if (has_varying_density(space_charge) || !long_lists.empty()) {
    add_by_chunks(set_up_chunks(own), [&](ChunkCharges& chunk) {
      chunk.add_densities(space_charge.densities);
      chunk.add_points(long_lists);
    });
  }
  for (const ChargeTable& table : space_charge.tables)
    add_by_chunks({own}, [&](ChunkCharges& chunk) { chunk.add_table(table); });
  add_short_lists(short_lists);
  // Where the sources all but cancel, the sum over them is mostly rounding that the nodes lack.
  account.net += on_nodes_.absolute < 1e-3 * moments.absolute ? on_nodes_.net : moments.net;
  account.absolute += moments.absolute;
  moments.merge(before);
  for (const Density& density : space_charge.densities) {
    if (!density.is_background()) continue;
    const double value = std::get<Scalar>(density.value).constant;
    background = zero_if_cancelled(background + value, value);
    absolute_background += std::fabs(value);
  }
}

// Each rank samples its own slab, and then the ranks add up their sums.
template <class Real>
void Deposit<Real>::add_by_chunks(const std::vector<Box>& chunks,
                                  const std::function<void(ChunkCharges&)>& fill) {
  Backend& backend = *system_->backend;
  Team& team = system_->team();
  if (!team.is_root())
    account = {std::vector<double>(account.absorbed.size()), 0, account.absolute};
  Stage stage("space charge", std::ssize(chunks));
  ChunkAccount own;
  for (const Box& box : chunks) {
    ChunkCharges chunk(backend.for_sampling(), *discretization_, box, own);
    fill(chunk);
    const CutCellCharge cut = chunk.finish();
    backend.run(Domain::over(chunk.charges().layout()),
                StoreCharges<Real>{system_->lattice, system_->has_constant_stencil(),
                                   chunk.charges().view(), dense.view(), remainder.view()});
    add_cut_cells(cut, 1);
    stage.next();
  }
  team.add_up(account.absorbed);
  account.net = team.merge({{account.net}, {}}).total();
  for (const ChunkAccount& part : team.all_gather(std::vector{own})) {
    moments.merge(part.sources);
    on_nodes_.merge(part.on_nodes);
  }
}

// A share that falls on a conductor becomes part of its charge.
template <class Real>
void Deposit<Real>::add_short_lists(const std::vector<const PointCharges*>& lists) {
  const Scene& scene = discretization_->scene;
  std::vector<PointTerm> shares;
  for (const PointCharges* list : lists) {
    list->for_each_share(scene.lattice.box(), [&](Int3 at, double charge) {
      shares.push_back({at, charge});
    });
  }
  std::vector<PointTerm> free;
  for (const PointTerm& term : merged_by_node(std::move(shares))) {
    on_nodes_.add(term.value);
    const int electrode = discretization_->coverage.electrode_at(term.at);
    const unsigned walls = electrode == no_electrode ? scene.fixed_walls_at(term.at) : 0;
    if (electrode != no_electrode) account.absorbed[electrode] += term.value;
    if (electrode == no_electrode && walls == 0)
      free.push_back({term.at, stored(term.at, term.value)});
    for (int side = 0; side < side_count; ++side) {
      if (has_side(walls, side))
        account.absorbed[scene.electrodes.size() + side] += term.value / std::popcount(walls);
    }
  }
  if (dense) return add_to_dense(free);
  free.insert(free.end(), points.begin(), points.end());
  points = merged_by_node(std::move(free));
}

Memory deposit_memory(const Footprint& size, const Sources& sources, Remainder remainder) {
  Index in_long_lists = 0;
  Index in_short_lists = 0;
  bool samples = false;
  for (const auto& charge : sources.space_charges) {
    for (const Charges& list : charge->charges)
      (is_long(list) ? in_long_lists : in_short_lists) += std::ssize(list.points);
    samples = samples || has_varying_density(*charge);
  }
  // A charge of a short list has eight shares, in three lists that grow by doubling.
  const double shares = 4.5 * 8 * sizeof(PointTerm) * static_cast<double>(in_short_lists);
  Memory memory{0, shares + PointCharges::bytes_for_each * static_cast<double>(in_long_lists)};
  if (samples || in_long_lists + in_short_lists > most_sparse_charges ||
      !size.structure->has_constant_stencil())
    memory.backend = remainder == Remainder::kept ? sizeof(double) * size.nodes : size.field();
  if (!samples && in_long_lists == 0) return memory;
  return memory + before_the_vectors(size, ChunkCharges::memory(size, samples, in_long_lists));
}

template class Deposit<float>;
template class Deposit<double>;

}  // namespace poisson3d
