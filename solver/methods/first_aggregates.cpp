#include "solver/methods/first_aggregates.hpp"

#include <algorithm>
#include <numeric>

#include "solver/core/buckets.hpp"

namespace poisson3d {
namespace {

/// A link from a floating electrode's vertex.
struct Tie {
  int from = 0;
  Edge edge;
};

/// The rows of ground and of the floating electrodes, which the host works out.
struct ElectrodeRows {
  ElectrodeRows(std::size_t count, std::vector<Tie> ties) : rows(count), vertices(count) {
    parallel_sort(ties, static_cast<int>(count), [](const Tie& tie) {
      return std::pair{tie.from, tie.edge.to()};
    });
    for (const auto& [from, edge] : ties) {
      Row& row = rows[from];
      if (edge.to() == no_vertex) {
        vertices[from].ground[edge.side()] += edge.conductance;
      } else if (row.count > 0 && edges.back().to() == edge.to()) {
        edges.back().absorb(from, edge);
      } else {
        if (row.count++ == 0) row.first = static_cast<int>(edges.size());
        edges.push_back(edge);
      }
    }
  }

  void write(Graph& graph) const {
    const Box box = Layout::list(std::ssize(rows)).box;
    graph.matrix.rows.write(box, rows);
    graph.matrix.edges.write(Layout::list(std::ssize(edges)).box, edges);
    graph.vertices.write(box, vertices);
    graph.tags.write(box, std::vector<Tag>(rows.size(), {~0U}));
  }

  std::vector<Row> rows;
  std::vector<Vertex> vertices;
  std::vector<Edge> edges;
};

/// All processes' ties, on the first of them. `vertices` holds that of each electrode.
template <class Real>
std::vector<Tie> find_ties(const System<Real>& system, const Hierarchy::Level& finest,
                           const Field<int>& parents, const std::vector<int>& vertices,
                           FirstAggregates& aggregates) {
  Backend& backend = *system.backend;
  const Layout& list = system.network->contacts.layout();
  aggregates.contacts = Field<Contact>(backend, list, Contents::unset);
  Field<int> ends(backend, list, Contents::unset);
  backend.run(Domain::over(list), TieContacts<Real>{{system.network_operator(), system.free_box,
                                                     aggregates.electrode_vertices.view()},
                                                    system.domain.box,
                                                    parents.view(),
                                                    finest.z_ground.view(),
                                                    aggregates.contacts.view(),
                                                    ends.view()});

  const std::vector<Contact> contacts = system.network->contacts.read();
  const std::vector<int> end_vertices = ends.read();
  std::vector<Tie> ties;
  reserve_in_huge_pages(ties, contacts.size());
  const auto add = [&](int electrode, int to, int side, double conductance) {
    if (vertices[electrode] != no_vertex)
      ties.push_back({vertices[electrode], Edge::of(to, side, static_cast<float>(conductance))});
  };
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    const Contact& contact = contacts[i];
    if (system.slabs.owns(contact.at) && contact.is_resistor())
      add(contact.electrode, end_vertices[i], opposite(contact.side), contact.conductance);
  }
  system.team().join(ties, false);
  for (const auto& [pair, conductance] : system.network->bridges) {
    add(pair[0], vertices[pair[1]], upper_side(0), conductance);
    add(pair[1], vertices[pair[0]], lower_side(0), conductance);
  }
  return ties;
}

/// What the processes before this one have of some count.
double sum_before(Team& team, double own) {
  const std::vector<double> all = team.all_gather(std::vector{own});
  return std::accumulate(all.begin(), all.begin() + team.rank(), 0.0);
}

template <class T>
void copy_joined(Team& team, std::vector<T> own, Field<T>& whole) {
  team.join(own, true);
  whole.write(whole.layout().box, own);
}

/// Puts the processes' parts of a graph together, on each of them.
void join_parts(Backend& backend, Graph& part, Field<Stretches>& stretches) {
  Team& team = backend.team();
  const auto edges = static_cast<double>(part.matrix.edges.layout().size());
  const Totals counts = team.merge({{1.0 * part.matrix.size(), edges}, {}});
  Graph whole = Graph::with_room(backend, counts.sum[0], counts.sum[1]);
  const auto first_edge = static_cast<int>(sum_before(team, edges));
  std::vector<Row> rows = part.matrix.rows.read();
  for (Row& row : rows) row.first += first_edge;
  copy_joined(team, std::move(rows), whole.matrix.rows);
  copy_joined(team, part.matrix.edges.read(), whole.matrix.edges);
  copy_joined(team, part.vertices.read(), whole.vertices);
  copy_joined(team, part.tags.read(), whole.tags);
  Field<Stretches> all(backend, whole.vertices.layout(), Contents::unset);
  copy_joined(team, stretches.read(), all);
  stretches = std::move(all);
  part = std::move(whole);
}

/// A slab starts at an even plane of the unknowns, so no block straddles two.
Box own_blocks(const Box& unknowns, const Box& own) {
  if (own.empty()) return {};
  const Pairing pairing{unknowns, {1, 1, 1}};
  return pairing.coarse().with(2, pairing.parent(2, own.lo[2]),
                               pairing.parent(2, own.hi[2] - 1) + 1);
}

}  // namespace

template <class Real>
Graph FirstAggregates::build(const System<Real>& system, const Hierarchy::Level& finest,
                             const std::vector<int>& floating) {
  Backend& backend = *system.backend;
  Team& team = system.team();
  unknowns = system.free_box;
  blocks = Domain::over(Layout::dense(own_blocks(unknowns, system.domain.box)));
  labels = Field<std::uint32_t>(backend, blocks.layout, Contents::unset);
  first_vertices = Field<int>(backend, blocks.layout, Contents::unset);
  std::vector<int> vertices(static_cast<std::size_t>(system.electrode_entries.layout().size()),
                            no_vertex);
  for (int i = 0; i < std::ssize(floating); ++i) vertices[floating[i]] = i + 1;
  electrode_vertices = Field<int>(backend, vertices);
  const auto run_on_blocks = [&](const auto& make) {
    return system.with_symmetric_operator([&]<class Operator>(const Operator& op) {
      return backend.run(blocks, make(Sites<Operator>{op, unknowns, electrode_vertices.view()}));
    });
  };

  Field<int> first_edges(backend, blocks.layout, Contents::unset);
  const Totals counts = run_on_blocks([&]<class Operator>(const Sites<Operator>& sites) {
    return LabelBlocks<Operator>{sites, view(), first_edges.view()};
  });
  const int leading = team.is_root() ? 1 + static_cast<int>(floating.size()) : 0;
  const double own_count = leading + counts.sum[0];
  const double first = sum_before(team, own_count);
  Graph::require_countable(first + own_count, counts.sum[1]);
  own_vertices =
      Layout::list(static_cast<Index>(own_count)).box.moved({static_cast<int>(first), 0, 0});
  backend.prefix_sums(first_vertices.view(), leading);
  Field<int> parents(backend, system.layout());
  backend.run(blocks, NumberNodes{view(), parents.view()});
  system.slabs.exchange(parents.view(), 1);

  std::vector<Tie> ties =
      floating.empty() ? std::vector<Tie>() : find_ties(system, finest, parents, vertices, *this);
  if (!team.is_root()) ties.clear();
  const ElectrodeRows electrodes(leading, std::move(ties));
  Graph graph = Graph::with_room(backend, own_count,
                                 counts.sum[1] + static_cast<double>(electrodes.edges.size()));
  electrodes.write(graph);
  backend.prefix_sums(first_edges.view(), static_cast<int>(electrodes.edges.size()));
  Field<Stretches> stretches(backend, graph.vertices.layout());
  run_on_blocks([&]<class Operator>(const Sites<Operator>& sites) {
    return LinkBlocks<Operator>{sites,        view(),          parents.view(), first_edges.view(),
                                graph.view(), stretches.view()};
  });
  parents = {};
  if (team.size() > 1) join_parts(backend, graph, stretches);
  graph.finish(backend, stretches.view());
  return graph;
}

template Graph FirstAggregates::build(const System<float>&, const Hierarchy::Level&,
                                      const std::vector<int>&);
template Graph FirstAggregates::build(const System<double>&, const Hierarchy::Level&,
                                      const std::vector<int>&);

}  // namespace poisson3d
