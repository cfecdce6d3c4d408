#include "solver/geometry/mesh_faces.hpp"

#include "solver/core/disjoint_sets.hpp"

namespace poisson3d {
namespace {

/// Of length 1, from a side towards a point, and square to that side.
Vec3 way_from_side(const Triangles& mesh, int side, const Vec3& point) {
  const Vec3 along = normalised(way_between(mesh.point_of(side), mesh.point_of(side, 1)));
  const Vec3 way = way_between(mesh.point_of(side), point);
  return normalised(moved_by(way, along, -dot(way, along)));
}

}  // namespace

MeshFaces::MeshFaces(const Triangles& mesh, const TriangleTree& tree)
    : mesh_(&mesh), tree_(&tree), noise_(mesh.noise()), normals_(mesh.corners.size()) {
  for (int t = 0; t < mesh.size(); ++t) {
    const Triangle triangle = mesh[t];
    area_ += triangle.area();
    if (!triangle.is_sliver(noise_)) normals_[t] = normalised(triangle.area_vector());
  }
  Joints shallow;
  find_folds(shallow);
  find_rim_corners(shallow);
  DisjointSets sets(normals_.size());
  for (const auto [first, second] : shallow) sets.join(second, first);
  patch_of_.assign(normals_.size(), -1);
  for (const std::vector<int>& facets : sets.sets()) {
    if (normals_[facets.front()] != Vec3{}) add_patch(facets);
  }
  for (const auto& [facets, ends] : folds_) {
    for (const int facet : facets)
      patches_[patch_of_[facet]].perimeter +=
          std::sqrt(squared_distance(mesh.vertices[ends[0]], mesh.vertices[ends[1]]));
  }
  find_planes();
  patch_of_branch_ = tree.common_labels(patch_of_);
}

Triangle MeshFaces::corners_of(int facet) const {
  if (!is_rim(facet)) return (*mesh_)[facet];
  const int side = rim_sides_[facet - mesh_->size()];
  return {{mesh_->point_of(side), mesh_->point_of(side, 1), mesh_->point_of(side, 1)}};
}

Face MeshFaces::face_of(int facet) const {
  Face face = patches_[patch_of_[facet]].face;
  if (face.surface < 0) return face;
  face.origin = corners_of(facet).corners[0];
  face.direction = normals_[facet];
  return face;
}

int MeshFaces::triangle_beyond(int side) const {
  const Vec3 middle = mesh_->bounds_of_side(side).centre();
  double least = std::pow(20 * noise_, 2);
  int nearest = -1;
  tree_->for_each_meeting(Bounds::at(middle).grown_by(20 * noise_), [&](int t) {
    if (t == side / 3 || normals_[t] == Vec3{}) return;
    const double distance = squared_distance((*mesh_)[t].nearest_to(middle), middle);
    if (distance <= least) std::tie(least, nearest) = std::pair{distance, t};
  });
  return nearest;
}

void MeshFaces::find_folds(Joints& shallow) {
  shallow.reserve(3 * normals_.size() / 2);
  MeshEdges(*mesh_).for_each([&](std::span<const int> sides) {
    const auto is_sound = [&](int side) { return normals_[side / 3] != Vec3{}; };
    const auto own = std::ranges::find_if(sides, is_sound);
    if (own == sides.end()) return;
    const auto other = std::find_if(own + 1, sides.end(), is_sound);
    meet(*own,
         other != sides.end() ? *other / 3
         : sides.size() > 1   ? triangle_beyond(*own)
                              : -1,
         shallow);
  });
}

// The triangles may face either way, so their angle is taken between the ways in which they leave
// the edge. With no other triangle there, the side is a piece of the rim.
void MeshFaces::meet(int side, int other, Joints& shallow) {
  const Vec3 inward = way_from_side(*mesh_, side, mesh_->point_of(side, 2));
  if (other < 0) {
    other = static_cast<int>(normals_.size());
    normals_.push_back(inward);
    rim_sides_.push_back(side);
  } else if (std::fabs(dot(normals_[side / 3], normals_[other])) > shallow_turn) {
    const Triangle beyond = (*mesh_)[other];
    const Vec3 sum =
        moved_by(moved_by(beyond.corners[0], beyond.corners[1], 1), beyond.corners[2], 1);
    if (dot(inward, way_between(mesh_->point_of(side), scaled(sum, 1.0 / 3))) < 0)
      return shallow.push_back({side / 3, other});
  }
  folds_.push_back({{side / 3, other}, {mesh_->vertex_of(side), mesh_->vertex_of(side, 1)}});
}

void MeshFaces::find_rim_corners(Joints& shallow) {
  struct End {
    int vertex, facet, far_vertex;
  };
  std::vector<End> ends;
  std::vector<BoundsTree::Leaf> leaves;
  for (const int side : rim_sides_) {
    const int facet = mesh_->size() + static_cast<int>(leaves.size());
    leaves.push_back({mesh_->bounds_of_side(side), facet});
    ends.push_back({mesh_->vertex_of(side), facet, mesh_->vertex_of(side, 1)});
    ends.push_back({mesh_->vertex_of(side, 1), facet, mesh_->vertex_of(side)});
  }
  rim_ = BoundsTree(leaves);
  std::ranges::stable_sort(ends, {}, &End::vertex);
  const auto way_of = [&](const End& end) {
    return normalised(way_between(mesh_->vertices[end.vertex], mesh_->vertices[end.far_vertex]));
  };
  for (std::size_t i = 1; i < ends.size(); ++i) {
    const End& before = ends[i - 1];
    if (before.vertex != ends[i].vertex) continue;
    if (dot(way_of(before), way_of(ends[i])) < -shallow_turn) {
      shallow.push_back({before.facet, ends[i].facet});
    } else {
      folds_.push_back({{before.facet, ends[i].facet}, {before.vertex, before.vertex}});
    }
  }
}

void MeshFaces::add_patch(const std::vector<int>& facets) {
  const auto number = static_cast<int>(patches_.size());
  Patch& patch = patches_.emplace_back();
  Face& face = patch.face;
  face.extent = Bounds::nowhere();
  face.origin = corners_of(facets.front()).corners[0];
  for (const int facet : facets) {
    const Triangle triangle = corners_of(facet);
    const double weight = is_rim(facet) ? triangle.bounds().longest_width() : triangle.area();
    patch_of_[facet] = number;
    patch.area += is_rim(facet) ? infinity : weight;
    face.extent = face.extent.hull(triangle.bounds());
    face.direction = moved_by(face.direction, normals_[facet],
                              std::copysign(weight, dot(face.direction, normals_[facet])));
  }
  const double length = length_of(face.direction);
  for (double& part : face.direction) part /= length;
  const bool is_flat = std::ranges::all_of(facets, [&](int facet) {
    return std::ranges::all_of(corners_of(facet).corners, [&](const Vec3& corner) {
      return std::fabs(face.height(corner)) <= noise_;
    });
  });
  if (!is_flat) face.surface = number;
}

void MeshFaces::find_planes() {
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double>& places = planes_.at(axis);
    const auto add_if_level = [&](const Bounds& bounds) {
      if (bounds.width(axis) <= least_angle * bounds.longest_width() &&
          (places.empty() || places.back() != bounds.lo[axis]))
        places.push_back(bounds.lo[axis]);
    };
    for (int facet = 0; facet < std::ssize(normals_); ++facet) {
      if (std::fabs(normals_[facet][axis]) <= least_angle) continue;
      if (are_parallel(normals_[facet], unit_vector(axis))) {
        add_if_level(corners_of(facet).bounds());
      } else {
        is_straight_.at(axis) = false;
      }
    }
    for (const auto& [facets, ends] : folds_) {
      if (ends[0] != ends[1])
        add_if_level(
            Bounds::at(mesh_->vertices[ends[0]]).hull(Bounds::at(mesh_->vertices[ends[1]])));
    }
    std::ranges::sort(places);
    const auto coincide = [&](double a, double b) { return b - a <= 1e-6 * noise_; };
    places.erase(std::unique(places.begin(), places.end(), coincide), places.end());
  }
}

[[gnu::flatten]] bool MeshFaces::add_faces(const Shape& primitive, const Bounds& region,
                                           std::vector<Face>& faces) const {
  struct Met {
    int patch, facet;
    Vec3 foot{};
    double distance = infinity;  ///< Squared, from the region's centre.
  };
  thread_local std::vector<Met> all;
  all.clear();
  const Vec3 centre = region.intersection(primitive.bounds()).centre();
  // Seen from the middle of a round body, all facets are about as near, and any of them will do.
  const double worthwhile = region.holds(primitive.bounds()) ? 0.8 : 1;
  // Of a patch that has been met, only a curved one's nearer facets tell anything new.
  const auto may_tell = [&](const Bounds& bounds, std::size_t branch) {
    if (!bounds.meets(region)) return false;
    const int patch = patch_of_branch_[branch];
    const auto met = std::ranges::find(all, patch, &Met::patch);
    if (met == all.end()) return true;
    return patches_[patch].face.surface >= 0 &&
           squared_distance(bounds.nearest_to(centre), centre) < worthwhile * met->distance;
  };
  const auto note = [&](int facet) {
    const int patch = patch_of_[facet];
    if (patch < 0) return true;
    auto met = std::ranges::find(all, patch, &Met::patch);
    const bool is_flat = patches_[patch].face.surface < 0;
    const Triangle triangle = corners_of(facet);
    if (met == all.end()) {
      if (!triangle.crosses(region)) return true;
      met = all.insert(met, {patch, facet});
    }
    if (!is_flat &&
        squared_distance(triangle.bounds().nearest_to(centre), centre) < met->distance) {
      const Vec3 foot = triangle.nearest_to(centre);
      if (squared_distance(foot, centre) < met->distance)
        *met = {patch, facet, foot, squared_distance(foot, centre)};
    }
    return all.size() <= most_listed_faces;
  };
  tree_->while_branches_pass(may_tell, note);
  rim_.while_meeting(region, note);
  if (all.size() > most_listed_faces) return false;
  bool is_complete = true;
  for (const Met& met : all) {
    const Face face = face_of(met.facet);
    if (face.surface < 0 || is_rim(met.facet)) {
      faces.push_back(face);
      if (face.surface >= 0) faces.back().local_radius = infinity;
    } else {
      is_complete =
          add_local_face(primitive, region, {met.foot, face.direction}, faces) && is_complete;
      faces.back().surface = face.surface;
    }
  }
  return is_complete;
}

void MeshFaces::for_each_edge(const Shape::VisitEdge& visit) const {
  // That of a rectangle with the patch's area and perimeter, or else of a square with its area.
  const auto width = [&](int facet) {
    const Patch& patch = patches_[patch_of_[facet]];
    const double mean_side = patch.perimeter / 4;
    if (patch.area >= mean_side * mean_side) return std::sqrt(patch.area);
    return patch.area / (mean_side + std::sqrt(mean_side * mean_side - patch.area));
  };
  for (const auto& [facets, ends] : folds_) {
    SharpEdge edge{face_of(facets[0]), face_of(facets[1]),
                   Bounds::at(mesh_->vertices[ends[0]]).hull(Bounds::at(mesh_->vertices[ends[1]])),
                   smaller(width(facets[0]), width(facets[1]))};
    // The line in which two planes meet may miss the vertices by their rounding.
    if (!edge.first.square_axis() || !edge.second.square_axis())
      edge.extent = edge.extent.grown_by(noise_);
    visit(edge);
  }
}

}  // namespace poisson3d
