#include <fmt/format.h>

#include "io/config/readers.hpp"

namespace poisson3d::io {
namespace {

Shape read_box(const Value& value, const Grid& grid) {
  const Keys section = value.section({"min", "max"});
  const Vec3 min = section.require("min").point();
  Vec3 max = section.require("max").point();
  for (int axis = 0; axis < 3; ++axis) {
    if (min[axis] - max[axis] > snap_distance * grid.spacing[axis]) {
      value.fail(fmt::format("the box's min is above its max along {}: {} > {}",
                             axis_names.at(axis), min[axis], max[axis]),
                 "swap them");
    }
    max[axis] = std::max(min[axis], max[axis]);
  }
  return Shape::box(min, max);
}

Shape read_sphere(const Value& value) {
  const Keys section = value.section({"center", "radius"});
  const Vec3 center = section.require("center").point();
  return Shape::sphere(center, section.require("radius").positive());
}

Shape read_cylinder(const Value& value) {
  const Keys section = value.section({"from", "to", "radius", "normal"});
  const Vec3 from = section.require("from").point();
  const Vec3 to = section.require("to").point();
  const double radius = section.require("radius").positive();
  if (from != to) {
    if (section.has("normal"))
      value.fail("only a disc, whose 'from' is its 'to', takes a 'normal'", "remove it");
    return Shape::cylinder(from, to, radius);
  }
  const Value given = section.get("normal", "[0, 0, 1]");
  const Vec3 normal = given.point();
  if (normal == Vec3{})
    given.fail("a normal cannot be 0", "give the direction that the disc faces");
  return Shape::cylinder(from, to, radius, normal);
}

Shape read_combination(const std::string& key, const Value& value, const Grid& grid,
                       Sheets sheets) {
  std::vector<Shape> parts;
  for (const Value& part : key == "outside" ? std::vector{value} : value.list()) {
    parts.push_back(read_shape(part.section(with_shape_keys({})), grid, sheets));
  }
  if (parts.empty())
    value.fail(fmt::format("'{}' needs a list of shapes, and has none", key), "add a shape");
  const std::map<std::string, Shape::Kind> kinds{{"outside", Shape::Kind::outside},
                                                 {"union", Shape::Kind::any_of},
                                                 {"intersection", Shape::Kind::all_of},
                                                 {"difference", Shape::Kind::difference}};
  return Shape::combine(kinds.at(key), std::move(parts));
}

}  // namespace

std::vector<std::string> with_shape_keys(std::vector<std::string> keys) {
  keys.insert(keys.end(),
              {"box", "sphere", "cylinder", "outside", "union", "intersection", "difference"});
  return keys;
}

bool has_shape(const Keys& section) { return !section.one_of(with_shape_keys({}), false).empty(); }

Shape read_shape(const Keys& section, const Grid& grid, Sheets sheets) {
  const std::string key = section.one_of(with_shape_keys({}), true);
  const Value value = section.require(key);
  if (key == "sphere") return read_sphere(value);
  if (key != "box" && key != "cylinder") return read_combination(key, value, grid, sheets);
  Shape shape = key == "box" ? read_box(value, grid) : read_cylinder(value);
  if (sheets == Sheets::refused && shape.is_sheet(Frame::of(grid))) {
    value.fail(fmt::format("this {} has no thickness, and only an electrode may be a sheet", key),
               "give it a thickness");
  }
  return shape;
}

}  // namespace poisson3d::io
