#include <map>

#include "solver/core/disjoint_sets.hpp"
#include "solver/geometry/bounds_tree.hpp"
#include "solver/geometry/mesh_shells.hpp"

namespace poisson3d {
namespace {

/// The vertices on a mesh's open edges.
struct Border {
  std::vector<int> sides;
  /// For each vertex, how far off another may lie and still be meant as the same. Text files keep
  /// only six digits, but a tenth of an edge is no rounding.
  std::map<int, double> reaches;
  BoundsTree vertices;

  explicit Border(const Triangles& mesh) : sides(MeshEdges(mesh).open_sides()) {
    const double widest = 10 * mesh.noise();
    for (const int side : sides) {
      for (int end = 0; end < 2; ++end) {
        double& reach = reaches.try_emplace(mesh.vertex_of(side, end), widest).first->second;
        reach = smaller(reach, mesh.bounds_of_side(side).longest_width() / 10);
      }
    }
    std::vector<BoundsTree::Leaf> leaves;
    leaves.reserve(reaches.size());
    for (const auto& [vertex, reach] : reaches)
      leaves.push_back({Bounds::at(mesh.vertices[vertex]).grown_by(reach), vertex});
    vertices = BoundsTree(leaves);
  }
};

void weld_near_vertices(const Border& border, Triangles& mesh) {
  DisjointSets same(mesh.vertices.size());
  for (const auto& entry : border.reaches) {
    border.vertices.for_each_meeting(Bounds::at(mesh.vertices[entry.first]),
                                     [&](int other) { same.join(entry.first, other); });
  }
  for (const auto& entry : border.reaches)
    mesh.vertices[entry.first] = mesh.vertices[same.root_of(entry.first)];
  mesh.weld();
}

/// Where vertices lie on an open edge, slivers join it to the shorter edges between them.
void fill_with_slivers(const Border& border, Triangles& mesh) {
  std::vector<int> on_edge;
  for (const int side : border.sides) {
    const Vec3& from = mesh.point_of(side);
    const Vec3& to = mesh.point_of(side, 1);
    const Triangle edge{{from, to, to}};
    on_edge.clear();
    border.vertices.while_passing(
        [&](const Bounds& bounds) { return edge.crosses(bounds); },
        [&](int vertex) {
          const Vec3 foot = nearest_on_segment(from, to, mesh.vertices[vertex]);
          if (foot != from && foot != to && std::ranges::count(mesh.corners[side / 3], vertex) == 0)
            on_edge.push_back(vertex);
          return true;
        });
    std::ranges::sort(on_edge, {},
                      [&](int vertex) { return squared_distance(from, mesh.vertices[vertex]); });
    on_edge.push_back(mesh.vertex_of(side, 1));
    for (std::size_t i = 1; i < on_edge.size(); ++i)
      mesh.corners.push_back({mesh.vertex_of(side), on_edge[i - 1], on_edge[i]});
  }
}

}  // namespace

void close_cracks(Triangles& mesh) {
  mesh.weld();
  const Border border(mesh);
  if (border.sides.empty()) return;
  weld_near_vertices(border, mesh);
  fill_with_slivers(Border(mesh), mesh);
}

}  // namespace poisson3d
