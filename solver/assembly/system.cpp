#include "solver/assembly/assemble.hpp"

namespace poisson3d {
namespace {

constexpr int contacts_in_a_run = 64;

Domain domain_of(const Blueprint& plan, const Slabs& slabs) {
  const Problem& problem = plan.problem;
  Domain domain = slabs.domain(slabs.layout(plan.lattice.box()), problem.free_box());
  for (int side = 0; side < side_count; ++side) {
    const int last = plan.lattice.count[axis_of(side)] - 1;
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
  if (problem.is_uniform()) domain.irregular_sides = plan.faces.faces.sides;
  for (const Contact& contact : plan.contacts) {
    if (problem.electrodes[contact.electrode].floats && slabs.owns(contact.at))
      domain.irregular.add(contact.at);
  }
  return domain;
}

/// The background medium, where it is one number; else a stand-in that is overwritten.
UniformOperator uniform_operator(const Blueprint& plan) {
  const Problem& problem = plan.problem;
  const auto* scalar = std::get_if<Scalar>(&problem.permittivity);
  const double permittivity = scalar != nullptr ? scalar->constant : 0;
  UniformOperator op{plan.lattice, {}, 0, 0, plan.faces.faces};
  for (int axis = 0; axis < 3; ++axis) op.link[axis] = permittivity * plan.scales.link[axis];
  op.screening =
      permittivity * plan.scales.leak / (problem.screening_length * problem.screening_length);
  op.mirrored = problem.sides_of(Wall::Kind::robin) | problem.sides_of(Wall::Kind::open);
  return op;
}

Chain chain_of(const Blueprint& plan, int axis, double link) {
  Chain chain{plan.problem.free_box().extent(axis), link};
  for (int end = 0; end < 2 && !plan.lattice.periodic[axis]; ++end) {
    const int side = lower_side(axis) + end;
    if (plan.problem.walls[side].kind == Wall::Kind::fixed) {
      chain.ground[end] = link;
      continue;
    }
    chain.share[end] = 0.5;
    if (!has_side(plan.faces.faces.sides, side)) continue;
    chain.ground[end] = infinity;
    for_each_node(plan.lattice.box().face(side), [&](Int3 at) {
      chain.ground[end] = std::min(chain.ground[end], plan.faces.at(at, side).ground / 2);
    });
  }
  return chain;
}

template <class Real>
void group_contacts(const Blueprint& plan, const std::vector<Contact>& stored,
                    System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  const std::vector<Electrode>& electrodes = plan.problem.electrodes;
  std::vector<std::vector<int>> members(electrodes.size());
  network.diagonal.resize(electrodes.size());
  for (int i = 0; i < std::ssize(stored); ++i) {
    if (system.slabs.owns(stored[i].at)) members[stored[i].electrode].push_back(i);
  }
  for (const Contact& contact : plan.contacts)
    network.diagonal[contact.electrode] += contact.conductance;
  for (const Bridge& bridge : plan.bridges) {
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
void add_electrodes(const Blueprint& plan, System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  std::vector<int> floats;
  floats.reserve(plan.problem.electrodes.size());
  for (const Electrode& electrode : plan.problem.electrodes)
    floats.push_back(electrode.floats ? 1 : 0);
  network.floats = Field<int>(backend, floats);
  std::vector<Span> spans;
  std::ranges::copy_if(plan.coverage.spans(), std::back_inserter(spans),
                       [&](const Span& span) { return system.slabs.owns(span.first); });
  const std::vector<Contact> contacts = stored_copies(system.slabs, plan.contacts);
  network.spans = Field<Span>(backend, spans);
  network.contacts = Field<Contact>(backend, contacts);
  network.bridges = plan.bridges;
  backend.run(Domain::over(network.spans.layout()),
              CoverSpans<Real>{network.spans.view(), network.views()});
  backend.run(Domain::over(network.contacts.layout()),
              CutLinks<Real>{{network.contacts.view()}, network.floats.view(), network.views()});
  group_contacts(plan, contacts, system);
}

template <class Real>
void add_ground(const Blueprint& plan, Backend& backend, Network<Real>& network) {
  network.ground = Field<Real>(backend, network.flags.layout());
  if (network.screening) network.ground.copy_from(network.screening);
  std::vector<double> driven;
  driven.reserve(plan.problem.electrodes.size());
  for (const Electrode& electrode : plan.problem.electrodes)
    driven.push_back(electrode.floats ? 0 : 1);
  add_terms(backend, plan.contact_terms(driven), network.ground.view());
  for (int side = 0; side < side_count; ++side) {
    std::vector<PointTerm> terms;
    plan.for_each_face_term(side, [&](Int3 at, FaceTerm term) {
      terms.push_back({at, term.ground});
    });
    add_terms(backend, terms, network.ground.view());
  }
}

}  // namespace

template <class Real>
System<Real> assemble_system(const Blueprint& plan, Backend& backend, int ghosts) {
  System<Real> system;
  system.backend = &backend;
  system.free_box = plan.problem.free_box();
  system.slabs =
      Slabs(backend, Slabs::cuts_for(backend.team().size(), plan.lattice.count[2], system.free_box),
            plan.lattice.periodic[2], ghosts);
  system.lattice = plan.lattice;
  system.lattice.ghosted = system.slabs.is_split();
  system.spacing = plan.problem.grid.spacing;
  system.domain = domain_of(plan, system.slabs);
  system.face_terms = Field<FaceTerm>(backend, plan.faces.terms);
  system.uniform = uniform_operator(plan);
  system.uniform.lattice = system.lattice;
  system.uniform.faces.terms = system.face_terms.view();
  system.first_unknown = plan.first_unknown();
  system.grounded = plan.grounded;
  if (plan.problem.is_uniform()) {
    system.grounded = plan.grounded || system.uniform.screening > 0;
    for (int axis = 0; axis < 3; ++axis)
      system.chains[axis] = chain_of(plan, axis, system.uniform.link[axis]);
    return system;
  }
  system.electrode_entries =
      Field<double>(backend, Layout::list(std::ssize(plan.problem.electrodes)));
  system.network = std::make_unique<Network<Real>>();
  Network<Real>& network = *system.network;
  assemble_medium(plan, system);
  add_electrodes(plan, system);
  add_ground(plan, backend, network);
  for (const Field<Real>& link : network.link) system.slabs.exchange(link.view());
  system.slabs.exchange(network.flags.view());
  network.shared_rows = share_rows(backend, system.domain, system.all_nodes().box, network.link[0],
                                   network.link[1], network.link[2], network.ground);
  return system;
}

template System<float> assemble_system(const Blueprint&, Backend&, int);
template System<double> assemble_system(const Blueprint&, Backend&, int);

}  // namespace poisson3d
