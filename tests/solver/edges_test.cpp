// Edges and wires in three dimensions, beside walls, and among other things.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>

#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

double charge_of(const std::string& frame, const std::string& shape) {
  return Solved(fmt::format("{}\nelectrodes: [{{name: a, potential: 1, {}}}]", frame, shape))
      .conductor("a")
      .charge;
}

// The values are those of Read, J. Comput. Phys. 133 (1997) 1.
TEST_CASE("a plate and a cube are right with their edges between the nodes", "[backend][heavy]") {
  const auto [half_height, value] =
      GENERATE(table<double, double>({{0, 0.3667874}, {0.5, 0.66067813}}));
  for (const double size : {0.71, 0.7237, 0.7411}) {
    const double eighth =
        charge_of(fmt::format("grid: {{cells: 30, size: {}}}\nboundary: {{all: free_space, x_min: "
                              "insulating, y_min: insulating, z_min: insulating}}",
                              size),
                  fmt::format("box: {{min: [-0.5, -0.5, {}], max: [0.5, 0.5, {}]}}", -half_height,
                              half_height));
    CHECK_THAT(8 * eighth, WithinRel(4 * std::numbers::pi * value, 2e-3));
  }
}

TEST_CASE("a box whose corners all but lie on nodes is as one whose corners do", "[backend]") {
  const std::string frame = "grid: {nodes: 17, size: 1, origin: -0.5}";
  const std::string box = "box: {min: -0.25, max: 0.25}";
  const std::string placing = GENERATE(
      "rotate: {axis: [1, 1, 0], degrees: 0.1}", "rotate: {axis: [0, 1, 1], degrees: -0.2}",
      "rotate: {axis: z, degrees: 1e-3}", "scale: [1.0001, 1.0001, 0.9999]");
  CAPTURE(placing);
  CHECK_THAT(charge_of(frame, box + ", " + placing), WithinRel(charge_of(frame, box), 0.01));
}

TEST_CASE("a disc is right at any tilt", "[backend][heavy]") {
  const std::string normal = GENERATE("[0, 0, 1]", "[0.3, -0.5, 0.8]");
  const double charge =
      charge_of("grid: {cells: 36, size: 1.3, origin: [-0.64, -0.66, -0.63]}\nboundary: free_space",
                "cylinder: {from: 0, to: 0, radius: 0.5, normal: " + normal + "}");
  CHECK_THAT(charge, WithinRel(4.0, 1e-3));
}

TEST_CASE("a thin wire is right at any tilt", "[backend][heavy]") {
  const Vec3 way = normalised(GENERATE(Vec3{0.3, -0.45, 1}, Vec3{1, 1, 0}, Vec3{1, 0.02, 0.01}));
  const double radius = GENERATE(1e-4, 0.01);
  const Vec3 through{0.013, -0.007, 0.004};
  const std::string square =
      fmt::format("(x - {0})^2 + (y - {1})^2 + (z - {2})^2 - ({3} * x + {4} * y + {5} * z - {6})^2",
                  through[0], through[1], through[2], way[0], way[1], way[2], dot(way, through));
  const Solved run(
      fmt::format("grid: {{cells: 40, size: 2, origin: -1}}\nboundary: {{all: {{potential: "
                  "'log(max(({}) / {}, 1)) / 2'}}}}\n"
                  "electrodes: [{{potential: 0, cylinder: {{from: [{}], to: [{}], radius: {}}}}}]",
                  square, radius * radius, fmt::join(moved_by(through, way, -3), ", "),
                  fmt::join(moved_by(through, way, 3), ", "), radius));
  // The charge is in proportion to the field around it.
  const Vec3 point = moved_by(through, at_right_angles_to(way), 0.4);
  const Vec3 further = moved_by(through, at_right_angles_to(way), 0.8);
  CHECK_THAT(run.probe(further).potential - run.probe(point).potential,
             WithinRel(std::log(2.0), 2e-3));
}

TEST_CASE("a thin wire on a mirror, a seam or the axis has its charge, and draws no warning",
          "[backend]") {
  const auto rod = [](double x, double radius) {
    return fmt::format("{{cylinder: {{from: [{0}, 0, -1], to: [{0}, 0, 2], radius: {1}}}}}", x,
                       radius);
  };
  const std::string tube = fmt::format(
      "\nelectrodes: [{{name: a, potential: 1, union: [{}]}}, {{potential: 0, outside: {}}}]",
      rod(0, 0.002), rod(0, 0.45));
  const double whole = 2 * std::numbers::pi / std::log(0.45 / 0.002);
  for (const auto& [frame, part] :
       {std::pair{"grid: {nodes: [17, 17, 1], size: [0.5, 0.5, 1]}\nboundary: insulating", 0.25},
        {"grid: {nodes: [33, 33, 2], size: 1, origin: [-0.515, -0.485, 0]}\nboundary: {z: "
         "insulating}",
         1.0},
        {"grid: {nodes: [17, 1, 3], size: [0.5, 1, 1], axial: true}\nboundary: {z: insulating}",
         1.0}}) {
    CAPTURE(frame);
    CHECK_THAT(Solved(frame + tube).conductor("a").charge, WithinRel(part * whole, 2e-3));
    CHECK(warnings_of(frame + tube).empty());
  }
  const std::string ring =
      "grid: {nodes: [17, 17, 1], size: 1, origin: [0, -0.47, 0]}\nboundary: {x: periodic}";
  const double centred = charge_of(ring, "union: [" + rod(0.5, 0.002) + "]");
  CHECK_THAT(charge_of(ring, "union: [" + rod(0, 0.002) + ", " + rod(1, 0.002) + "]"),
             WithinRel(centred, 1e-6));
}

TEST_CASE("a slanting wire in a period of one cell keeps its plain links, and says so") {
  CHECK_THAT(warnings_of("grid: {cells: [1, 8, 8], size: [1, 8, 8]}\nboundary: {x: periodic}\n"
                         "electrodes: [{potential: 1, cylinder: {from: [0.2, -1, 3], to: [0.7, 9, "
                         "5], radius: 0.2}}]"),
             holds("has a wire"));
}

TEST_CASE("an edge counts once, however its electrode is put together", "[backend]") {
  const std::string frame = "grid: {nodes: 21, size: 1}";
  const auto box = [](double from, double to) {
    return fmt::format("{{box: {{min: [{}, 0.27, 0.33], max: [{}, 0.71, 0.68]}}}}", from, to);
  };
  const double whole = charge_of(frame, "union: [" + box(0.22, 0.77) + "]");
  CHECK_THAT(charge_of(frame, "union: [" + box(0.22, 0.77) + ", " + box(0.22, 0.77) + "]"),
             WithinRel(whole, 1e-7));
  CHECK_THAT(
      charge_of(frame, "intersection: [" + box(0.22, 2) + ", {box: {min: -1, max: [0.77, 2, 2]}}]"),
      WithinRel(whole, 1e-7));
  CHECK_THAT(
      charge_of(frame, "difference: [" + box(0.22, 2) + ", {box: {min: [0.77, -1, -1], max: 3}}]"),
      WithinRel(whole, 1e-7));
}

TEST_CASE("a bar that lies on a substrate converges as fast as one in a single medium",
          "[backend][heavy]") {
  const auto charge = [](int cells) {
    return charge_of(fmt::format("grid: {{nodes: [{0}, {0}, 1], size: 1}}\nmaterials: "
                                 "[{{permittivity: 12, box: {{min: -1, max: [2, 0.317, 2]}}}}]",
                                 cells + 1),
                     "box: {min: [0.323, 0.317, -1], max: [0.701, 0.563, 2]}");
  };
  const double limit = charge(512);
  for (const int cells : {50, 57, 64}) CHECK_THAT(charge(cells), WithinRel(limit, 3e-4));
}

}  // namespace
}  // namespace poisson3d::test
