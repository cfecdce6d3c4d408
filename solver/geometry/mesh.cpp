#include <mutex>
#include <numbers>

#include "solver/geometry/mesh_faces.hpp"
#include "solver/geometry/shapes.hpp"

namespace poisson3d {
namespace {

/// One closed surface, whose triangles may face either way; or one sheet.
class Mesh final : public Shape {
 public:
  Mesh(Recipe recipe, Triangles triangles)
      : Shape(std::move(recipe), triangles.bounds()),
        triangles_(std::move(triangles)),
        is_closed_(this->recipe().kind == "mesh") {}

  // It is that of a ball or a wire with the same length and area.
  double radius_along(int axis) const override {
    if (faces().is_straight(axis)) return infinity;
    const double length = bounds().longest_width();
    const double area = faces().area() * (is_closed_ ? 1 : 2);
    return smaller(area / (2 * std::numbers::pi * length), length / 2);
  }
  bool is_sheet(const Frame& /*frame*/) const override { return !is_closed_; }
  bool add_faces(const Bounds& region, std::vector<Face>& found) const override {
    return faces().add_faces(*this, region, found);
  }
  void for_each_edge(const VisitEdge& visit) const override { faces().for_each_edge(visit); }
  std::span<const double> planes(int axis) const override { return faces().planes(axis); }

  ShapePtr transformed(const Transform& transform) const override {
    Triangles moved = triangles_;
    for (Vec3& vertex : moved.vertices) vertex = transform.of_point(vertex);
    return mesh_of(moved, is_closed_);
  }

 private:
  // Both are made on first use, which a mesh that is only a step of a transform never has.
  const TriangleTree& tree() const {
    std::call_once(has_tree_, [this] { tree_ = std::make_unique<TriangleTree>(triangles_); });
    return *tree_;
  }
  const MeshFaces& faces() const {
    std::call_once(has_faces_,
                   [this] { faces_ = std::make_unique<MeshFaces>(triangles_, tree()); });
    return *faces_;
  }

  void trace(const Frame& frame, const Ray& ray, Intervals& inside) const override {
    thread_local Intervals found;
    found.clear();
    const std::span<const double> places = tree().crossings(ray.point, ray.axis);
    const std::size_t to_end = is_closed_ ? 1 : 0;
    for (std::size_t i = 0; i + to_end < places.size(); i += 1 + to_end)
      found.push_back({places[i], places[i + to_end]});
    const auto [a, b] = axes_across(ray.axis);
    if (!is_closed_)
      tree().add_runs(ray.point, ray.axis,
                      sheet_reach * larger(frame.tolerance[a], frame.tolerance[b]), found);
    unite(found, frame.tolerance[ray.axis]);
    inside.insert(inside.end(), found.begin(), found.end());
  }

  Cover judge(const Bounds& region) const override {
    const Bounds seen = region.intersection(bounds().grown_by(bounds().longest_width()));
    if (region.holds(bounds()) || tree().crosses(seen)) return Cover::part;
    return of_whole(region, is_closed_ && tree().encloses(seen.centre()));
  }

  Triangles triangles_;
  bool is_closed_;
  mutable std::once_flag has_tree_, has_faces_;
  mutable std::unique_ptr<TriangleTree> tree_;
  mutable std::unique_ptr<MeshFaces> faces_;
};

}  // namespace

ShapePtr make_mesh(Recipe recipe) {
  const std::vector<double>& numbers = recipe.numbers;
  const auto triples = static_cast<double>(numbers.size() / 3);  // NOLINT(*-integer-division)
  if (numbers.size() % 3 != 1 || numbers.front() < 3 || numbers.front() >= triples) return nullptr;
  const double vertex_count = std::floor(numbers.front());
  Triangles triangles;
  for (std::size_t first = 1; first < numbers.size(); first += 3) {
    const Vec3 triple = point_in(recipe, first);
    if (static_cast<double>(triangles.vertices.size()) < vertex_count) {
      triangles.vertices.push_back(triple);
      continue;
    }
    if (std::ranges::min(triple) < 0 || std::ranges::max(triple) >= vertex_count) return nullptr;
    triangles.corners.push_back(
        {static_cast<int>(triple[0]), static_cast<int>(triple[1]), static_cast<int>(triple[2])});
  }
  return std::make_shared<Mesh>(std::move(recipe), std::move(triangles));
}

ShapePtr mesh_of(const Triangles& triangles, bool is_closed) {
  Recipe recipe{is_closed ? "mesh" : "open_mesh", {static_cast<double>(triangles.vertices.size())}};
  std::vector<double>& numbers = recipe.numbers;
  numbers.reserve(1 + 3 * (triangles.vertices.size() + triangles.corners.size()));
  for (const Vec3& vertex : triangles.vertices)
    numbers.insert(numbers.end(), vertex.begin(), vertex.end());
  for (const Int3& corners : triangles.corners)
    numbers.insert(numbers.end(), corners.begin(), corners.end());
  return make_shape(std::move(recipe));
}

Index count_triangles(const Shape& primitive) {
  const Recipe& recipe = primitive.recipe();
  return recipe.kind.ends_with("mesh")
             ? std::ssize(recipe.numbers) / 3 - static_cast<Index>(recipe.numbers.front())
             : 0;
}

}  // namespace poisson3d
