#include "solver/assembly/warnings.hpp"

#include <bit>
#include <set>

namespace poisson3d {
namespace {

using Warnings = std::vector<std::string>;

std::string named(const Problem& problem, int electrode) {
  return "'" + problem.electrodes[electrode].name + "'";
}

bool lies_between_planes(const Grid& grid, const Shape& sheet) {
  for (int axis = 0; axis < 3; ++axis) {
    const double index = grid.index(axis, sheet.bounds().lo[axis]);
    if (index == std::round(index) && index == grid.index(axis, sheet.bounds().hi[axis]))
      return false;
  }
  return true;
}

bool is_round(const Shape& shape) {
  switch (shape.kind()) {
    case Shape::Kind::sphere:
    case Shape::Kind::cylinder:
      return true;
    case Shape::Kind::box:
    case Shape::Kind::outside:
    case Shape::Kind::any_of:
    case Shape::Kind::all_of:
    case Shape::Kind::difference:
      break;
  }
  return false;
}

bool is_thin_wire(const Grid& grid, const Shape& solid) {
  const bool round = is_round(solid);
  int thin_axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double width =
        round ? 2 * solid.radius() : solid.bounds().hi[axis] - solid.bounds().lo[axis];
    const bool along = round && std::fabs(solid.direction()[axis]) == 1;
    if (along || width >= grid.spacing[axis] * (1 - snap_distance)) continue;
    thin_axes += round ? 2 : 1;
  }
  return thin_axes >= 2;
}

void warn_of_thin_shapes(const Problem& problem, Warnings& warnings) {
  const Frame frame = Frame::of(problem.grid);
  for (int e = 0; e < std::ssize(problem.electrodes); ++e) {
    bool sheet = false;
    bool wire = false;
    problem.electrodes[e].shape.for_each_solid([&](const Shape& solid) {
      sheet = sheet || (solid.is_sheet(frame) && lies_between_planes(problem.grid, solid));
      wire = wire || is_thin_wire(problem.grid, solid);
    });
    if (sheet) {
      warnings.push_back("electrode " + named(problem, e) +
                         " is a sheet between node planes, so its edges are "
                         "resolved badly; move it onto a node plane");
    }
    if (wire) {
      warnings.push_back("electrode " + named(problem, e) +
                         " has a wire or a ball thinner than a cell, whose "
                         "charge depends on the grid; use more nodes");
    }
  }
}

void warn_of_walls_touched(const Blueprint& blueprint, Warnings& warnings) {
  const Problem& problem = blueprint.problem;
  std::set<std::array<int, 2>> touching;
  for (const Contact& contact : blueprint.contacts) {
    const Electrode& electrode = problem.electrodes[contact.electrode];
    const unsigned walls = fixed_walls_at(problem, contact.at) & ~axis_bits(axis_of(contact.side));
    if (walls == 0) continue;
    const double wall = fixed_value(problem, contact.at);
    if (!electrode.floats && std::fabs(wall - electrode.value) <= 1e-9 * std::fabs(wall)) continue;
    touching.insert({contact.electrode, std::countr_zero(walls)});
  }
  for (const Span& span : blueprint.coverage.spans()) {
    for (int side = 0; side < side_count; ++side) {
      Int3 at = span.first;
      if (is_upper(side)) at[0] += span.length - 1;
      if (problem.walls[side].kind == Wall::Kind::open && blueprint.lattice.on_wall(at, side)) {
        touching.insert({span.electrode, side});
      }
    }
  }
  for (const auto& [electrode, side] : touching) {
    const std::string subject = "electrode " + named(problem, electrode) + " touches the ";
    warnings.push_back(problem.walls[side].kind == Wall::Kind::open
                           ? subject + "open wall " + wall_names[side] +
                                 ", which assumes that all charge is well inside the grid"
                           : subject + "fixed wall " + wall_names[side] +
                                 " at another potential, so the charges of both grow "
                                 "without limit on finer grids");
  }
}

/// Whether charge with these moments lies far from the centre of some open wall.
bool is_off_center(const Problem& problem, const Moments& moments) {
  for (int side = 0; side < side_count && moments.absolute > 0; ++side) {
    if (problem.walls[side].kind != Wall::Kind::open) continue;
    const int axis = axis_of(side);
    const double center = problem.grid.index(axis, open_center(problem, side)[axis]);
    const double room = (is_upper(side) ? problem.grid.nodes[axis] - 1 : 0) - center;
    const double mean = moments.first[axis] / moments.absolute;
    const double square =
        moments.second[axis] / moments.absolute - 2 * mean * center + center * center;
    const bool mirrored = problem.walls[opposite(side)].is_insulating();
    if ((!mirrored && (mean - center) / room > 0.25) || square > 0.36 * room * room) return true;
  }
  return false;
}

void warn_of_open_walls(const Blueprint& blueprint, Warnings& warnings) {
  const Problem& problem = blueprint.problem;
  if (problem.sides_of(Wall::Kind::open) == 0) return;
  if (problem.sides_of(Wall::Kind::periodic) != 0) {
    warnings.emplace_back(
        "an open wall assumes a potential that falls as 1/r, which it does not beside a "
        "periodic axis; give that wall a potential or a normal_derivative");
  }
  Moments surfaces;
  for (const Contact& c : blueprint.contacts)
    surfaces.add(1, {1.0 * c.at[0], 1.0 * c.at[1], 1.0 * c.at[2]});
  if (is_off_center(problem, surfaces)) {
    warnings.emplace_back(
        "the electrodes lie far from the center of the open walls, whose error a finer grid "
        "does not reduce; enlarge the grid or set 'open: {center: ...}'");
  }
}

/// The conductor that a point lies on, for a message; empty if none.
std::string conductor_at(const Problem& problem, const Frame& frame, const Vec3& point) {
  const int electrode = electrode_containing(problem, frame, point);
  if (electrode != no_electrode) return "inside electrode " + named(problem, electrode);
  for (int side = 0; side < side_count; ++side) {
    const int axis = axis_of(side);
    const int index = is_upper(side) ? problem.grid.nodes[axis] - 1 : 0;
    if (problem.walls[side].kind == Wall::Kind::fixed &&
        problem.grid.index(axis, point[axis]) == index) {
      return std::string("on the fixed wall ") + wall_names[side];
    }
  }
  return {};
}

}  // namespace

Warnings geometry_warnings(const Blueprint& blueprint) {
  Warnings warnings;
  if (!blueprint.first_unknown()) {
    warnings.emplace_back(
        "the grid has no free node: all lie on fixed walls or in electrodes; use more nodes");
  }
  for (const Bridge& bridge : blueprint.bridges) {
    warnings.push_back("the gap between electrodes " + named(blueprint.problem, bridge.ends[0]) +
                       " and " + named(blueprint.problem, bridge.ends[1]) +
                       " has no node in it, so the field there is not "
                       "resolved; use more nodes");
  }
  warn_of_thin_shapes(blueprint.problem, warnings);
  warn_of_walls_touched(blueprint, warnings);
  warn_of_open_walls(blueprint, warnings);
  return warnings;
}

Warnings source_warnings(const Blueprint& blueprint, const Moments& moments) {
  const Problem& problem = blueprint.problem;
  const Frame frame = Frame::of(problem.grid);
  Warnings warnings;
  Index swallowed = 0;
  for (const Charges& list : problem.charges) {
    for (const PointCharge& charge : list.points) {
      const std::string where =
          conductor_at(problem, frame, problem.inside(charge.at).value_or(charge.at));
      if (where.empty() || ++swallowed > 1) continue;
      warnings.push_back("the charge at " + point_text(charge.at) + " lies " + where +
                         ", and becomes part of its charge");
    }
  }
  if (swallowed > 1)
    warnings.back() += "; " + std::to_string(swallowed - 1) + " more lie on conductors too";
  if (is_off_center(problem, moments)) {
    warnings.emplace_back(
        "the charge lies far from the center of the open walls, whose error a finer grid does "
        "not reduce; enlarge the grid or set 'open: {center: ...}'");
  }
  return warnings;
}

}  // namespace poisson3d
