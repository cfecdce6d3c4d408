#include "solver/assembly/expression_boxes.hpp"

namespace poisson3d {

// The places are those of `Medium::smooth_links_from`.
ExpressionBoxes::ExpressionBoxes(Backend& backend, const Scene& scene, int material,
                                 const std::vector<Box>& boxes)
    : boxes_(backend, boxes),
      screening_length_(
          scene.materials[material].screening_length.value_or(scene.screening_length)) {
  const Grid& grid = scene.grid;
  Box hull;
  for (const Box& box : boxes) hull = hull.hull(box);
  const auto sample = [&](const std::function<double(int, int)>& coordinate) {
    return evaluate_on(backend, *own_permittivity(scene, material), hull, coordinate);
  };
  const auto centre = [&](int axis, int node) {
    return (grid[axis].face(node - 1) + grid[axis].face(node)) / 2;
  };
  for (int along = 0; along < 3; ++along) {
    on_links_[along] = sample([&](int axis, int node) {
      return axis != along ? centre(axis, node)
                           : grid[axis].coordinate(smaller(node, grid[axis].cells() - 1) + 0.5);
    });
  }
  if (screening_length_ < infinity) in_cells_ = sample(centre);
  const auto along_reach = [&](double way) {
    return sample([&](int axis, int node) {
      const double end = smaller<double>(node + Medium::smooth_reach, grid[axis].cells());
      return std::lerp(grid[axis].face(node - 1), grid[axis].coordinate(end), way);
    });
  };
  const std::array reach{along_reach(0), along_reach(0.5), along_reach(1)};

  Field<std::uint8_t> marks(backend, boxes_.layout(), Contents::unset);
  const Totals found = backend.run(
      Domain::over(boxes_.layout()),
      MarkSuspectBoxes{view(), {reach[0].view(), reach[1].view(), reach[2].view()}, marks.view()});
  survey_ = {1 / found.max[1], found.max[0]};
  if (found.total() == 0) return;
  const std::vector<std::uint8_t> are_suspect = marks.read();
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    if (are_suspect[i] != 0) suspects_.push_back(boxes[i]);
  }
}

ExpressionSamples ExpressionBoxes::view() const {
  return {boxes_.view(),
          {on_links_[0].view(), on_links_[1].view(), on_links_[2].view()},
          in_cells_.view(),
          screening_length_};
}

}  // namespace poisson3d
