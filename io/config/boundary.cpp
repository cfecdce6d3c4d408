#include <fmt/format.h>

#include <algorithm>

#include "io/config/readers.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

Wall read_robin(const Value& value) {
  const Keys section = value.section({"a", "b", "value"});
  Wall wall{Wall::Kind::robin};
  wall.a = section.require("a").scalar();
  wall.b = section.require("b").scalar();
  wall.value = section.get("value", "0").scalar();
  if (!wall.b.is(0)) return wall;
  if (wall.a.is(0))
    value.fail("a Robin wall with a = 0 and b = 0 says nothing", "give a or b a value");
  Scalar potential{wall.value.constant / wall.a.constant, {}, wall.value.place};
  if (wall.a.varies() || wall.value.varies()) {
    potential.function = [wall](const Vec3& point) {
      return wall.value.at(point) / wall.a.at(point);
    };
  }
  return {Wall::Kind::fixed, potential};
}

Wall read_keyword(const Value& value) {
  if (value.is("insulating")) return {Wall::Kind::robin};
  if (value.is("periodic")) return {Wall::Kind::periodic};
  if (value.is("open")) return {Wall::Kind::open};
  const std::string& word = value.tree().text;
  const bool is_built_in = word == "pi" || std::ranges::count(axis_names, word) > 0;
  if (!is_identifier(word) || is_built_in || value.reading().parameters.contains(word))
    return {Wall::Kind::fixed, value.scalar()};
  value.fail(fmt::format("unknown kind of wall {} for {}", quote(value.tree().text), value.label()),
             suggest(value.tree().text, {"insulating", "periodic", "open"},
                     "write {potential: ...}, {normal_derivative: ...}, {robin: ...} or one of"));
}

Wall read_condition(const Value& value) {
  if (value.is_scalar()) return read_keyword(value);
  const std::vector<std::string> kinds{"potential", "normal_derivative", "robin", "open"};
  const Keys section = value.section(kinds);
  const auto& entries = value.tree().entries;
  const bool bare_open = entries.size() == 1 && lower_case(entries.front().key) == "open";
  const std::string kind = bare_open ? "open" : section.one_of(kinds, true);
  const Value given = section.get(kind, "{}");
  if (kind == "potential") return {Wall::Kind::fixed, given.scalar()};
  if (kind == "normal_derivative") return {Wall::Kind::robin, given.scalar()};
  if (kind == "robin") return read_robin(given);
  Wall wall{Wall::Kind::open};
  if (const auto center = given.section({"center"}).find("center")) wall.center = center->point();
  return wall;
}

Wall read_wall(const Value& value) {
  Wall wall = read_condition(value);
  wall.place = value.place();
  return wall;
}

}  // namespace

void read_boundary(const Value& value, Problem& problem) {
  if (value.is_scalar()) {
    problem.walls.fill(read_wall(value));
    return;
  }
  std::vector<std::string> keys{"all", "x", "y", "z"};
  keys.insert(keys.end(), wall_names.begin(), wall_names.end());
  const Keys section = value.section(keys);
  problem.walls.fill(read_wall(section.get("all", "{potential: 0}")));
  for (int axis = 0; axis < 3; ++axis) {
    Wall& lower = problem.walls.at(lower_side(axis));
    Wall& upper = problem.walls.at(upper_side(axis));
    if (const auto both = section.find(axis_names.at(axis))) lower = upper = read_wall(*both);
    if (const auto own = section.find(wall_names.at(lower_side(axis)))) lower = read_wall(*own);
    if (const auto own = section.find(wall_names.at(upper_side(axis)))) upper = read_wall(*own);
    if ((lower.kind == Wall::Kind::periodic) == (upper.kind == Wall::Kind::periodic)) continue;
    const int periodic = lower.kind == Wall::Kind::periodic ? lower_side(axis) : upper_side(axis);
    const int culprit = section.has(wall_names.at(periodic)) ? periodic : opposite(periodic);
    throw InputError(
        problem.walls.at(culprit).place,
        fmt::format("{} is periodic but {} is not", wall_names.at(periodic),
                    wall_names.at(opposite(periodic))),
        fmt::format(
            "periodic walls come in pairs: write '{}: periodic', or give both walls another kind",
            axis_names.at(axis)));
  }
}

}  // namespace poisson3d::io
