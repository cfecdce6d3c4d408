#include "solver/surfaces/laminate_fit.hpp"

namespace poisson3d {
namespace {

/// A node of a flat grid stands for the four in a row that a thick one would have.
double nearness(double steps_squared, bool is_flat) {
  const auto at = [&](double depth) {
    const double square = steps_squared + depth * depth;
    return 1 / (square * square);
  };
  return is_flat ? at(0.5) + at(1.5) : at(0);
}

}  // namespace

LaminatePatch::LaminatePatch(const Scene& scene, const Laminate& layers, Int3 cell)
    : box(Laminate::patch_of(scene, cell)) {
  Index node = 0;
  for_each_node(box, [&](Int3 at) {
    places[node] = scene.position_beyond(at);
    const double height = layers.height(places[node]);
    resistances[node] = layers.resistance(height);
    permittivities[node] = layers.holds(node) ? layers.permittivity(height) : 0;
    ++node;
  });
  double step = infinity;
  for (int axis = 0; axis < 3; ++axis) {
    if (box.extent(axis) > 1) step = smaller(step, scene.grid[axis].step(cell[axis]));
  }
  sizes = {step, step, step / std::ranges::max(permittivities)};
}

LaminateFit::LaminateFit(const Scene& scene, const Laminate& layers, const LaminatePatch& patch,
                         const Box& corners, const Box& nodes)
    : patch_(&patch), middle_(Laminate::span_of(scene, corners).centre()) {
  directions_[2] = layers.normal(middle_);
  directions_[0] = at_right_angles_to(directions_[2]);
  directions_[1] = cross(directions_[2], directions_[0]);

  const bool is_flat = std::ranges::min(patch.box.extents()) == 1;
  PatchValues weights;
  double total = 0;
  Vec3 mean{};
  for_each_node(nodes, [&](Int3 at) {
    const Index node = patch.box.linear_index(at);
    Vec3 steps{};
    for (int axis = 0; axis < 3; ++axis)
      steps[axis] = at[axis] - (corners.lo[axis] + corners.hi[axis] - 1) / 2.0;
    nodes_[count_] = node;
    pulls_[count_] = basis_at(node);
    weights[count_] = patch.permittivities[node] * nearness(dot(steps, steps), is_flat);
    total += weights[count_];
    mean = moved_by(mean, pulls_[count_], weights[count_]);
    ++count_;
  });
  mean = scaled(mean, 1 / total);
  Cholesky<3>::Matrix matrix{};
  for (int i = 0; i < count_; ++i) {
    const Vec3 centred = way_between(mean, pulls_[i]);
    Cholesky<3>::add_square(matrix, weights[i], centred);
    pulls_[i] = scaled(centred, weights[i]);
  }
  Vec3 floor{};
  for (int k = 0; k < 3; ++k) floor[k] = total * patch.sizes[k] * patch.sizes[k];
  normal_matrix_ = Cholesky<3>(matrix, floor);
}

void LaminateFit::add_slopes(const Vec3& factors, PatchValues& weights) const {
  const Vec3 solved = normal_matrix_.solve(factors);
  for (int i = 0; i < count_; ++i) weights[nodes_[i]] += dot(solved, pulls_[i]);
}

}  // namespace poisson3d
