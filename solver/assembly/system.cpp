#include "solver/assembly/system.hpp"

#include "solver/assembly/link_storage.hpp"
#include "solver/assembly/split_nodes.hpp"
#include "solver/model/irregular_nodes.hpp"

namespace poisson3d {
namespace {

constexpr int contacts_in_a_run = 64;

/// Says which node follows the last one on each side. A constant stencil sees a mirror image beyond
/// any wall that is neither fixed nor periodic.
Domain domain_of(const Discretization& discretization, const Slabs& slabs) {
  const Scene& scene = discretization.scene;
  Domain domain = slabs.domain(slabs.layout(discretization.scene.lattice.box()), scene.free_box());
  for (int side = 0; side < side_count; ++side) {
    const int last = discretization.scene.lattice.count[axis_of(side)] - 1;
    const Wall::Kind kind = scene.walls[side].kind;
    const bool is_mirror =
        kind != Wall::Kind::fixed && kind != Wall::Kind::periodic && scene.has_constant_stencil();
    const bool at_wall = slabs.owns({0, 0, is_upper(side) ? last : 0});
    if (axis_of(side) == 2 && slabs.is_split() && !(is_mirror && at_wall)) continue;
    if (kind == Wall::Kind::fixed) {
      domain.beyond[side] = is_upper(side) ? last : 0;
    } else if (is_mirror) {
      domain.beyond[side] = is_upper(side) ? last - 1 : 1;
    } else {
      // Otherwise a wall that is not periodic wraps round to the axis's last link, which is 0.
      domain.beyond[side] = is_upper(side) ? 0 : last;
    }
  }
  if (scene.has_one_medium()) domain.irregular_sides = discretization.walls.layout().sides;
  if (std::ranges::none_of(scene.electrodes, &Electrode::floats)) return domain;
  for (const Contact& contact : discretization.contacts) {
    if (scene.electrodes[contact.electrode].floats && slabs.owns(contact.at))
      domain.irregular.add(contact.at);
  }
  return domain;
}

/// The background medium, where it is one number; else a stand-in that is overwritten.
UniformOperator uniform_operator(const Discretization& discretization) {
  const Scene& scene = discretization.scene;
  const double permittivity = constant_of(scene.permittivity).value_or(0);
  UniformOperator op{discretization.scene.lattice, {}, 0, 0, discretization.walls.layout()};
  for (int axis = 0; axis < 3; ++axis)
    op.link[axis] =
        permittivity * scene.background_anisotropy()[axis] * discretization.scales.link[axis];
  op.screening =
      permittivity * discretization.scales.leak / (scene.screening_length * scene.screening_length);
  const unsigned all = axis_bits(0) | axis_bits(1) | axis_bits(2);
  op.mirrored = all & ~(scene.sides_of(Wall::Kind::fixed) | scene.sides_of(Wall::Kind::periodic));
  return op;
}

/// One axis of a uniform system, with each wall's weakest ground link.
Chain chain_of(const Discretization& discretization, int axis, double link) {
  Chain chain{discretization.scene.free_box().extent(axis), link};
  for (int end = 0; end < 2 && !discretization.scene.lattice.periodic[axis]; ++end) {
    const int side = lower_side(axis) + end;
    if (discretization.scene.walls[side].kind == Wall::Kind::fixed) {
      chain.ground[end] = link;
      continue;
    }
    chain.share[end] = 0.5;
    if (!has_side(discretization.walls.layout().sides, side)) continue;
    chain.ground[end] = infinity;
    const WallTerms& walls = discretization.walls;
    for_each_node(discretization.scene.lattice.box().face(side), [&](Int3 at) {
      chain.ground[end] =
          std::min(chain.ground[end], walls.grounds()[walls.layout().place(at, side)] / 2);
    });
  }
  return chain;
}

/// The box of `Spacings`.
Box spacings_box(const Grid& grid) {
  return {{-Spacings::margin, 0, 0},
          {std::ranges::max(grid.nodes()) + Spacings::margin, Spacings::row_count, 3}};
}

template <class Real>
void add_spacings(const Scene& scene, System<Real>& system) {
  const Box box = spacings_box(scene.grid);
  std::vector<double> table(static_cast<std::size_t>(box.size()));
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = scene.grid[axis];
    const int count = scene.lattice.count[axis];
    const bool is_periodic = scene.lattice.periodic[axis];
    for (int index = -Spacings::margin; index < count + Spacings::margin; ++index) {
      const int node = is_periodic ? (index + Spacings::margin * count) % count : index;
      if (node < 0 || node >= count) continue;
      const auto entry = [&](int row) -> double& {
        return table[box.linear_index({index, row, axis})];
      };
      entry(Spacings::stated_width) = scene.width(axis, node);
      entry(Spacings::width) = scene.whole_width(axis, node);
      if (node < along.cells()) entry(Spacings::conductance) = along.conductance(node);
      if (node >= along.first_stated() && node + 1 < along.end_stated())
        entry(Spacings::step) = along.step(node) / along.largest_step();
    }
  }
  system.exact_spacings = Field<double>(*system.backend, Layout::dense(box), Contents::unset);
  system.exact_spacings.write(box, table);
  system.rounded_spacings = Field<float>(*system.backend, Layout::dense(box), Contents::unset);
  system.rounded_spacings.write(box, std::vector<float>(table.begin(), table.end()));
  system.spacings = {system.exact_spacings.view(), system.rounded_spacings.view()};
}

/// Sorts the contacts into short runs of one electrode each, so that their sums have a fixed order.
template <class Real>
void group_contacts(const Discretization& discretization, const std::vector<Contact>& stored,
                    System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  std::vector<std::vector<int>> members(static_cast<std::size_t>(discretization.entry_count()));
  network.diagonal.resize(members.size());
  network.absolute_diagonal.resize(members.size());
  for (int i = 0; i < std::ssize(stored); ++i) {
    if (system.slabs.owns(stored[i].at)) members[stored[i].electrode].push_back(i);
  }
  const auto add_to_diagonal = [&](int electrode, double conductance) {
    network.diagonal[electrode] += conductance;
    network.absolute_diagonal[electrode] += std::fabs(conductance);
  };
  for (const Contact& contact : discretization.contacts)
    add_to_diagonal(contact.electrode, contact.conductance);
  for (const Bridge& bridge : discretization.bridges) {
    for (const int end : bridge.ends) add_to_diagonal(end, bridge.conductance);
  }
  std::vector<int> order;
  for (const bool floats : {true, false}) {
    for (int e = 0; e < std::ssize(members); ++e) {
      if (discretization.floats(e) != floats) continue;
      const auto count = static_cast<int>(members[e].size());
      for (int done = 0; done < count; done += contacts_in_a_run) {
        network.runs.push_back(
            {static_cast<int>(order.size()) + done, std::min(contacts_in_a_run, count - done), e});
      }
      order.insert(order.end(), members[e].begin(), members[e].end());
    }
    if (floats) network.floating_runs = std::ssize(network.runs);
  }
  network.contact_order = Field<int>(backend, order);
  network.stored_runs = Field<ContactRun>(backend, network.runs);
  network.run_sums = Field<ContactSums>(backend, network.stored_runs.layout());
}

template <class Real>
void add_electrodes(const Discretization& discretization, System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  std::vector<int> floats(static_cast<std::size_t>(discretization.entry_count()));
  for (int e = 0; e < std::ssize(floats); ++e) floats[e] = discretization.floats(e) ? 1 : 0;
  network.floats = Field<int>(backend, floats);
  std::vector<Span> spans;
  std::ranges::copy_if(discretization.coverage.spans(), std::back_inserter(spans),
                       [&](const Span& span) { return system.slabs.owns(span.first); });
  const Terminals& terminals = discretization.terminals;
  const bool are_copied = system.slabs.is_split() || terminals.size() > 0;
  std::vector<Contact> copies = are_copied ? discretization.contacts : std::vector<Contact>();
  for (Index i = 0; i < std::ssize(copies); ++i)
    copies[i].electrode = terminals.entry_of(i, copies[i]);
  if (system.slabs.is_split()) copies = stored_copies(system.slabs, copies);
  const std::vector<Contact>& contacts = are_copied ? copies : discretization.contacts;
  network.spans = Field<Span>(backend, spans);
  network.contacts = Field<Contact>(backend, contacts);
  network.bridges = terminals.bridges();
  network.flow_shares = terminals.flow_shares(discretization.scene);
  backend.run(Domain::over(network.spans.layout()),
              CoverSpans<Real>{network.spans.view(), network.views()});
  backend.run(Domain::over(network.contacts.layout()),
              CutLinks<Real>{{network.contacts.view()}, network.floats.view(), network.views()});
  group_contacts(discretization, contacts, system);
}

template <class Real>
void add_ground(const Discretization& discretization, Backend& backend, Network<Real>& network) {
  network.ground = Field<Real>(backend, network.flags.layout());
  if (network.screening) network.ground.copy_from(network.screening);
  std::vector<double> driven(static_cast<std::size_t>(discretization.entry_count()));
  for (int e = 0; e < std::ssize(driven); ++e) driven[e] = discretization.floats(e) ? 0 : 1;
  add_terms(backend, discretization.contact_terms(driven), network.ground.view());
  const WallTerms& walls = discretization.walls;
  walls.for_each_batch(discretization.scene.lattice, walls.grounds(),
                       [&](const std::vector<PointTerm>& terms) {
                         add_terms(backend, terms, network.ground.view());
                       });
}

std::optional<Box> irregular_nodes_of(const Discretization& discretization) {
  const std::optional<Box> medium = irregular_medium(discretization.scene);
  if (!medium) return std::nullopt;
  Box hull = *medium;
  for (const Contact& contact : discretization.contacts) {
    if (!hull.contains(contact.at)) hull = hull.including(contact.at);
  }
  for (const Span& span : discretization.coverage.spans())
    hull = hull.hull({span.first, shifted(span.first, {span.length, 1, 1})});
  return hull;
}

}  // namespace

template <class Real>
System<Real> assemble_system(const Discretization& discretization, Backend& backend, int ghosts) {
  const Scene& scene = discretization.scene;
  System<Real> system;
  system.backend = &backend;
  system.free_box = scene.free_box();
  system.slabs = Slabs(
      backend, Slabs::cuts_for(backend.team().size(), scene.lattice.count[2], system.free_box),
      scene.lattice.periodic[2], ghosts);
  system.lattice = scene.lattice;
  system.lattice.ghosted = system.slabs.is_split();
  system.cell_shape = scene.grid.each(&Axis::largest_step);
  for (int axis = 0; axis < 3; ++axis)
    system.cell_shape[axis] /= std::sqrt(scene.background_anisotropy()[axis]);
  system.fixed_sides = scene.sides_of(Wall::Kind::fixed);
  system.domain = domain_of(discretization, system.slabs);
  system.wall_grounds = Field<double>(backend, discretization.walls.grounds());
  system.uniform = uniform_operator(discretization);
  system.uniform.lattice = system.lattice;
  system.uniform.faces.terms = system.wall_grounds.view();
  system.first_unknown = discretization.first_unknown();
  system.grounded = discretization.grounded;
  system.volume = scene.whole_volume();
  system.aspect = scene.grid.aspect();
  if (!scene.grid.has_like_cells()) add_spacings(scene, system);

  if (scene.has_one_medium()) {
    system.grounded = discretization.grounded || system.uniform.screening > 0;
    for (int axis = 0; axis < 3 && scene.has_constant_stencil(); ++axis)
      system.chains[axis] = chain_of(discretization, axis, system.uniform.link[axis]);
    return system;
  }
  system.electrode_entries = Field<double>(backend, Layout::list(discretization.entry_count()));
  system.network = std::make_unique<Network<Real>>();
  Network<Real>& network = *system.network;
  assemble_links(discretization, system);
  add_electrodes(discretization, system);
  add_ground(discretization, backend, network);
  if (scene.has_zeros) {
    system.split = assemble_split_nodes(discretization, backend, network.flags);
    system.grounded = true;  // Each piece that is not has its own solve see to that.
  }
  system.slabs.exchange(network.flags.view());
  network.shared_rows =
      share_rows(backend, system.domain, system.all_nodes().box, network.ground, network.flags);
  system.irregular_nodes = irregular_nodes_of(discretization);
  return system;
}

Memory system_memory(const Footprint& size) {
  const Grid& grid = size.structure->grid;
  const double table = grid.has_like_cells() ? 0
                                             : (sizeof(double) + sizeof(float)) *
                                                   static_cast<double>(spacings_box(grid).size());
  if (size.structure->has_one_medium()) return {table, table};
  const int fields = size.structure->is_screened() ? 2 : 1;  // Ground, and screening.
  return Memory{table + link_bytes(size) + fields * size.field() + sizeof(Flags) * size.nodes +
                    sizeof(int) * size.rows,
                table} +
         link_assembly_memory(size);
}

template System<float> assemble_system(const Discretization&, Backend&, int);
template System<double> assemble_system(const Discretization&, Backend&, int);

}  // namespace poisson3d
