#include "solver/geometry/mesh_shells.hpp"

#include <set>
#include <unordered_map>
#include <utility>

#include "solver/core/disjoint_sets.hpp"

namespace poisson3d {
namespace {

/// Fewer close nothing but a triangle with its own copy.
constexpr std::size_t fewest_triangles_of_a_body = 4;

Triangles part_of(const Triangles& mesh, std::span<const int> members) {
  if (members.size() == mesh.corners.size()) return mesh;
  Triangles part;
  std::unordered_map<int, int> numbers(members.size());
  for (const int t : members) {
    for (int& vertex : part.corners.emplace_back(mesh.corners[t])) {
      const auto [entry, is_new] =
          numbers.try_emplace(vertex, static_cast<int>(part.vertices.size()));
      if (is_new) part.vertices.push_back(mesh.vertices[vertex]);
      vertex = entry->second;
    }
  }
  return part;
}

Triangles without_repeats(Triangles mesh) {
  std::set<Int3> seen;
  std::erase_if(mesh.corners, [&](Int3 corners) {
    std::ranges::sort(corners);
    return !seen.insert(corners).second;
  });
  return mesh;
}

/// Whether each triangle is there facing the other way as well.
bool is_two_sided(const Triangles& mesh) {
  const auto from_least = [](Int3 corners) {
    std::rotate(corners.begin(), std::ranges::min_element(corners), corners.end());
    return corners;
  };
  std::set<Int3> all;
  for (const Int3& corners : mesh.corners) all.insert(from_least(corners));
  return std::ranges::all_of(all, [&](const Int3& corners) {
    return all.contains({corners[0], corners[2], corners[1]});
  });
}

/// Whether more than two triangles meet at some edge.
bool has_branches(const Triangles& mesh) {
  bool found = false;
  MeshEdges(mesh).for_each([&](std::span<const int> sides) { found = found || sides.size() > 2; });
  return found;
}

void add_as_it_is(Triangles mesh, Shells& shells) {
  (MeshEdges(mesh).open_sides().empty() ? shells.closed : shells.open).push_back(std::move(mesh));
}

// Bodies that share whole faces are told apart by the file's order, which lists one after another.
void add_in_order(const Triangles& mesh, Shells& shells) {
  std::set<std::pair<int, int>> open_edges;
  std::vector<int> members;
  for (int t = 0; t < mesh.size(); ++t) {
    members.push_back(t);
    for (int side = 3 * t; side < 3 * t + 3; ++side) {
      const int from = mesh.vertex_of(side);
      const int to = mesh.vertex_of(side, 1);
      const auto [entry, is_new] = open_edges.emplace(smaller(from, to), larger(from, to));
      if (!is_new) open_edges.erase(entry);
    }
    if (!open_edges.empty() || members.size() < fewest_triangles_of_a_body) continue;
    shells.closed.push_back(part_of(mesh, members));
    members.clear();
  }
  if (!members.empty() && !open_edges.empty())
    add_as_it_is(without_repeats(part_of(mesh, members)), shells);
}

void add_tangled(const Triangles& mesh, Shells& shells) {
  DisjointSets joined(mesh.corners.size());
  MeshEdges(mesh).for_each([&](std::span<const int> sides) {
    for (const int side : sides) joined.join(side / 3, sides.front() / 3);
  });
  for (const std::vector<int>& members : joined.sets()) {
    Triangles part = part_of(mesh, members);
    Triangles single = has_branches(part) ? without_repeats(part) : part;
    if (has_branches(single)) {
      add_in_order(part, shells);
    } else if (is_two_sided(part) && MeshEdges(single).open_sides().empty()) {
      shells.two_sided.push_back(std::move(single));
    } else {
      add_as_it_is(std::move(single), shells);
    }
  }
}

}  // namespace

// Most bodies are closed by the edges that just two triangles share.
Shells shells_of(Triangles mesh) {
  const MeshEdges edges(mesh);
  DisjointSets joined(mesh.corners.size());
  edges.for_each([&](std::span<const int> sides) {
    if (sides.size() == 2) joined.join(sides[1] / 3, sides[0] / 3);
  });
  std::vector<bool> is_open(mesh.corners.size());
  std::vector<int> roots;
  edges.for_each([&](std::span<const int> sides) {
    if (sides.size() == 2) return;
    roots.clear();
    for (const int side : sides) roots.push_back(joined.root_of(side / 3));
    std::ranges::sort(roots);
    for (const int root : roots) {
      const auto [first, last] = std::equal_range(roots.begin(), roots.end(), root);
      if ((last - first) % 2 == 1) is_open[root] = true;
    }
  });
  Shells shells;
  std::vector<int> rest;
  for (const std::vector<int>& members : joined.sets()) {
    if (is_open[joined.root_of(members.front())] || members.size() < fewest_triangles_of_a_body) {
      rest.insert(rest.end(), members.begin(), members.end());
    } else {
      shells.closed.push_back(members.size() == mesh.corners.size() ? std::exchange(mesh, {})
                                                                    : part_of(mesh, members));
    }
  }
  std::ranges::sort(rest);
  if (!rest.empty()) add_tangled(part_of(mesh, rest), shells);
  return shells;
}

}  // namespace poisson3d
