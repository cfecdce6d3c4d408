#include "solver/methods/graph.hpp"

#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

constexpr int most_inverted_vertices = 128;
constexpr int pairings_in_a_level = 3;
constexpr int handshakes = 3;

template <class T>
Field<T> list_of(Backend& backend, double count) {
  return Field<T>(backend, Layout::list(static_cast<Index>(count)), Contents::unset);
}

void mark_runs(Backend& backend, SparseMatrix& matrix, double longest_row) {
  if (!Row{0, static_cast<int>(longest_row)}.is_long()) return;
  const Layout runs = Layout::list(matrix.edges.layout().size() / Row::run_length);
  matrix.run_owners = Field<int>(backend, runs);
  matrix.run_sums = Field<double>(backend, runs);
  backend.run(matrix.domain(), MarkRuns{matrix.rows.view(), matrix.run_owners.view()});
}

/// Gives each vertex its partner, if it finds one.
void find_partners(Backend& backend, Graph& graph, float threshold) {
  const Domain all = graph.matrix.domain();
  Field<int> wishes = list_of<int>(backend, graph.matrix.size());
  backend.run(all, RateEdges{graph.view(), threshold, wishes.view()});
  backend.run(all, Hook{graph.view(), wishes.view()});
  for (int round = 0; round < handshakes; ++round) {
    backend.run(all, Propose{graph.view(), threshold, wishes.view()});
    backend.run(all, Accept{wishes.view(), graph.tags.view()});
  }
}

/// The graph in which partners have merged. `moves` says where each vertex went.
Graph merge_partners(Backend& backend, Graph& fine, Field<Move>& moves) {
  const Domain all = fine.matrix.domain();
  Field<int> numbers = list_of<int>(backend, fine.matrix.size());
  Field<int> first_edges = list_of<int>(backend, fine.matrix.size());
  const Totals counts =
      backend.run(all, CountAggregates{fine.view(), numbers.view(), first_edges.view()});
  Graph coarse = Graph::with_room(backend, counts.sum[0], counts.sum[1]);
  backend.prefix_sums(numbers.view(), 0);
  backend.prefix_sums(first_edges.view(), 0);
  moves = list_of<Move>(backend, fine.matrix.size());
  backend.run(all, PlanMoves{fine.view(), numbers.view(), moves.view()});
  Contract contract{false, fine.view(), first_edges.view(), moves.view(), coarse.view()};
  backend.run(all, contract);
  if (counts.largest() >= Contract::least_large_room) {
    contract.takes_large = true;
    backend.run(Domain::over(Layout::list(Contract::dealt_size(fine.matrix.size()))), contract);
  }
  return coarse;
}

SparseMatrix list_members(Backend& backend, const Field<Membership>& memberships,
                          Graph& aggregates) {
  Field<int> firsts = list_of<int>(backend, aggregates.matrix.size());
  const Totals counts =
      backend.run(aggregates.matrix.domain(), CountEntries{aggregates.view(), true, firsts.view()});
  backend.prefix_sums(firsts.view(), 0);
  SparseMatrix members{Field<Row>(backend, firsts.layout()),
                       list_of<Edge>(backend, counts.total())};
  backend.run(Domain::over(memberships.layout()),
              ListMembers{memberships.view(), aggregates.vertices.view(), firsts.view(),
                          members.rows.view(), members.edges.view()});
  mark_runs(backend, members, counts.largest());
  return members;
}

/// Makes a level of `graph`, which then becomes the next.
SparseLevel next_level(Backend& backend, Graph& graph, float threshold) {
  SparseLevel level{{}, list_of<Membership>(backend, graph.matrix.size())};
  for (int pairing = 0; pairing < pairings_in_a_level; ++pairing) {
    find_partners(backend, graph, threshold);
    Field<Move> moves;
    Graph coarse = merge_partners(backend, graph, moves);
    backend.run(Domain::over(level.memberships.layout()),
                FollowMoves{pairing == 0, moves.view(), level.memberships.view()});
    if (pairing == 0) level.matrix = std::move(graph.matrix);
    graph = std::move(coarse);
  }
  level.members = list_members(backend, level.memberships, graph);
  graph.finish(backend);
  return level;
}

}  // namespace

SparseMatrix SparseMatrix::of_the_same_shape(Backend& backend) const {
  SparseMatrix twin{Field<Row>(backend, rows.layout()), Field<Edge>(backend, edges.layout())};
  if (!run_owners) return twin;
  twin.run_owners = Field<int>(backend, run_owners.layout());
  twin.run_owners.copy_from(run_owners);
  twin.run_sums = Field<double>(backend, run_sums.layout());
  return twin;
}

SparseRows SparseMatrix::for_vector(Backend& backend, View<const double> x,
                                    View<const double> centres) {
  if (run_owners) {
    backend.run(
        Domain::over(run_owners.layout()),
        SumRuns{{rows.view(), edges.view(), {}}, run_owners.view(), centres, x, run_sums.view()});
  }
  return {rows.view(), edges.view(), run_sums.view()};
}

void Graph::require_countable(double vertices, double edges) {
  if (vertices > most_vertices || edges > std::numeric_limits<int>::max() - 2 * Row::run_length) {
    throw MachineError(
        "multigrid's first coarse level would have more than 2^29 nodes or 2^31 links",
        "use fewer nodes, or 'method: cg'");
  }
}

Graph Graph::with_room(Backend& backend, double vertices, double edges) {
  require_countable(vertices, edges);
  return {{list_of<Row>(backend, vertices), list_of<Edge>(backend, edges)},
          list_of<Vertex>(backend, vertices),
          list_of<Tag>(backend, vertices)};
}

void Graph::finish(Backend& backend, View<const Stretches> stretches) {
  Field<int> firsts = list_of<int>(backend, matrix.size());
  const Totals counts = backend.run(matrix.domain(), CountEntries{view(), false, firsts.view()});
  backend.prefix_sums(firsts.view(), 0);
  Field<Edge> edges = list_of<Edge>(backend, counts.total());
  backend.run(matrix.domain(), FinishRows{view(), stretches, firsts.view(), edges.view()});
  matrix.edges = std::move(edges);
  mark_runs(backend, matrix, counts.largest());
}

std::vector<SparseLevel> coarsen(Backend& backend, Graph graph) {
  std::vector<SparseLevel> levels;
  for (float threshold = least_strength; graph.matrix.size() > most_inverted_vertices;) {
    levels.push_back(next_level(backend, graph, threshold));
    // Where each vertex has many weak edges, none is strong until less is asked of it.
    if (graph.matrix.size() > 0.9 * levels.back().matrix.size()) threshold /= 2;
    if (threshold < 1e-30F)
      throw MachineError("multigrid cannot coarsen this problem", "use 'method: cg'");
  }
  levels.push_back({std::move(graph.matrix)});
  return levels;
}

}  // namespace poisson3d
