// The keys beside a shape, which move and copy it.

#include <fmt/format.h>

#include "io/config/shape_readers.hpp"
#include "solver/geometry/periodic_images.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d::io {
namespace {

Transform read_scale(const Value& value) {
  const Vec3 factors = value.point();
  if (std::ranges::count(factors, 0.0) > 0)
    value.fail("a scale cannot be 0",
               "give a factor, or one for each axis; a negative one mirrors");
  return Transform::scaling(factors);
}

Transform read_rotation(const Value& value) {
  const Keys section = value.section({"axis", "degrees", "about"});
  const Vec3 axis = read_direction(section.require("axis"));
  const double degrees = section.require("degrees").number();
  return Transform::rotation(axis, degrees, section.get("about", "0").point());
}

ShapePtr moved(const Value& value, const Shape& shape, const Transform& transform) {
  ShapePtr image = transform.has_inverse() ? shape.transformed(transform) : nullptr;
  if (!image) refuse_size(value);
  return image;
}

void admit_copies(const Value& value, double count, const Shape& shape) {
  double primitives = 0;
  double triangles = 0;
  shape.for_each_primitive(Bounds::everywhere(), Shape::Holes::visited, [&](const Shape& part) {
    ++primitives;
    triangles += static_cast<double>(count_triangles(part));
  });
  double& copies = value.reading().copies;
  copies += count * larger(primitives, 1.0);
  if (!(copies <= most_copies))
    value.fail(fmt::format("'repeat' and 'wrap' would make {:.0f} copies of shapes, and the limit "
                           "for a config is {}",
                           copies, most_copies),
               "make fewer, or solve one period between periodic walls");
  admit_triangles(value, count * triangles);
}

/// The copies of an endless shape would fill each other's holes.
void require_bounded(const Value& value, const Shape& shape) {
  if (shape.bounds().longest_width() < infinity) return;
  value.fail(value.label() + " stands beside a shape that has no end",
             "move it inside 'outside', beside the shape that is taken away");
}

std::vector<ShapeCopy> repeated(const Value& value, const ShapePtr& shape) {
  const Keys section = value.section({"count", "step", "separate"});
  const std::array<Value, 3> counts = section.require("count").triple();
  Int3 count{};
  for (int axis = 0; axis < 3; ++axis)
    count[axis] = static_cast<int>(counts.at(axis).whole(1, most_copies));
  const Value given_step = section.require("step");
  const Vec3 step = given_step.point();
  const bool are_separate = section.get("separate", "false").boolean();
  for (int axis = 0; axis < 3; ++axis) {
    if (count[axis] > 1 && step[axis] == 0)
      given_step.fail(fmt::format("the step along {} is 0, so the copies lie on each other",
                                  axis_names.at(axis)),
                      "give that axis a step, or a count of 1");
  }
  require_bounded(value, *shape);
  admit_copies(value, 1.0 * count[0] * count[1] * count[2] - 1, *shape);
  std::vector<ShapeCopy> copies;
  std::vector<ShapePtr> members;
  for_each_node(Box::of({count[2], count[1], count[0]}), [&](Int3 reversed) {
    const auto [k, j, i] = reversed;
    const Transform way = Transform::translation({i * step[0], j * step[1], k * step[2]});
    members.push_back(members.empty() ? shape : moved(value, *shape, way));
    if (are_separate) copies.push_back({members.back(), fmt::format("{}_{}_{}", i, j, k)});
  });
  return are_separate ? copies : std::vector<ShapeCopy>{{union_of(std::move(members))}};
}

void wrap(const Value& value, const Grid& grid, std::vector<ShapeCopy>& copies) {
  const Vec3& periods = value.reading().periods;
  if (periods == Vec3{})
    return value.reading().warnings.push_back(value.label() +
                                              " has no effect, since no axis is periodic");
  const auto admit = [&](double count, const Shape& part) { admit_copies(value, count, part); };
  for (ShapeCopy& copy : copies) {
    require_bounded(value, *copy.shape);
    copy.shape = with_periodic_images(copy.shape, Frame::of(grid), periods, admit);
  }
}

}  // namespace

std::vector<std::string> placing_keys() {
  return {"scale", "rotate", "translate", "repeat", "wrap"};
}

void admit_triangles(const Value& value, double count) {
  double& triangles = value.reading().triangles;
  triangles += count;
  if (triangles <= most_triangles) return;
  value.fail(
      fmt::format("{} brings the config to more than {} triangles, which is the limit",
                  value.label(), most_triangles),
      "export a coarser mesh, or make fewer copies; facets far smaller than a cell gain nothing");
}

void refuse_size(const Value& value) {
  value.fail(value.label() + " is too small or too large to work with",
             "state it in a unit that brings its sizes nearer to 1");
}

std::vector<ShapeCopy> placed_copies(const Keys& section, ShapePtr shape, const Grid& grid) {
  Transform transform;
  if (const auto scale = section.find("scale")) transform = read_scale(*scale);
  if (const auto rotation = section.find("rotate"))
    transform = transform.followed_by(read_rotation(*rotation));
  if (const auto way = section.find("translate"))
    transform = transform.followed_by(Transform::translation(way->point()));
  if (transform.numbers() != Transform().numbers())
    shape = moved(section.owner(), *shape, transform);
  const std::optional<Value> repeat = section.find("repeat");
  std::vector<ShapeCopy> copies =
      repeat ? repeated(*repeat, shape) : std::vector<ShapeCopy>{{shape}};
  if (const auto wraps = section.find("wrap"); wraps && wraps->boolean())
    wrap(*wraps, grid, copies);
  return copies;
}

}  // namespace poisson3d::io
