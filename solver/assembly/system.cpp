#include "solver/assembly/assemble.hpp"

namespace poisson3d {
namespace {

constexpr int contacts_in_a_run = 64;

Domain domain_of(const Blueprint& blueprint, const Slabs& slabs) {
  const Problem& problem = blueprint.problem;
  Domain domain = slabs.domain(slabs.layout(blueprint.lattice.box()), problem.free_box());
  for (int side = 0; side < side_count; ++side) {
    const int last = blueprint.lattice.count[axis_of(side)] - 1;
    const Wall::Kind kind = problem.walls[side].kind;
    const bool is_mirror =
        kind != Wall::Kind::fixed && kind != Wall::Kind::periodic && problem.is_uniform();
    const bool at_wall = slabs.owns({0, 0, is_upper(side) ? last : 0});
    if (axis_of(side) == 2 && slabs.is_split() && !(is_mirror && at_wall)) continue;
    if (kind == Wall::Kind::fixed) {
      domain.beyond[side] = is_upper(side) ? last : 0;
    } else if (is_mirror) {
      domain.beyond[side] = is_upper(side) ? last - 1 : 1;
    } else {
      // In a network, a wall that is not periodic wraps round to the axis's last link, which is 0.
      domain.beyond[side] = is_upper(side) ? 0 : last;
    }
  }
  if (problem.is_uniform()) domain.irregular_sides = blueprint.faces.faces.sides;
  for (const Contact& contact : blueprint.contacts) {
    if (problem.electrodes[contact.electrode].floats && slabs.owns(contact.at))
      domain.irregular.add(contact.at);
  }
  return domain;
}

/// The background medium, where it is one number; else a stand-in that is overwritten.
UniformOperator uniform_operator(const Blueprint& blueprint) {
  const Problem& problem = blueprint.problem;
  const double permittivity = constant_of(problem.permittivity).value_or(0);
  UniformOperator op{blueprint.lattice, {}, 0, 0, blueprint.faces.faces};
  for (int axis = 0; axis < 3; ++axis) op.link[axis] = permittivity * blueprint.scales.link[axis];
  op.screening =
      permittivity * blueprint.scales.leak / (problem.screening_length * problem.screening_length);
  const unsigned all = axis_bits(0) | axis_bits(1) | axis_bits(2);
  op.mirrored =
      all & ~(problem.sides_of(Wall::Kind::fixed) | problem.sides_of(Wall::Kind::periodic));
  return op;
}

Chain chain_of(const Blueprint& blueprint, int axis, double link) {
  Chain chain{blueprint.problem.free_box().extent(axis), link};
  for (int end = 0; end < 2 && !blueprint.lattice.periodic[axis]; ++end) {
    const int side = lower_side(axis) + end;
    if (blueprint.problem.walls[side].kind == Wall::Kind::fixed) {
      chain.ground[end] = link;
      continue;
    }
    chain.share[end] = 0.5;
    if (!has_side(blueprint.faces.faces.sides, side)) continue;
    chain.ground[end] = infinity;
    for_each_node(blueprint.lattice.box().face(side), [&](Int3 at) {
      chain.ground[end] = std::min(chain.ground[end], blueprint.faces.at(at, side).ground / 2);
    });
  }
  return chain;
}

template <class Real>
void group_contacts(const Blueprint& blueprint, const std::vector<Contact>& stored,
                    System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  const std::vector<Electrode>& electrodes = blueprint.problem.electrodes;
  std::vector<std::vector<int>> members(electrodes.size());
  network.diagonal.resize(electrodes.size());
  for (int i = 0; i < std::ssize(stored); ++i) {
    if (system.slabs.owns(stored[i].at)) members[stored[i].electrode].push_back(i);
  }
  for (const Contact& contact : blueprint.contacts)
    network.diagonal[contact.electrode] += contact.conductance;
  for (const Bridge& bridge : blueprint.bridges) {
    for (const int end : bridge.ends) network.diagonal[end] += bridge.conductance;
  }
  std::vector<int> order;
  for (const bool floats : {true, false}) {
    for (int e = 0; e < std::ssize(electrodes); ++e) {
      if (electrodes[e].floats != floats) continue;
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
void add_electrodes(const Blueprint& blueprint, System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  std::vector<int> floats;
  floats.reserve(blueprint.problem.electrodes.size());
  for (const Electrode& electrode : blueprint.problem.electrodes)
    floats.push_back(electrode.floats ? 1 : 0);
  network.floats = Field<int>(backend, floats);
  std::vector<Span> spans;
  std::ranges::copy_if(blueprint.coverage.spans(), std::back_inserter(spans),
                       [&](const Span& span) { return system.slabs.owns(span.first); });
  const std::vector<Contact> contacts = stored_copies(system.slabs, blueprint.contacts);
  network.spans = Field<Span>(backend, spans);
  network.contacts = Field<Contact>(backend, contacts);
  network.bridges = blueprint.bridges;
  backend.run(Domain::over(network.spans.layout()),
              CoverSpans<Real>{network.spans.view(), network.views()});
  backend.run(Domain::over(network.contacts.layout()),
              CutLinks<Real>{{network.contacts.view()}, network.floats.view(), network.views()});
  group_contacts(blueprint, contacts, system);
}

template <class Real>
void add_ground(const Blueprint& blueprint, Backend& backend, Network<Real>& network) {
  network.ground = Field<Real>(backend, network.flags.layout());
  if (network.screening) network.ground.copy_from(network.screening);
  std::vector<double> driven;
  driven.reserve(blueprint.problem.electrodes.size());
  for (const Electrode& electrode : blueprint.problem.electrodes)
    driven.push_back(electrode.floats ? 0 : 1);
  add_terms(backend, blueprint.contact_terms(driven), network.ground.view());
  for (int side = 0; side < side_count; ++side) {
    std::vector<PointTerm> terms;
    blueprint.for_each_face_term(side, [&](Int3 at, FaceTerm term) {
      terms.push_back({at, term.ground});
    });
    add_terms(backend, terms, network.ground.view());
  }
}

}  // namespace

template <class Real>
System<Real> assemble_system(const Blueprint& blueprint, Backend& backend, int ghosts) {
  System<Real> system;
  system.backend = &backend;
  system.free_box = blueprint.problem.free_box();
  system.slabs = Slabs(
      backend, Slabs::cuts_for(backend.team().size(), blueprint.lattice.count[2], system.free_box),
      blueprint.lattice.periodic[2], ghosts);
  system.lattice = blueprint.lattice;
  system.lattice.ghosted = system.slabs.is_split();
  system.spacing = blueprint.problem.grid.spacing;
  system.domain = domain_of(blueprint, system.slabs);
  system.face_terms = Field<FaceTerm>(backend, blueprint.faces.terms);
  system.uniform = uniform_operator(blueprint);
  system.uniform.lattice = system.lattice;
  system.uniform.faces.terms = system.face_terms.view();
  system.first_unknown = blueprint.first_unknown();
  system.grounded = blueprint.grounded;
  if (blueprint.problem.is_uniform()) {
    system.grounded = blueprint.grounded || system.uniform.screening > 0;
    for (int axis = 0; axis < 3; ++axis)
      system.chains[axis] = chain_of(blueprint, axis, system.uniform.link[axis]);
    return system;
  }
  system.electrode_entries =
      Field<double>(backend, Layout::list(std::ssize(blueprint.problem.electrodes)));
  system.network = std::make_unique<Network<Real>>();
  Network<Real>& network = *system.network;
  assemble_medium(blueprint, system);
  add_electrodes(blueprint, system);
  add_ground(blueprint, backend, network);
  for (const Field<Real>& link : network.link) system.slabs.exchange(link.view());
  system.slabs.exchange(network.flags.view());
  network.shared_rows = share_rows(backend, system.domain, system.all_nodes().box, network.link[0],
                                   network.link[1], network.link[2], network.ground);
  return system;
}

template System<float> assemble_system(const Blueprint&, Backend&, int);
template System<double> assemble_system(const Blueprint&, Backend&, int);

}  // namespace poisson3d
