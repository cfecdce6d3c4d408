#include "solver/assembly/walls.hpp"

#include <bit>

#include "solver/assembly/medium.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

/// permittivity * dphi/dn = inflow - ground * phi.
FaceTerm robin_term(const Wall& wall, int side, const Vec3& point, double permittivity) {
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
  return {permittivity * a / b, permittivity * wall.value.at(point) / b};
}

/// exp(-r / lambda) / r has dphi/dn = -(1 / r + 1 / lambda) cos(angle) phi.
FaceTerm open_term(const Problem& problem, int side, const Vec3& center, const Vec3& point,
                   const Medium::OnWall& medium) {
  const double r = std::hypot(point[0] - center[0], point[1] - center[1], point[2] - center[2]);
  const double cosine = std::fabs(point[axis_of(side)] - center[axis_of(side)]) / r;
  return {(medium.permittivity / r + medium.over_lambda) * cosine / problem.metres(), 0};
}

void add_face(const Problem& problem, const Scales& scales, const Coverage& coverage, int side,
              FaceTerms& all) {
  const Lattice lattice = problem.lattice();
  const Lattice halves = problem.halves();
  const Wall& wall = problem.walls[side];
  const bool open = wall.kind == Wall::Kind::open;
  const Vec3 center = open ? open_center(problem, side) : Vec3{};
  const int axis = axis_of(side);
  for_each_image(lattice, lattice.box().face(side), [&](const Box& image) {
    const Medium medium(problem, image);
    parallel_for_each_node(image, [&](Int3 at, Index) {
      const Int3 node = lattice.wrapped(at);
      if (coverage.electrode_at(node) != no_electrode) return;
      const Vec3 point = problem.grid.position(at);
      const Medium::OnWall here = medium.on_wall(at, side);
      const FaceTerm term = open ? open_term(problem, side, center, point, here)
                                 : robin_term(wall, side, point, here.permittivity);
      const double area = scales.face[axis] * (halves.share_across(at, axis) / lattice.share(node));
      FaceTerm& sum = all.terms[all.faces.place(node, side)];
      sum.ground += area * term.ground;
      sum.inflow += area * term.inflow;
    });
  });
}

}  // namespace

FaceTerms assemble_faces(const Problem& problem, const Scales& scales, const Coverage& coverage) {
  FaceTerms all;
  all.faces.count = problem.lattice().count;
  for (int side = 0; side < side_count; ++side) {
    if (!problem.walls[side].has_face_terms()) continue;
    all.faces.sides |= side_bit(side);
    all.faces.first[side] = std::ssize(all.terms);
    all.terms.resize(all.terms.size() + Box::of(all.faces.count).face(side).size());
    add_face(problem, scales, coverage, side, all);
  }
  return all;
}

Vec3 open_center(const Problem& problem, int side) {
  const Bounds grid = Bounds::of(problem.grid);
  const Wall& wall = problem.walls[side];
  if (wall.center) {
    const int axis = axis_of(side);
    const double depth = is_upper(side) ? grid.hi[axis] - (*wall.center)[axis]
                                        : (*wall.center)[axis] - grid.lo[axis];
    if (depth > snap_distance * problem.grid.spacing[axis]) return *wall.center;
    throw InputError(wall.place,
                     "the center " + point_text(*wall.center) +
                         " lies on or beyond the open wall " + wall_names[side],
                     "put it where the charge is, inside the grid");
  }
  Vec3 center{};
  for (int axis = 0; axis < 3; ++axis) {
    const Wall& below = problem.walls[lower_side(axis)];
    const Wall& above = problem.walls[upper_side(axis)];
    center[axis] = (grid.lo[axis] + grid.hi[axis]) / 2;
    if (below.is_insulating() && above.kind == Wall::Kind::open) center[axis] = grid.lo[axis];
    if (above.is_insulating() && below.kind == Wall::Kind::open) center[axis] = grid.hi[axis];
  }
  return center;
}

unsigned fixed_walls_at(const Problem& problem, Int3 at) {
  unsigned walls = 0;
  for (int side = 0; side < side_count; ++side) {
    const int index = is_upper(side) ? problem.grid.nodes[axis_of(side)] - 1 : 0;
    if (at[axis_of(side)] == index && problem.walls[side].kind == Wall::Kind::fixed)
      walls |= side_bit(side);
  }
  return walls;
}

double fixed_value(const Problem& problem, Int3 at) {
  const unsigned walls = fixed_walls_at(problem, at);
  // Offsets from the first are averaged, so that equal values give exactly that value.
  const Vec3 point = problem.grid.position(at);
  const double first = problem.walls[std::countr_zero(walls)].value.at(point);
  double offsets = 0;
  for (int side = std::countr_zero(walls) + 1; side < side_count; ++side) {
    if (has_side(walls, side)) offsets += problem.walls[side].value.at(point) - first;
  }
  return first + offsets / std::popcount(walls);
}

}  // namespace poisson3d
