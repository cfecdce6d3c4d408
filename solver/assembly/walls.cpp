// Each wall here obeys  permittivity dphi/dn = inflow - ground phi,  with n pointing outward.

#include "solver/assembly/walls.hpp"

#include "solver/core/errors.hpp"
#include "solver/sampling/layers.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {
namespace {

double robin_ground(const Wall& wall, int side, const Vec3& point, double permittivity) {
  const double a = wall.a.at(point);
  const double b = wall.b.at(point);
  const auto where = [&] {
    return std::string(" on ") + wall_names[side] + " at " + point_text(point);
  };
  if (b == 0) {
    throw InputError(wall.place, "the Robin coefficient b is 0" + where(),
                     "b may be 0 on a whole wall only; for a fixed patch use a sheet electrode");
  }
  if (a / b < 0) {
    throw InputError(wall.place,
                     "the Robin coefficients have opposite signs" + where() +
                         ", which makes the problem indefinite",
                     "n points out of the grid on every wall, so a and b of a wall that loses to "
                     "its surroundings have the same sign");
  }
  return permittivity * a / b;
}

/// exp(-r / lambda) / r has dphi/dn = -(1 / r + 1 / lambda) cos(angle) phi. This is the first of
/// the conditions of Bayliss, Gunzburger and Turkel, SIAM J. Appl. Math. 42 (1982) 430.
double open_ground(const Scene& scene, int side, const Vec3& point, const Medium::OnWall& medium) {
  const Vec3 way = way_between(open_center(scene.stated, side), point);
  const double r = length_of(way);
  const double cosine = std::fabs(way[axis_of(side)]) / r;
  if (!medium.along_axes)
    return (medium.permittivity / r + medium.over_lambda) * cosine / scene.metres();
  // An anisotropic medium is an isotropic one, with each axis shrunk by the root of its
  // permittivity.
  const Vec3& each = *medium.along_axes;
  const double shrunk =
      std::sqrt(way[0] * way[0] / each[0] + way[1] * way[1] / each[1] + way[2] * way[2] / each[2]);
  const double decay = medium.over_lambda / std::sqrt((each[0] + each[1] + each[2]) / 3);
  return (1 / shrunk + decay) * cosine * r / shrunk / scene.metres();
}

/// At the far end of the padding. One more step out, a potential that falls as 1/r is lower by r /
/// r'.
double far_ground(const Scene& scene, int side, const Vec3& point, double permittivity) {
  const int axis = axis_of(side);
  const double step = scene.grid[axis].step(is_upper(side) ? scene.grid[axis].cells() : -1);
  Vec3 way = way_between(open_center(scene.stated, side), point);
  const double r = length_of(way);
  way[axis] += is_upper(side) ? step : -step;
  return permittivity * (1 - r / length_of(way)) / (step * scene.metres());
}

/// The ground of any kind of wall at one of its points. The permittivity is relative, and n is in
/// metres: a length of the config times `scene.metres()`.
double wall_ground(const Scene& scene, int side, const Vec3& point, const Medium::OnWall& medium) {
  const Wall& wall = scene.walls[side];
  switch (wall.kind) {
    case Wall::Kind::robin:
      return robin_ground(wall, side, point, medium.permittivity);
    case Wall::Kind::open:
      return open_ground(scene, side, point, medium);
    case Wall::Kind::free_space:
      return far_ground(scene, side, point, medium.permittivity);
    case Wall::Kind::flux:
    case Wall::Kind::fixed:
    case Wall::Kind::periodic:
    case Wall::Kind::insulating:
      break;
  }
  return 0;
}

/// What a wall's value is multiplied by, in the medium at one of its points.
double weight_of_value(const Wall& wall, const Medium::OnWall& medium) {
  return wall.kind == Wall::Kind::flux ? medium.conducting_part : medium.permittivity;
}

/// The inflow likewise, where the wall has the given value.
double wall_inflow(const Scene& scene, int side, const Vec3& point, double weight, double value) {
  const Wall& wall = scene.walls[side];
  switch (wall.kind) {
    case Wall::Kind::robin:
      return weight * value / wall.b.at(point);
    case Wall::Kind::flux:
      return weight * value / scene.vacuum_permittivity();
    case Wall::Kind::open:
    case Wall::Kind::free_space:
    case Wall::Kind::fixed:
    case Wall::Kind::periodic:
    case Wall::Kind::insulating:
      break;
  }
  return 0;
}

/// A centre lies in the plane of a flat grid, and on the z axis of an axial one.
Vec3 on_plane(const Grid& grid, Vec3 center) {
  center = grid.flattened(center);
  if (grid.is_axial()) center[0] = 0;
  return center;
}

/// How much of a node's piece of a wall no electrode covers.
double bare_part(const Scene& scene, Int3 at, int side) {
  constexpr int parts_at_a_curve = 4;
  const int axis = axis_of(side);
  Bounds region = region_around(scene.grid, Box::at(at), 0.5, 0.5);
  const double place = scene.frame.bounds.place_of(side);
  region.lo[axis] = place - sheet_reach * scene.frame.tolerance[axis];
  region.hi[axis] = place + sheet_reach * scene.frame.tolerance[axis];
  const Layers layers = Layers::within(scene.electrode_shapes, region);
  if (layers.base != no_layer || layers.cut.empty()) return layers.base == no_layer ? 1 : 0;
  double bare = 0;
  thread_local Bundle bundle;
  const auto add_line = [&](Vec3 point, double weight, std::span<const Segment>) {
    point[axis] = place;
    if (layers.at(scene.frame, point) == no_layer) bare += weight;
  };
  bundle.for_each_line(scene.frame, layers, region, axis, add_line,
                       planes_that_part(scene.stated.grid, region, parts_at_a_curve));
  return bare;
}

/// Of a node's piece of a wall, in the system's scales.
double area_of(const Scene& scene, const Scales& scales, int side, Int3 at) {
  const int axis = axis_of(side);
  const double girth = scene.grid[axis].girth(is_upper(side) ? scene.grid[axis].cells() : -1);
  return girth * scales.face[axis] * scene.grid.area(at, axis);
}

double inflow_at(const Scene& scene, int side, Int3 at, double weight, const Scalar& value) {
  if (weight == 0) return 0;
  const Vec3 point = scene.stated.grid.flattened(scene.grid.position(at));
  return wall_inflow(scene, side, point, weight, value.at(scene.grid, at, point));
}

/// Adds `term(node)` for each of some nodes of a wall to a list, times the node's area.
template <class Term>
void add_wall_terms(const Scene& scene, const Scales& scales, const Faces& layout, int side,
                    const Box& nodes, std::vector<double>& list, Term&& term) {
  parallel_for_each_node(nodes, [&](Int3 at, Index) {
    const Int3 node = scene.lattice.wrapped(at);
    list[layout.place(node, side)] +=
        area_of(scene, scales, side, at) / scene.lattice.share(node) * term(at);
  });
}

/// Calls `visit(side, nodes)` for the nodes of the walls that have terms, a chunk at a time.
template <class Visit>
void for_each_wall_chunk(const Lattice& lattice, const Faces& layout, Visit&& visit) {
  for (int side = 0; side < side_count; ++side) {
    if (!has_side(layout.sides, side)) continue;
    for (const Box& chunk : chunks_of(lattice.box().face(side))) visit(side, chunk);
  }
}

}  // namespace

WallTerms::WallTerms(const Scene& scene, const Scales& scales, const Coverage& coverage) {
  layout_.count = scene.lattice.count;
  Index count = 0;
  for (int side = 0; side < side_count; ++side) {
    if (!scene.walls[side].has_face_terms()) continue;
    layout_.sides |= side_bit(side);
    layout_.first[side] = count;
    count += scene.lattice.box().face(side).size();
    if (!scene.walls[side].is_open())
      weights_[side].resize(static_cast<std::size_t>(scene.grid.box().face(side).size()));
  }
  grounds_.resize(static_cast<std::size_t>(count));
  const Stage stage("walls");
  for_each_wall_chunk(scene.lattice, layout_, [&](int side, const Box& chunk) {
    const Box face = scene.grid.box().face(side);
    for_each_image(scene.lattice, chunk, [&](const Box& image) {
      const Medium medium(scene, image);
      add_wall_terms(scene, scales, layout_, side, image, grounds_, [&](Int3 at) {
        const bool is_covered = coverage.covers(scene.lattice.wrapped(at));
        // A wall that has a ground goes by the nodes, as that ground does.
        const double part = scene.walls[side].has_given_flux() ? bare_part(scene, at, side)
                            : is_covered                       ? 0
                                                               : 1;
        if (part == 0) return 0.0;
        const Medium::OnWall here = medium.on_wall(at, side);
        if (!weights_[side].empty())
          weights_[side][face.linear_index(at)] = part * weight_of_value(scene.walls[side], here);
        return wall_ground(scene, side, scene.stated.grid.flattened(scene.grid.position(at)), here);
      });
      if (!weights_[side].empty() && !scene.electrodes.empty())
        set_aside_covered(scene, coverage, side, image);
    });
  });
}

void WallTerms::set_aside_covered(const Scene& scene, const Coverage& coverage, int side,
                                  const Box& nodes) {
  const Box face = scene.grid.box().face(side);
  for_each_node(nodes, [&](Int3 at) {
    double& weight = weights_[side][face.linear_index(at)];
    const int electrode = coverage.electrode_at(scene.lattice.wrapped(at));
    if (weight != 0 && electrode != no_electrode)
      rims_.push_back({side, at, electrode, std::exchange(weight, 0)});
  });
}

std::vector<double> WallTerms::electrode_inflows(
    const Scene& scene, const Scales& scales, const std::array<Scalar, side_count>& values) const {
  std::vector<double> sums(scene.electrodes.size());
  for (const auto& [side, at, electrode, weight] : rims_)
    sums[electrode] +=
        area_of(scene, scales, side, at) * inflow_at(scene, side, at, weight, values[side]);
  return sums;
}

Memory WallTerms::memory(const Footprint& size) {
  double nodes = 0;
  double with_values = 0;
  for (int side = 0; side < side_count; ++side) {
    const Wall& wall = size.structure->walls[side];
    if (wall.has_face_terms()) nodes += size.wall(side);
    if (wall.has_face_terms() && !wall.is_open()) with_values += size.wall(side);
  }
  // Both sides hold the grounds and the inflows. A network also takes them in as batches of terms.
  const double lists = sizeof(double) * nodes * (with_values > 0 ? 2 : 1);
  const double batch = sizeof(PointTerm) * std::min(nodes, size.chunk);
  return {lists, lists + sizeof(double) * with_values + batch};
}

std::vector<double> WallTerms::inflows(const Scene& scene, const Scales& scales,
                                       const std::array<Scalar, side_count>& values) const {
  std::vector<double> list;
  for_each_wall_chunk(scene.lattice, layout_, [&](int side, const Box& chunk) {
    if (values[side].is(0)) return;
    list.resize(grounds_.size());
    const Box face = scene.grid.box().face(side);
    for_each_image(scene.lattice, chunk, [&](const Box& image) {
      add_wall_terms(scene, scales, layout_, side, image, list, [&](Int3 at) {
        return inflow_at(scene, side, at, weights_[side].at(face.linear_index(at)), values[side]);
      });
    });
  });
  return list;
}

void WallTerms::for_each_batch(
    const Lattice& lattice, const std::vector<double>& list,
    const std::function<void(const std::vector<PointTerm>&)>& visit) const {
  std::vector<PointTerm> terms;
  for_each_wall_chunk(lattice, layout_, [&](int side, const Box& chunk) {
    terms.clear();
    terms.reserve(static_cast<std::size_t>(chunk.size()));
    for_each_node(chunk, [&](Int3 at) {
      const double term = list[layout_.place(at, side)];
      if (term != 0) terms.push_back({at, lattice.share(at) * term});
    });
    visit(terms);
  });
}

Vec3 open_center(const Structure& structure, int side) {
  const Bounds grid = Bounds::of(structure.grid);
  const Wall& wall = structure.walls[side];
  if (wall.center) {
    const int axis = axis_of(side);
    const double depth = is_upper(side) ? grid.hi[axis] - (*wall.center)[axis]
                                        : (*wall.center)[axis] - grid.lo[axis];
    if (depth > structure.grid[axis].tolerance()) return on_plane(structure.grid, *wall.center);
    throw InputError(wall.place,
                     "the center " + point_text(*wall.center) +
                         " lies on or beyond the open wall " + wall_names[side],
                     "put it where the charge is, inside the grid");
  }
  Vec3 center{};
  for (int axis = 0; axis < 3; ++axis) {
    const Wall& below = structure.walls[lower_side(axis)];
    const Wall& above = structure.walls[upper_side(axis)];
    center[axis] = (grid.lo[axis] + grid.hi[axis]) / 2;
    if (below.kind == Wall::Kind::insulating && above.is_open()) center[axis] = grid.lo[axis];
    if (above.kind == Wall::Kind::insulating && below.is_open()) center[axis] = grid.hi[axis];
  }
  return on_plane(structure.grid, center);
}

}  // namespace poisson3d
