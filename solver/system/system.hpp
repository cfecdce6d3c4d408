#pragma once

// A problem in a back end's memory, in the scaling of `Scales`.

#include <memory>
#include <optional>
#include <vector>

#include "solver/backend/field.hpp"
#include "solver/backend/slabs.hpp"
#include "solver/system/cut_cells.hpp"

namespace poisson3d {

/// A link between two electrodes, with no node in it.
struct Bridge {
  std::array<int, 2> ends{};
  double conductance = 0;
};

/// The part of a terminal's flow that leaves a conductor: see assembly/terminals.hpp.
struct FlowShare {
  int entry = 0;
  int conductor = 0;  ///< An electrode, or after those the side of a wall.
  double part = 0;
};

/// The stored form of the matrix, for all but a uniform medium with no electrodes.
template <class Real>
struct Network {
  std::array<Field<Real>, 3> link;
  Field<Real> ground;
  Field<Real> screening;
  Field<int> shared_rows;
  Field<int> own_link_rows, under_link_rows;
  Field<Flags> flags;
  Field<Span> spans;
  Field<Contact> contacts;
  Field<int> floats;
  std::vector<Bridge> bridges;
  std::vector<FlowShare> flow_shares;
  std::vector<double> diagonal;           ///< Each electrode's contacts and bridges together.
  std::vector<double> absolute_diagonal;  ///< The same, with every shunt counted as positive.

  Field<int> contact_order;  ///< By electrode, floating ones first.
  std::vector<ContactRun> runs;
  Index floating_runs = 0;
  Field<ContactRun> stored_runs;
  Field<ContactSums> run_sums;

  NetworkViews<Real> views() {
    return {{link[0].view(), link[1].view(), link[2].view()}, screening.view(), flags.view()};
  }
};

/// Owns a `SplitView`.
struct SplitNodes {
  Field<NodeGroups> groups;
  Field<double> samples;
  std::array<Field<double>, 3> lower_parts;
  Field<ListedNode> nodes;
  Field<ListedLink> links;
  SplitView view;
  /// Of the nodes in a medium, those beside a curved or tilted surface of a 0.
  double share_on_slopes = 0;
};

/// The matrix.
template <class Real>
struct System {
  Backend* backend = nullptr;
  Lattice lattice;
  Vec3
      cell_shape{};  ///< The proportions of a cell, by which multigrid chooses the axes to coarsen.
  Slabs slabs;
  Box free_box;   ///< The nodes that lie on no fixed wall.
  Domain domain;  ///< Over this process's part of them.
  /// The whole operator of a constant stencil. The others use parts of it.
  UniformOperator uniform;
  Field<double> wall_grounds;  ///< The terms of `uniform.faces`.
  unsigned fixed_sides = 0;
  Spacings spacings;  ///< Empty where all cells are alike.
  Field<double> exact_spacings;
  Field<float> rounded_spacings;
  double volume = 0;  ///< Of the stated grid, in cells.
  double aspect = 1;  ///< The longest step over the shortest.
  std::unique_ptr<Network<Real>> network;
  /// What the matrix has besides the network. All of a team's ranks have one, or none has.
  std::unique_ptr<CutCells> cut_cells;
  std::unique_ptr<SplitNodes> split;  ///< Where a permittivity may be 0.
  /// The electrodes' entries of the vector that an operator is about to be applied to.
  Field<double> electrode_entries;
  /// Made when it is first needed: see `InterpolateAtPoints`.
  Field<std::uint8_t> near_surface;

  bool grounded = false;  ///< Whether a wall or screening fixes the potential.
  double contrast = 1;    ///< The largest permittivity over the least.
  /// Whether a thin curved layer conducts too well for the cut cells, and may fall apart on the
  /// grid.
  bool loses_film = false;
  /// Of a network: the nodes outside which its rows are those of `uniform`. See `irregular_medium`.
  std::optional<Box> irregular_nodes;
  std::optional<Int3> first_unknown;
  /// Each axis of a uniform system, with each wall's weakest ground link.
  std::array<Chain, 3> chains{};

  const Layout& layout() const { return domain.layout; }
  Domain all_nodes() const { return slabs.domain(layout(), lattice.box()); }
  Team& team() const { return backend->team(); }

  /// Its rows are divided by their nodes' shares. Any other system has the symmetric scaling.
  bool has_constant_stencil() const { return !network && !spacings; }
  Volumes volumes() const { return {lattice, spacings}; }

  /// Returns `use(op)`, for the operator of this system's kind.
  template <class Use>
  auto with_operator(Use&& use) const {
    return has_constant_stencil() ? use(uniform) : with_symmetric_operator(use);
  }
  /// Likewise, for a system with no constant stencil.
  template <class Use>
  auto with_symmetric_operator(Use&& use) const {
    return network ? use(network_operator()) : use(graded_operator());
  }

  /// The sum of `use(op, part)` over parts of a domain of the free nodes. Far from a small device,
  /// the constant stencil stands in for the network, and is far faster.
  template <class Use>
  Totals sum_over_parts(const Domain& whole, Use&& use) const {
    // On a GPU, each part costs as much as a million nodes do.
    const Index fewest_nodes = backend->is_gpu() ? 1 << 25 : 200'000;
    const Box& all = whole.box;
    const Box rows = irregular_nodes.value_or(all).with(0, all.lo[0], all.hi[0]).intersection(all);
    if (slabs.is_split() || all.size() < fewest_nodes || rows.empty() ||
        2 * rows.size() > all.size())
      return with_operator([&](const auto& op) { return use(op, whole); });
    const Domain planes = whole.planes(rows.lo[2], rows.hi[2]);
    Totals totals = use(network_operator(), planes.part(1, rows.lo[1], rows.hi[1]));
    for (const Domain& part :
         {whole.planes(all.lo[2], rows.lo[2]), whole.planes(rows.hi[2], all.hi[2]),
          planes.part(1, all.lo[1], rows.lo[1]), planes.part(1, rows.hi[1], all.hi[1])})
      totals.merge(use(uniform, part.without_marks()));
    return totals;
  }

  GradedOperator graded_operator() const {
    return {lattice, uniform.link, uniform.screening, spacings, uniform.faces};
  }

  NetworkOperator<Real> network_operator() const {
    const Network<Real>& n = *network;
    return {lattice,
            {n.link[0].view(), n.link[1].view(), n.link[2].view()},
            n.ground.view(),
            n.screening.view(),
            n.flags.view(),
            {n.contacts.view()},
            n.floats.view(),
            electrode_entries.view(),
            uniform.faces,
            {n.shared_rows.view()},
            {n.own_link_rows.view(), n.under_link_rows.view()}};
  }
};

/// The source charge that is not in the equations of the free nodes, and the sums of all of it.
struct ChargeAccount {
  /// For each electrode and then each side: the source charge that lies on it.
  std::vector<double> absorbed;
  double net = 0;
  double absolute = 0;
};

/// What drives a system: b, and the potentials that are given.
template <class Real>
struct RightHandSide {
  Domain domain;  ///< The system's, with the point charges marked.

  // The parts of b: see `Load`.
  Field<Real> dense;
  Field<float> remainder;
  Field<PointTerm> points;
  double background = 0;
  /// The walls' inflows. All but a constant stencil have them in `dense` too, and need these only
  /// for Gauss's law.
  Faces inflows;
  Field<double> inflow_terms;

  /// Each fixed wall's potentials on this process's nodes, unless all are 0.
  std::array<std::vector<Real>, side_count> walls;
  /// For each electrode and terminal its potential, or the flux that leaves it if that is what is
  /// given.
  std::vector<double> electrodes;
  Field<PointTerm> varying_potentials;  ///< Of this process's covered nodes.
  std::vector<int> floating;            ///< The electrodes whose potential is unknown.
  double largest_given = 0;  ///< The largest magnitude on a fixed wall or a driven electrode.

  ChargeAccount sources;
  double kink_energy = 0;    ///< See `Moments`.
  double added_density = 0;  ///< The uniform background that makes the net charge zero.
  bool neutralizes = false;  ///< See `Sources::neutralize`.
  std::string place;
  bool is_level = false;  ///< Whether there is no charge, and all given potentials are equal.
  /// The least difference between unequal given potentials. It is 0 if one of them varies, if all
  /// are equal, or if there is any charge.
  double least_voltage = 0;

  /// Whether `dense` was rounded to float32, and what that left out was not kept.
  bool lacks_remainder() const { return std::is_same_v<Real, float> && dense && !remainder; }
};

/// What the groups of split nodes, and the pieces that nothing fixes, add to a solution's sums.
struct SplitSums {
  double flow = 0;  ///< To ground.
  double twice_energy = 0;
  std::array<double, side_count> wall_flows{};
  std::vector<double> electrode_flows{};
  double added_charge = 0;
  double added_density = 0;  ///< In the piece that takes the most.
  /// Whether there is no charge, and no path joins two conductors at unequal potentials.
  bool is_blocked = false;
};

/// A value for each distinct node and each electrode. In a solution the fixed walls and driven
/// electrodes hold their potentials; in a correction they hold 0.
template <class Real>
struct Vector {
  Field<Real> nodes;
  std::vector<double> electrodes;
  SplitSums split{};
};

/// With one node for each row of a domain.
inline Domain rows_of(Domain domain) {
  domain.layout = Layout::dense(domain.layout.box.with(0, 0, 1));
  domain.box = domain.box.with(0, 0, 1);
  return domain;
}

/// `SharedRows::depth`, for an operator on `domain` that reads these fields. They must be set on
/// `stored`, which holds the domain and its neighbours along y.
template <class... T>
Field<int> share_rows(Backend& backend, const Domain& domain, const Box& stored,
                      const Field<T>&... fields) {
  const Domain rows = rows_of(domain);
  Field<int> changed(backend, rows.layout);
  Field<int> depth(backend, rows.layout);
  (backend.run(Domain::over(domain.layout, stored),
               MarkChangedRows<T>{fields.view(), changed.view()}),
   ...);
  backend.run(rows, ShareRows{domain.box.lo[2], changed.view(), depth.view()});
  return depth;
}

/// Adds terms, no two of which share a node, to the part of a field that this process stores.
template <class Real>
void add_terms(Backend& backend, std::span<const PointTerm> terms, View<Real> field,
               View<float> remainder = {}) {
  const auto is_stored = [&](const PointTerm& term) { return field.box().contains(term.at); };
  std::vector<PointTerm> stored;
  if (!std::ranges::all_of(terms, is_stored)) {
    std::ranges::copy_if(terms, std::back_inserter(stored), is_stored);
    terms = stored;
  }
  Field<PointTerm> list(backend, Layout::list(std::ssize(terms)), Contents::unset);
  list.write(list.layout().box, terms);
  backend.run(Domain::over(list.layout()), AddTerms<Real>{list.view(), field, remainder});
}

}  // namespace poisson3d
