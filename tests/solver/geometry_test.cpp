#include <fmt/format.h>

#include <numeric>
#include <random>

#include "solver/geometry/column_index.hpp"
#include "solver/geometry/shape_list.hpp"
#include "solver/geometry/shapes.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

/// Random shapes in the unit cube.
class Shapes {
 public:
  explicit Shapes(unsigned seed) : engine_(seed) {}

  double unit() { return static_cast<double>(engine_()) / 0x1p32; }
  Vec3 point() { return {unit(), unit(), unit()}; }

  ShapePtr shape(int depth) {
    const auto [x, y, z] = point();
    const double size = 0.05 + unit() / 3;
    const auto kind = engine_() % (depth > 0 ? 7 : 3);
    if (kind == 0) return make_shape({"box", {x - size, y - size / 2, z, x + size, y, z + size}});
    if (kind == 1) return make_shape({"sphere", {x, y, z, size}});
    if (kind == 2)
      return make_shape({"cylinder", {x, y, z, unit(), unit(), unit(), size, 0, 0, 0}});
    Recipe recipe{std::array{"union", "intersection", "difference", "outside"}.at(kind - 3)};
    for (auto count = kind == 6 ? 1 : 2 + engine_() % 3; count > 0; --count)
      recipe.parts.push_back(shape(depth - 1));
    return make_shape(std::move(recipe));
  }

 private:
  std::mt19937 engine_;
};

/// By the shapes' definitions, with no rays.
bool is_inside(const Shape& shape, const Vec3& point) {
  const Recipe& recipe = shape.recipe();
  const auto holds_point = [&](const ShapePtr& part) { return is_inside(*part, point); };
  const auto& parts = recipe.parts;
  if (recipe.kind == "union") return std::ranges::any_of(parts, holds_point);
  if (recipe.kind == "intersection") return std::ranges::all_of(parts, holds_point);
  if (recipe.kind == "outside") return std::ranges::none_of(parts, holds_point);
  if (recipe.kind == "difference")
    return holds_point(parts[0]) && std::none_of(parts.begin() + 1, parts.end(), holds_point);
  if (recipe.kind == "box") return shape.bounds().meets(Bounds::at(point));
  const Vec3 way = way_between(point_in(recipe, 0), point);
  if (recipe.kind == "sphere") return length_of(way) <= recipe.numbers[3];
  const Vec3 axis = way_between(point_in(recipe, 0), point_in(recipe, 3));
  const double height =
      std::inner_product(way.begin(), way.end(), axis.begin(), 0.0) / length_of(axis);
  return height >= 0 && height <= length_of(axis) &&
         length_of(way) <= std::hypot(height, recipe.numbers[6]);
}

TEST_CASE("rays and regions agree with the definitions of nested shapes") {
  const Frame frame{{{0, 0, 0}, {1, 1, 1}}, {1e-12, 1e-12, 1e-12}};
  Shapes random(GENERATE(range(0U, 100U)));
  const ShapePtr shape = random.shape(3);
  for (int trial = 0; trial < 100; ++trial) {
    const Vec3 point = random.point();
    const bool expected = is_inside(*shape, point);
    const int axis = trial % 3;
    Intervals inside;
    shape->intersect(frame, {point, axis, {point[axis] - 0.01, point[axis] + 0.01}}, inside);
    REQUIRE(expected == std::ranges::any_of(inside, [&](Interval piece) {
              return piece.lo <= point[axis] && point[axis] <= piece.hi;
            }));
    REQUIRE(expected == shape->contains(frame, point));
    REQUIRE(shape->covers(Bounds::at(point).hull(Bounds::at(random.point()))) !=
            (expected ? Cover::none : Cover::all));
  }
}

TEST_CASE("a list of shapes finds just those whose bounds meet a region") {
  Shapes random(1);
  std::vector<ShapePtr> shapes(GENERATE(0, 1, 2, 333));
  std::ranges::generate(shapes, [&] { return random.shape(1); });
  const ShapeList list(shapes);
  for (int trial = 0; trial < 50; ++trial) {
    const Bounds region = Bounds::at(random.point()).grown({0.02, 0.1, 0});
    std::vector<int> expected;
    for (int i = 0; i < list.size(); ++i) {
      if (shapes[i]->bounds().meets(region)) expected.push_back(i);
    }
    CHECK(list.meeting(region) == expected);
  }
}

TEST_CASE("a column's index finds each leaf on a line once, and few others") {
  Shapes random(7);
  std::vector<BoundsTree::Leaf> leaves;
  leaves.reserve(1000);
  for (int i = 0; i < 1000; ++i)
    leaves.push_back({Bounds::at(random.point()).grown_by(random.unit() / 8), i});
  const BoundsTree tree(leaves);
  const int axis = GENERATE(0, 1, 2);
  const Bounds column = Bounds::at({0.5, 0.4, 0.6}).grown_by(0.2).grown(unit_vector(axis), 2);
  ColumnIndex index;
  index.fill(tree, Bounds::at({}).grown_by(0.3), (axis + 1) % 3);
  index.fill(tree, column, axis);
  for (const BoundsTree::Leaf& own : leaves) {
    // Such a line runs along an edge of a leaf, or along the column's side.
    const Vec3 point = column.nearest_to(own.bounds.corner(own.number % 8));
    const Bounds line = Bounds::at(point).grown(unit_vector(axis), 4);
    std::vector<int> visits(leaves.size());
    index.for_each_near(point, [&](int number) { ++visits.at(number); });
    CHECK(std::ranges::all_of(leaves, [&](const BoundsTree::Leaf& leaf) {
      if (leaf.bounds.meets(line)) return visits[leaf.number] == 1;
      return visits[leaf.number] <= (leaf.bounds.meets(line.grown_by(0.4 / 30)) ? 1 : 0);
    }));
  }
}

TEST_CASE("a union gives the answer of its parts apart", "[backend]") {
  Shapes random(2);
  std::string apart;
  std::string together;
  for (int i = 0; i < 30; ++i) {
    const auto [x, y, z] = random.point();
    const std::string ball = fmt::format("sphere: {{center: [{}, {}, {}], radius: 0.17}}", x, y, z);
    apart += "\n- {permittivity: 5, " + ball + "}";
    together += "\n  - " + ball;
  }
  const std::string start = "grid: {nodes: 15, size: 1}\nboundary: {z_max: 1}\nmaterials:";
  CHECK(relative_difference(Solved(start + "\n- permittivity: 5\n  union:" + together).volume(),
                            Solved(start + apart).volume()) < 1e-4);
}

}  // namespace
}  // namespace poisson3d::test
