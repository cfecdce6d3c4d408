#include "solver/methods/site_graph.hpp"

#include <algorithm>
#include <tuple>

namespace poisson3d {

Pieces::Pieces(Backend& backend, Graph& graph, Seams seams)
    : backend_(&backend), roots_(backend, graph.vertices.layout(), Contents::unset) {
  const Domain all = graph.matrix.domain();
  const Forest forest{roots_.view()};
  for (const bool starts : {true, false}) {
    backend.run(all, JoinNeighbours{graph.view(), starts, seams == Seams::part, forest});
    backend.run(all, PointToRoots{forest});
  }
}

Field<std::uint8_t> Pieces::grounded_on(const Graph& graph, unsigned sides) const {
  Field<std::uint8_t> marks(*backend_, roots_.layout());
  backend_->run(graph.matrix.domain(),
                MarkGroundedPieces{graph.vertices.view(), roots_.view(), sides, marks.view()});
  return marks;
}

Field<std::uint8_t> Pieces::pin(Graph& graph) const {
  Field<std::uint8_t> marks = grounded_on(graph, ~0U);
  backend_->run(graph.matrix.domain(), PinLoosePieces{graph.view(), roots_.view(), marks.view()});
  return marks;
}

std::vector<Int3> Pieces::vertices_outside(const Field<std::uint8_t>& marks) const {
  const Domain all = Domain::over(roots_.layout());
  Field<int> places(*backend_, all.layout, Contents::unset);
  const double count =
      backend_->run(all, ListUnmarked{roots_.view(), marks.view(), places.view(), {}}).total();
  if (count == 0) return {};
  backend_->prefix_sums(places.view(), 0);
  Field<Int3> listed(*backend_, Layout::list(static_cast<Index>(count)), Contents::unset);
  backend_->run(all, ListUnmarked{roots_.view(), marks.view(), places.view(), listed.view()});
  return listed.read();
}

std::vector<Seam> Pieces::seams(Graph& graph) const {
  const Domain all = graph.matrix.domain();
  Field<int> places(*backend_, roots_.layout(), Contents::unset);
  const double count =
      backend_->run(all, ListSeams{graph.view(), roots_.view(), places.view(), {}}).total();
  if (count == 0) return {};
  backend_->prefix_sums(places.view(), 0);
  Field<Seam> listed(*backend_, Layout::list(static_cast<Index>(count)), Contents::unset);
  backend_->run(all, ListSeams{graph.view(), roots_.view(), places.view(), listed.view()});
  std::vector<Seam> found = listed.read();
  const auto key = [](const Seam& seam) { return std::tuple{seam.upper, seam.lower, seam.axis}; };
  std::ranges::sort(found, {}, key);
  const auto are_same = [&](const Seam& a, const Seam& b) { return key(a) == key(b); };
  found.erase(std::unique(found.begin(), found.end(), are_same), found.end());
  return found;
}

}  // namespace poisson3d
