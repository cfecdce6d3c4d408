#include "solver/methods/split_graph.hpp"

#include <map>

namespace poisson3d {
namespace {

/// The rows of ground and of the floating electrodes, which the host works out.
class LeadingRows {
 public:
  template <class Real>
  LeadingRows(const SplitGraph<Real>& graph, const std::vector<int>& vertex_of)
      : rows_(graph.floating.size() + 1) {
    const Network<Real>& network = *graph.system->network;
    const std::vector<Contact> contacts = network.contacts.read();
    const std::vector<GroupTies> ties = graph.ties.read();
    for (std::size_t i = 0; i < contacts.size(); ++i) {
      for (int group = 0; group < Octants::most_groups; ++group)
        add(vertex_of[contacts[i].electrode], ties[i].first_vertex + group,
            opposite(contacts[i].side), ties[i].conductances[group]);
    }
    for (const auto& [ends, conductance] : network.bridges) {
      add(vertex_of[ends[0]], vertex_of[ends[1]], upper_side(0), conductance);
      add(vertex_of[ends[1]], vertex_of[ends[0]], lower_side(0), conductance);
    }
  }

  int edge_count() const {
    std::size_t count = 0;
    for (const Sums& row : rows_) count += row.links.size();
    return static_cast<int>(count);
  }

  void write(Graph& graph) const {
    std::vector<Row> rows;
    std::vector<Vertex> vertices;
    std::vector<Edge> edges;
    for (const Sums& row : rows_) {
      rows.push_back({static_cast<int>(edges.size()), static_cast<int>(row.links.size())});
      vertices.push_back(row.vertex);
      for (const auto& [to, link] : row.links) edges.push_back(link.edge);
    }
    const Box box = Layout::list(std::ssize(rows)).box;
    graph.matrix.rows.write(box, rows);
    graph.matrix.edges.write(Layout::list(std::ssize(edges)).box, edges);
    graph.vertices.write(box, vertices);
    graph.tags.write(box, std::vector<Tag>(rows.size(), {~0U}));
  }

  /// As `WriteRemainders`.
  void write_remainders(const SparseMatrix& rounded, SparseMatrix& remainder) const {
    const Box box = Layout::list(std::ssize(rows_)).box;
    std::vector<Row> rows = rounded.rows.read(box);
    std::vector<Edge> edges;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i].ground =
          rows_[i].ground == 0 ? 0 : static_cast<float>(rows_[i].ground - rows[i].ground);
      for (const auto& [to, link] : rows_[i].links)
        edges.push_back({link.edge.end, static_cast<float>(link.exact - link.edge.conductance)});
    }
    remainder.rows.write(box, rows);
    remainder.edges.write(Layout::list(std::ssize(edges)).box, edges);
  }

 private:
  struct Link {
    Edge edge;
    double exact = 0;
  };
  struct Sums {
    std::map<int, Link> links;
    double ground = 0;
    Vertex vertex;
  };

  void add(int from, int to, int side, double conductance) {
    if (from == no_vertex || conductance == 0) return;
    Sums& row = rows_[from];
    const Edge edge = Edge::of(to, side, static_cast<float>(larger(conductance, 0.0)));
    if (to == no_vertex) {
      row.ground += conductance;
      row.vertex.ground[side] += edge.conductance;
    } else if (const auto [found, is_new] = row.links.try_emplace(to, Link{edge, conductance});
               !is_new) {
      found->second.edge.absorb(from, edge);
      found->second.exact += conductance;
    }
  }

  std::vector<Sums> rows_;
};

template <class Real>
void pin_loose_pieces(Backend& backend, Graph& graph, SplitGraph<Real>& split) {
  const Pieces pieces(backend, graph);
  const Field<std::uint8_t> marks = pieces.pin(graph);
  std::vector<Int3> loose = pieces.vertices_outside(marks);
  std::ranges::stable_sort(loose, {}, [](const Int3& pair) { return pair[1]; });
  for (std::size_t i = 0; i < loose.size(); ++i) {
    if (loose[i][0] == loose[i][1]) split.loose_starts.push_back(i);
    split.loose.push_back({loose[i][0], 0, 0});
  }
  split.loose_starts.push_back(loose.size());
}

}  // namespace

template <class Real>
SplitGraph<Real>::SplitGraph(const Equations<Real>& equations)
    : system(&equations.system()),
      floating(equations.floating()),
      sites(Domain::over(Layout::dense(system->free_box))),
      firsts(*system->backend, sites.layout, Contents::unset),
      ties(*system->backend, system->network->contacts.layout(), Contents::unset) {
  Backend& backend = *system->backend;
  std::vector<int> vertex_of(equations.rhs().electrodes.size(), no_vertex);
  for (int i = 0; i < std::ssize(floating); ++i) vertex_of[floating[i]] = i + 1;
  electrode_vertices = Field<int>(backend, vertex_of);
  vertices =
      Layout::list(number_sites(backend, sites, scheme(), 1 + static_cast<int>(floating.size())));
  backend.run(Domain::over(ties.layout()), TieGroups<Real>{scheme(), ties.view()});

  const LeadingRows leading(*this, vertex_of);
  Graph graph = graph_of_sites(backend, sites, scheme(), vertices.size(), leading.edge_count());
  leading.write(graph);
  pin_loose_pieces(backend, graph, *this);
  graph.finish(backend);
  SparseMatrix& matrix = cg.emplace(backend, std::move(graph)).matrix();

  SparseMatrix remainder = matrix.of_the_same_shape(backend);
  leading.write_remainders(matrix, remainder);
  backend.run(
      sites,
      WriteRemainders<Real>{
          scheme(), {matrix.rows.view(), {}, {}}, remainder.rows.view(), remainder.edges.view()});
  cg->add_remainder(std::move(remainder));
}

template <class Real>
SplitScheme<Real> SplitGraph<Real>::scheme(View<const Real> u) {
  return {system->network_operator(), system->split->view, firsts.view(), electrode_vertices.view(),
          u};
}

template <class Real>
Int3 SplitGraph<Real>::node_of(int vertex) const {
  Index lo = 0;
  for (Index hi = sites.box.size(); hi - lo > 1;) {
    const Index middle = (lo + hi) / 2;
    (firsts.read(Box::at(sites.box.node(middle))).front() <= vertex ? lo : hi) = middle;
  }
  return sites.box.node(lo);
}

template struct SplitGraph<float>;
template struct SplitGraph<double>;

}  // namespace poisson3d
