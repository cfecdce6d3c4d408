// The shapes that a few numbers describe.

#include <fmt/format.h>

#include "io/config/shape_readers.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d::io {
namespace {

constexpr std::size_t most_outline_points = 10'000;

/// `form` shows how to write them.
std::array<Value, 2> read_two(const Value& value, const std::string& form) {
  const std::vector<Value> items = value.list();
  if (items.size() != 2)
    value.fail(fmt::format("{} needs two numbers, but has {}", value.label(), items.size()),
               "write " + form + ", with decimal points rather than commas");
  return {items[0], items[1]};
}

/// `form` is that of one point. Where it `has_radii`, those are the first coordinates.
Polygon read_outline(const Value& value, const std::string& form, bool has_radii) {
  if (value.tree().entries.size() > most_outline_points)
    value.fail(fmt::format("{} has more than {} points", value.label(), most_outline_points),
               "use fewer, or a mesh");
  std::vector<Vec3> points;
  Bounds bounds = Bounds::nowhere();
  for (const Value& item : value.list()) {
    const auto [first, second] = read_two(item, "each point as " + form);
    bounds = bounds.hull(Bounds::at(points.emplace_back(Vec3{first.number(), second.number(), 0})));
  }
  for (Vec3& point : points) {
    // A radius that was worked out may miss the axis by rounding.
    if (has_radii && std::fabs(point[0]) <= 1e-12 * bounds.hi[0]) point[0] = 0;
    if (has_radii && point[0] < 0)
      value.fail(fmt::format("{} has the radius {}, which is below 0", value.label(), point[0]),
                 "give only the half of the outline at r >= 0");
  }
  Polygon outline(points);
  if (outline.size() < 3)
    value.fail(value.label() + " encloses no area",
               "give at least three points that lie on no one line, as in [" + form +
                   ", ...]; the last is joined to the first");
  if (const std::optional<Vec3> at = outline.self_contact())
    value.fail(fmt::format("the outline of {} crosses or touches itself at [{:g}, {:g}]",
                           value.label(), (*at)[0], (*at)[1]),
               "list the points in their order round it; for a hole, use 'difference'");
  return outline;
}

}  // namespace

Vec3 read_direction(const Value& value) {
  for (int axis = 0; axis < 3; ++axis) {
    if (value.is(axis_names.at(axis))) return unit_vector(axis);
  }
  const Vec3 direction = value.point();
  if (direction == Vec3{})
    value.fail(value.label() + " cannot be 0", "give a direction, such as [0, 0, 1] or z");
  return direction;
}

ShapePtr read_box(const Value& value, const Grid& grid) {
  const Keys section = value.section({"min", "max"});
  const Vec3 min = section.require("min").point();
  Vec3 max = section.require("max").point();
  for (int axis = 0; axis < 3; ++axis) {
    if (min[axis] - max[axis] > Frame::of(grid).tolerance[axis]) {
      value.fail(fmt::format("the box's min is above its max along {}: {} > {}",
                             axis_names.at(axis), min[axis], max[axis]),
                 "swap them");
    }
    max[axis] = std::max(min[axis], max[axis]);
  }
  return box_of({min, max});
}

ShapePtr read_sphere(const Value& value, const Grid& /*grid*/) {
  const Keys section = value.section({"center", "radius"});
  const auto [x, y, z] = section.require("center").point();
  return make_shape({"sphere", {x, y, z, section.require("radius").positive()}});
}

ShapePtr read_cylinder(const Value& value, const Grid& /*grid*/) {
  const Keys section = value.section({"from", "to", "radius", "normal"});
  const Vec3 from = section.require("from").point();
  const Vec3 to = section.require("to").point();
  const double radius = section.require("radius").positive();
  Vec3 normal{};
  if (from == to) {
    const Value given = section.get("normal", "[0, 0, 1]");
    normal = given.point();
    if (normal == Vec3{})
      given.fail("a normal cannot be 0", "give the direction that the disc faces");
  } else if (section.has("normal")) {
    value.fail("only a disc, whose 'from' is its 'to', takes a 'normal'", "remove it");
  }
  return make_shape(
      {"cylinder",
       {from[0], from[1], from[2], to[0], to[1], to[2], radius, normal[0], normal[1], normal[2]}});
}

ShapePtr read_cone(const Value& value, const Grid& /*grid*/) {
  const Keys section = value.section({"from", "to", "radius"});
  const Vec3 from = section.require("from").point();
  const Vec3 way = way_between(from, section.require("to").point());
  const auto [first, second] = read_two(section.require("radius"), "[at_from, at_to]");
  const std::array radii{first.not_negative(), second.not_negative()};
  if (way == Vec3{})
    value.fail("the cone's 'from' is its 'to'", "give it a length; a disc is a 'cylinder'");
  if (radii == std::array{0.0, 0.0})
    value.fail("both of the cone's radii are 0", "give one of them a value");
  return cone_of(radii, length_of(way), Transform::upright(way, from));
}

ShapePtr read_ellipsoid(const Value& value, const Grid& /*grid*/) {
  const Keys section = value.section({"center", "radii"});
  const Vec3 center = section.require("center").point();
  const auto [x, y, z] = section.require("radii").triple();
  return ellipsoid_of(Transform::scaling({x.positive(), y.positive(), z.positive()})
                          .followed_by(Transform::translation(center)));
}

ShapePtr read_torus(const Value& value, const Grid& /*grid*/) {
  const Keys section = value.section({"center", "radius", "tube", "normal"});
  const Vec3 center = section.require("center").point();
  const double radius = section.require("radius").positive();
  const double tube = section.require("tube").positive();
  const Vec3 normal = read_direction(section.get("normal", "[0, 0, 1]"));
  if (tube > radius)
    value.fail(
        fmt::format("the torus's tube, {}, is above its radius, {}", tube, radius),
        "'radius' is that of the ring through the tube's middle, and 'tube' the tube's own radius");
  return torus_of(
      tube / radius,
      Transform::scaling({radius, radius, radius}).followed_by(Transform::upright(normal, center)));
}

ShapePtr read_prism(const Value& value, const Grid& grid) {
  const Keys section = value.section({"points", "z"});
  const Polygon outline = read_outline(section.require("points"), "[x, y]", false);
  const Value heights = section.require("z");
  const auto [first, second] =
      heights.is_scalar() ? std::array{heights, heights} : read_two(heights, "[low, high]");
  const Interval z{first.number(), second.number()};
  const double tolerance = Frame::of(grid).tolerance[2];
  if (z.lo - z.hi > tolerance)
    heights.fail(fmt::format("the prism's low end is above its high one: {} > {}", z.lo, z.hi),
                 "swap them");
  admit_triangles(value, 4.0 * outline.size());
  const bool is_sheet = z.hi - z.lo <= 1e-12 * std::fabs(z.lo);
  return prism_of(outline, {z.lo, is_sheet ? z.lo : z.hi});
}

ShapePtr read_revolve(const Value& value, const Grid& /*grid*/) {
  return revolved_of(read_outline(value.section({"points"}).require("points"), "[r, z]", true), {});
}

}  // namespace poisson3d::io
