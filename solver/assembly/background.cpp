// The permittivity that lies under all materials.

#include "solver/assembly/medium.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

double require_positive(double value, const std::string& place, const Vec3& point) {
  if (value > 0 && value < infinity) return value;
  throw InputError(place, "the permittivity is " + number_text(value) + " at " + point_text(point),
                   "it must be finite and above 0 everywhere; for an insulator in a conduction "
                   "problem use a small value, such as 1e-6 of the largest");
}

}  // namespace

double Medium::positive_at(const Scalar& scalar, const Vec3& point) {
  return require_positive(scalar.varies() ? scalar.function(point) : scalar.constant, scalar.place,
                          point);
}

void Medium::sample_background(const Box& box) {
  const Grid& grid = problem_->grid;
  const auto* data = std::get_if<Dataset>(&problem_->permittivity);
  on_nodes_ = data != nullptr && data->centering == Dataset::Centering::nodes;
  Int3 count{};
  for (int axis = 0; axis < 3; ++axis) {
    count[axis] = grid.nodes[axis] - (on_nodes_ ? 0 : 1);
    sampled_.lo[axis] = larger(box.lo[axis] - 1, 0);
    // Past a periodic seam lies the first layer of cells again.
    sampled_.hi[axis] =
        smaller(box.hi[axis] + 1, problem_->is_periodic(axis) ? grid.nodes[axis] : count[axis]);
  }
  samples_.resize(static_cast<std::size_t>(sampled_.size()));
  const double shift = on_nodes_ ? 0 : 0.5;
  std::vector<double> read;
  for_each_repeat(count, sampled_, [&](const Box& source, const Box& target) {
    if (data != nullptr) {
      read.resize(static_cast<std::size_t>(source.size()));
      data->read(source, read);
    }
    parallel_for_each_node(target, [&](Int3 at, Index rank) {
      Vec3 point{};
      for (int axis = 0; axis < 3; ++axis)
        point[axis] = grid.coordinate(axis, at[axis] - target.lo[axis] + source.lo[axis] + shift);
      samples_[sampled_.rank(at)] = data != nullptr
                                        ? require_positive(read[rank], data->place, point)
                                        : positive_at(*scalar_, point);
    });
  });
  if (data != nullptr) return;
  parallel_for_each_node(box, [&](Int3 at, Index) { positive_at(*scalar_, grid.position(at)); });
}

double Medium::background_at(Int3 at) const {
  if (samples_.empty()) return scalar_->constant;
  for (int axis = 0; axis < 3; ++axis) at[axis] = smaller(at[axis], sampled_.hi[axis] - 1);
  return samples_[sampled_.rank(at)];
}

double Medium::background_around(Int3 at, int axis) const {
  if (samples_.empty()) return scalar_->constant;
  if (on_nodes_) {
    const double own = background_at(at);
    if (axis == no_axis) return own;
    ++at[axis];
    return 2 / (1 / own + 1 / background_at(at));
  }
  Box cells = Box::at(at);
  for (int other = 0; other < 3; ++other) {
    cells.lo[other] -= other == axis ? 0 : 1;
    cells.hi[other] = smaller(cells.hi[other], problem_->grid.nodes[other] - 1);
  }
  cells = cells.intersection(sampled_);
  double sum = 0;
  for_each_node(cells, [&](Int3 cell) { sum += samples_[sampled_.rank(cell)]; });
  return sum / static_cast<double>(cells.size());
}

double Medium::background_on_wall(Int3 at, int side) const {
  if (scalar_ == nullptr || !scalar_->varies()) return background_around(at, no_axis);
  const Bounds cell = region_around(problem_->grid, Box::at(at), 0.5, 0.5);
  const int normal = axis_of(side);
  const auto [a, b] = axes_across(normal);
  double sum = 0;
  for (int corner = 0; corner < 4; ++corner) {
    Vec3 point = problem_->grid.position(at);
    point[a] = (3 * (corner % 2 == 0 ? cell.lo[a] : cell.hi[a]) +
                (corner % 2 == 0 ? cell.hi[a] : cell.lo[a])) /
               4;
    point[b] = (3 * (corner / 2 == 0 ? cell.lo[b] : cell.hi[b]) +
                (corner / 2 == 0 ? cell.hi[b] : cell.lo[b])) /
               4;
    sum += positive_at(*scalar_, point);
  }
  return sum / 4;
}

}  // namespace poisson3d
