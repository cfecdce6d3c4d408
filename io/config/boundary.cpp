#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "io/config/readers.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"
#include "solver/model/padding.hpp"

namespace poisson3d::io {
namespace {

/// A wall's kind belongs to the structure, and its value to the sources.
struct Condition {
  Wall wall;
  Scalar value{};
};

/// The walls that a condition is for.
struct Walls {
  const Grid* grid;
  unsigned sides;

  /// A number, an expression or a dataset.
  Scalar read(const Value& value) const {
    if (!value.is_map()) return value.scalar();
    const int axis = axis_of(std::countr_zero(sides));
    if ((sides & ~axis_bits(axis)) != 0)
      value.fail("a dataset lies on one wall, and cannot serve all of them",
                 "give it under a wall's own key, such as z_min");
    return read_wall_dataset(value, *grid, axis);
  }
};

Condition read_potential(const Value& value, const Walls& walls) {
  return {{Wall::Kind::fixed}, walls.read(value)};
}

Condition read_flux(const Value& value, const Walls& walls) {
  const Scalar flux = walls.read(value);
  return {{flux.is(0) ? Wall::Kind::insulating : Wall::Kind::flux}, flux};
}

/// With no value and no a, this is an insulating wall by another name.
Condition robin_condition(const Scalar& a, const Scalar& b, const Scalar& value) {
  return {{a.is(0) && value.is(0) ? Wall::Kind::insulating : Wall::Kind::robin, a, b}, value};
}

Condition read_normal_derivative(const Value& value, const Walls& walls) {
  return robin_condition({0}, {1}, walls.read(value));
}

Condition read_robin(const Value& value, const Walls& walls) {
  const Keys section = value.section({"a", "b", "value"});
  const Scalar a = walls.read(section.require("a"));
  const Scalar b = walls.read(section.require("b"));
  const Scalar given = walls.read(section.get("value", "0"));
  if (!b.is(0)) return robin_condition(a, b, given);
  if (a.is(0)) value.fail("a Robin wall with a = 0 and b = 0 says nothing", "give a or b a value");
  Scalar potential{given.constant / a.constant, {}, given.place};
  if (a.varies() || given.varies())
    potential.function = [a, given](const Vec3& point) { return given.at(point) / a.at(point); };
  return {{Wall::Kind::fixed}, potential};
}

Condition read_open(const Value& value, const Walls& /*walls*/) {
  Wall wall{Wall::Kind::open};
  if (const auto center = value.section({"center"}).find("center")) wall.center = center->point();
  return {wall};
}

/// The walls that are written as `{key: ...}`.
const std::vector<std::pair<std::string, Condition (*)(const Value&, const Walls&)>> wall_keys{
    {"potential", read_potential}, {"normal_derivative", read_normal_derivative},
    {"flux", read_flux},           {"robin", read_robin},
    {"open", read_open},
};

/// The walls that are one word.
const std::vector<std::pair<std::string, Wall::Kind>> wall_words{
    {"insulating", Wall::Kind::insulating},
    {"periodic", Wall::Kind::periodic},
    {"open", Wall::Kind::open},
    {"free_space", Wall::Kind::free_space},
};

std::vector<std::string> names_in_table(const auto& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const auto& row : table) names.push_back(row.first);
  return names;
}

Condition read_word(const Value& value, const Walls& walls) {
  for (const auto& [word, kind] : wall_words) {
    if (value.is(word)) return {{kind}};
  }
  const std::string& word = value.tree().text;
  const bool is_built_in = word == "pi" || std::ranges::count(axis_names, word) > 0;
  if (!is_identifier(word) || is_built_in || value.reading().parameters.contains(word))
    return read_potential(value, walls);
  const std::string forms =
      fmt::format("write {{{}: ...}} or one of", fmt::join(names_in_table(wall_keys), ": ...}, {"));
  value.fail(fmt::format("unknown kind of wall {} for {}", quote(word), value.label()),
             suggest(word, names_in_table(wall_words), forms));
}

Condition read_map(const Value& value, const Walls& walls) {
  const std::vector<std::string> keys = names_in_table(wall_keys);
  const auto& entries = value.tree().entries;
  const auto names_an_array = [](const Tree::Entry& entry) {
    return keyword_of(entry.key) == "file" || keyword_of(entry.key) == "array";
  };
  if (std::ranges::any_of(entries, names_an_array)) return read_potential(value, walls);
  const Keys section = value.section(keys);
  const bool is_bare_open = entries.size() == 1 && keyword_of(entries.front().key) == "open";
  const std::string key = is_bare_open ? "open" : section.one_of(keys, true);
  return wall_keys[std::ranges::find(keys, key) - keys.begin()].second(section.get(key, "{}"),
                                                                       walls);
}

void read_walls(const Value& value, unsigned sides, Problem& problem) {
  const Walls walls{&problem.structure.grid, sides};
  Condition condition = value.is_scalar() ? read_word(value, walls) : read_map(value, walls);
  condition.wall.place = value.place();
  for (int side = 0; side < side_count; ++side) {
    if (!has_side(sides, side)) continue;
    problem.structure.walls.at(side) = condition.wall;
    problem.sources.walls.at(side) = condition.value;
  }
}

/// A flat axis has no walls, and an axial grid has none on the z axis.
bool is_absent(const Grid& grid, int side) {
  return grid[axis_of(side)].is_flat() ||
         (grid.is_axial() && side == lower_side(0) && grid[0].start() == 0);
}

void warn_if_absent(const Value& value, const Structure& structure, int first_side, int last_side) {
  const Wall::Kind kind = structure.walls.at(first_side).kind;
  if (!is_absent(structure.grid, first_side) || !is_absent(structure.grid, last_side)) return;
  if (kind == Wall::Kind::insulating || kind == Wall::Kind::periodic ||
      kind == Wall::Kind::free_space)
    return;
  value.reading().warnings.push_back(value.label() + " has no effect, since " +
                                     (structure.grid[axis_of(first_side)].is_flat()
                                          ? "a flat axis has no walls"
                                          : "an axial grid has no wall on the z axis") +
                                     "; remove it");
}

/// Takes out the walls that the grid does not have, and refuses those that it cannot have.
void fit_to_grid(Problem& problem) {
  Structure& structure = problem.structure;
  const Wall& inner = structure.walls.at(lower_side(0));
  if (structure.grid.is_axial() && inner.kind == Wall::Kind::periodic)
    throw InputError(inner.place, "x is the radius of an axial grid, and cannot be periodic",
                     "give x_max another kind of wall");
  for (int side = 0; side < side_count; ++side) {
    if (!is_absent(structure.grid, side)) continue;
    structure.walls.at(side) = {Wall::Kind::insulating};
    problem.sources.walls.at(side) = {};
  }
  if (structure.grid.is_axial() && inner.kind == Wall::Kind::free_space)
    throw InputError(inner.place, "free space cannot lie behind x_min, which faces the z axis",
                     "start the grid at x = 0, or give x_min another kind of wall");

  for (int side = 0; side < side_count; ++side) {
    const Wall& wall = structure.walls.at(side);
    const bool can_go_on = wall.kind == Wall::Kind::free_space ||
                           (!wall.has_face_terms() && !problem.sources.walls.at(side).varies());
    if (can_go_on || !has_side(endless_sides(structure), side)) continue;
    throw InputError(
        wall.place,
        fmt::format(
            "{} lies beside a free_space wall, and a wall of its kind cannot go on for ever",
            wall_names.at(side)),
        "make it free_space, insulating, periodic, or a potential that is one number");
  }
}

void read_each_wall(const Value& value, Problem& problem) {
  std::vector<std::string> keys{"all", "x", "y", "z"};
  keys.insert(keys.end(), wall_names.begin(), wall_names.end());
  const Keys section = value.section(keys);
  read_walls(section.get("all", "{potential: 0}"), ~0U, problem);
  for (int axis = 0; axis < 3; ++axis) {
    if (const auto both = section.find(axis_names.at(axis))) {
      read_walls(*both, axis_bits(axis), problem);
      warn_if_absent(*both, problem.structure, lower_side(axis), upper_side(axis));
    }
    for (const int side : {lower_side(axis), upper_side(axis)}) {
      if (const auto own = section.find(wall_names.at(side))) {
        read_walls(*own, side_bit(side), problem);
        warn_if_absent(*own, problem.structure, side, side);
      }
    }
    if (problem.structure.grid[axis].is_flat()) continue;
    const Wall& lower = problem.structure.walls.at(lower_side(axis));
    const Wall& upper = problem.structure.walls.at(upper_side(axis));
    if ((lower.kind == Wall::Kind::periodic) == (upper.kind == Wall::Kind::periodic)) continue;
    const int periodic = lower.kind == Wall::Kind::periodic ? lower_side(axis) : upper_side(axis);
    const int culprit = section.has(wall_names.at(periodic)) ? periodic : opposite(periodic);
    throw InputError(
        problem.structure.walls.at(culprit).place,
        fmt::format("{} is periodic but {} is not", wall_names.at(periodic),
                    wall_names.at(opposite(periodic))),
        fmt::format(
            "periodic walls come in pairs: write '{}: periodic', or give both walls another kind",
            axis_names.at(axis)));
  }
}

}  // namespace

void read_boundary(const Value& value, Problem& problem) {
  value.is_scalar() ? read_walls(value, ~0U, problem) : read_each_wall(value, problem);
  fit_to_grid(problem);
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.structure.is_periodic(axis))
      value.reading().periods[axis] = problem.structure.grid[axis].length();
  }
}

}  // namespace poisson3d::io
