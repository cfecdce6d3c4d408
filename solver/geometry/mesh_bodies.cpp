#include "solver/geometry/mesh_bodies.hpp"

#include <map>

#include "solver/core/disjoint_sets.hpp"
#include "solver/geometry/mesh_shells.hpp"
#include "solver/geometry/shapes.hpp"
#include "solver/geometry/triangle_tree.hpp"

namespace poisson3d {
namespace {

/// A surface looks closed if its openings have under this part of its area. A box with no lid has a
/// fifth, and a bowl a half.
constexpr double area_of_holes = 0.4;

double area_of(const Triangles& mesh) {
  double area = 0;
  for (int t = 0; t < mesh.size(); ++t) area += mesh[t].area();
  return area;
}

/// Moves the vertices into one plane if they all but lie in it, and returns whether they do.
bool flatten(Triangles& mesh) {
  Face plane;
  plane.origin = mesh.vertices.front();
  for (int t = 0; t < mesh.size(); ++t) {
    const Vec3 area = mesh[t].area_vector();
    plane.direction =
        moved_by(plane.direction, area, std::copysign(1.0, dot(plane.direction, area)));
  }
  const double length = length_of(plane.direction);
  for (double& part : plane.direction) part /= length;
  const double noise = mesh.noise();
  if (!std::ranges::all_of(mesh.vertices, [&](const Vec3& vertex) {
        return std::fabs(plane.height(vertex)) <= noise / 4;
      }))
    return false;
  for (Vec3& vertex : mesh.vertices)
    vertex = moved_by(vertex, plane.direction, -plane.height(vertex));
  return true;
}

/// 1 if the triangles of a closed surface all face outward, -1 if inward, and else 0.
int facing_of(const Triangles& shell) {
  bool agree = true;
  MeshEdges(shell).for_each([&](std::span<const int> sides) {
    agree = agree && sides.size() == 2 && shell.vertex_of(sides[0]) != shell.vertex_of(sides[1]);
  });
  double volume = 0;
  for (int t = 0; t < shell.size(); ++t)
    volume += dot(shell[t].area_vector(), way_between(shell.vertices.front(), shell[t].corners[0]));
  return !agree ? 0 : volume > 0 ? 1 : -1;
}

/// A flat, closed surface is a sheet with both of its sides.
void drop_the_back(Triangles& flat) {
  if (facing_of(flat) == 0) return;  // The way that its triangles face says nothing.
  Vec3 front{};
  for (int t = 0; t < flat.size(); ++t) {
    if (length_of(flat[t].area_vector()) > length_of(front)) front = flat[t].area_vector();
  }
  Triangles kept = flat;
  kept.corners.clear();
  for (int t = 0; t < flat.size(); ++t) {
    if (dot(flat[t].area_vector(), front) >= 0) kept.corners.push_back(flat.corners[t]);
  }
  flat = std::move(kept);
}

void note_openings(const Triangles& sheet, MeshBodies& bodies) {
  const std::vector<int> sides = MeshEdges(sheet).open_sides();
  DisjointSets joined(sheet.vertices.size());
  for (const int side : sides) joined.join(sheet.vertex_of(side), sheet.vertex_of(side, 1));
  std::map<int, Bounds> loops;
  for (const int side : sides) {
    Bounds& loop =
        loops.try_emplace(joined.root_of(sheet.vertex_of(side)), Bounds::nowhere()).first->second;
    loop = loop.hull(sheet.bounds_of_side(side));
  }
  double open_area = 0;
  for (const int side : sides) {
    const Vec3 middle = loops[joined.root_of(sheet.vertex_of(side))].centre();
    open_area += Triangle{{sheet.point_of(side), sheet.point_of(side, 1), middle}}.area();
  }
  const bool looks_closed = open_area < area_of_holes * area_of(sheet);
  for (const auto& [root, loop] : loops) {
    bodies.openings.push_back(loop.centre());
    if (looks_closed) bodies.holes.push_back(loop.centre());
  }
}

/// Which closed surfaces lie within which.
class Nesting {
 public:
  explicit Nesting(const std::vector<Triangles>& shells) : shells_(&shells), trees_(shells.size()) {
    for (const Triangles& shell : shells)
      leaves_.push_back({shell.bounds(), static_cast<int>(leaves_.size())});
    all_ = BoundsTree(leaves_);
  }

  /// The smallest of those that hold a shell, or -1.
  int parent_of(int inner) {
    std::vector<int> around;
    const Bounds& own = leaves_[inner].bounds;
    all_.while_passing([&](const Bounds& bounds) { return bounds.holds(own); },
                       [&](int outer) {
                         if (leaves_[outer].bounds != own) around.push_back(outer);
                         return true;
                       });
    std::ranges::sort(around, {}, [&](int outer) {
      return std::pair{squared_distance(leaves_[outer].bounds.lo, leaves_[outer].bounds.hi), outer};
    });
    const auto found =
        std::ranges::find_if(around, [&](int outer) { return holds(outer, (*shells_)[inner]); });
    return found == around.end() ? -1 : *found;
  }

  /// Whether a test holds for any shell whose bounds meet those of this one.
  template <class Test>
  bool any_beside(int shell, Test&& test) const {
    bool found = false;
    all_.while_meeting(leaves_[shell].bounds, [&](int other) {
      found = test(other);
      return !found;
    });
    return found;
  }

 private:
  bool holds(int outer, const Triangles& inner) {
    std::unique_ptr<TriangleTree>& tree = trees_[outer];
    if (!tree) tree = std::make_unique<TriangleTree>((*shells_)[outer]);
    if (!tree->encloses(inner.vertices.front())) return false;
    for (int t = 0; t < inner.size(); ++t) {
      if (tree->touches(inner[t])) return false;
    }
    return true;
  }

  const std::vector<Triangles>* shells_;
  std::vector<BoundsTree::Leaf> leaves_;
  BoundsTree all_;
  std::vector<std::unique_ptr<TriangleTree>> trees_;
};

/// Gives `facing_of` each shell, which it works out once, and only on demand.
class Facings {
 public:
  explicit Facings(const std::vector<Triangles>& shells)
      : shells_(&shells), known_(shells.size()) {}

  int operator()(int shell) {
    std::optional<int>& known = known_[shell];
    if (!known) known = facing_of((*shells_)[shell]);
    return *known;
  }

 private:
  const std::vector<Triangles>* shells_;
  std::vector<std::optional<int>> known_;
};

/// For each body, its cavities. The shells from `first_two_sided` on face both ways.
std::map<int, std::vector<int>> find_cavities(const std::vector<Triangles>& shells,
                                              int first_two_sided, Facings& facing) {
  Nesting nesting(shells);
  std::vector<int> parents(shells.size());
  for (int i = 0; i < std::ssize(shells); ++i) parents[i] = nesting.parent_of(i);
  // It faces as its parent does, and reaches into a cavity of that which faces the other way.
  const auto stands_in_a_cavity = [&](int i) {
    return facing(i) * facing(parents[i]) > 0 && nesting.any_beside(i, [&](int other) {
      return parents[other] == parents[i] && facing(other) == -facing(i);
    });
  };
  const auto is_filled_cavity = [&](int i) {
    return i >= first_two_sided && parents[i] < first_two_sided;
  };
  std::map<int, std::vector<int>> cavities;
  std::vector<int> chain;
  for (int i = 0; i < std::ssize(shells); ++i) {
    chain.clear();
    for (int outer = i; outer >= 0; outer = parents[outer]) chain.push_back(outer);
    int body = -1;  // The one whose matter lies around the next shell inwards.
    for (; !chain.empty(); chain.pop_back()) {
      const int next = chain.back();
      if (body >= 0 && is_filled_cavity(next)) continue;
      const bool is_cavity = body >= 0 && !stands_in_a_cavity(next);
      if (next == i && is_cavity) cavities[body].push_back(i);
      if (next == i && !is_cavity) cavities.try_emplace(i);
      body = is_cavity ? -1 : next;
    }
  }
  return cavities;
}

void add_solids(const std::vector<Triangles>& shells, int first_two_sided,
                std::vector<ShapePtr>& parts, MeshBodies& bodies) {
  Facings facing(shells);
  const std::map<int, std::vector<int>> cavities = find_cavities(shells, first_two_sided, facing);
  for (const auto& [body, holes] : cavities) {
    Recipe hollow{"difference", {}, {mesh_of(shells[body], true)}};
    for (const int hole : holes) {
      hollow.parts.push_back(mesh_of(shells[hole], true));
      if (facing(body) * facing(hole) > 0) bodies.doubtful_cavity = shells[hole].bounds().centre();
    }
    parts.push_back(holes.empty() ? hollow.parts.front() : make_difference(std::move(hollow)));
  }
}

}  // namespace

MeshBodies::MeshBodies(Triangles mesh) {
  close_cracks(mesh);
  Shells shells = shells_of(std::move(mesh));
  const auto has_no_area = [](const Triangles& shell) {
    return area_of(shell) <= shell.noise() * shell.bounds().longest_width();
  };
  std::erase_if(shells.closed, has_no_area);
  std::erase_if(shells.open, has_no_area);
  std::erase_if(shells.two_sided, has_no_area);
  std::vector<Triangles> solids;
  for (Triangles& shell : shells.closed) {
    const bool is_flat = flatten(shell);
    if (is_flat) drop_the_back(shell);
    (is_flat ? shells.open : solids).push_back(std::move(shell));
  }
  const auto first_two_sided = static_cast<int>(solids.size());
  std::ranges::move(shells.two_sided, std::back_inserter(solids));
  std::vector<ShapePtr> parts;
  add_solids(solids, first_two_sided, parts, *this);
  for (Triangles& sheet : shells.open) {
    flatten(sheet);
    note_openings(sheet, *this);
    parts.push_back(mesh_of(sheet, false));
  }
  if (!parts.empty()) shape = union_of(std::move(parts));
}

}  // namespace poisson3d
