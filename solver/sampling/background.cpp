#include "solver/sampling/background.hpp"

#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"
#include "solver/kernels/media.hpp"
#include "solver/sampling/jumps.hpp"

namespace poisson3d {
namespace {

[[noreturn]] void refuse_permittivity(double value, const std::string& place, const Vec3& point) {
  throw InputError(
      place, "the permittivity is " + number_text(value) + " at " + point_text(point),
      "it must be finite, and an expression above 0 everywhere; for an insulator, give "
      "a material or a label the number 0");
}

double require_permittivity(double value, const Dataset& data, const Vec3& point) {
  if (value >= 0 && value < infinity) return value;
  if (!std::isnan(value)) refuse_permittivity(value, data.place, point);
  throw InputError(data.place,
                   "the permittivity is NaN at " + point_text(point) + data.note_on_missing,
                   "replace the dataset's missing values with numbers");
}

/// Voxels on another grid, by the harmonic mean along one axis and then the arithmetic mean across
/// it.
Dataset in_series_along(const Dataset& voxels, const Grid& grid, int axis) {
  const auto inverse = [](Dataset data) {
    data.read_stored = {};
    data.on_gpu.reset();
    data.read = [data](const Box& box, std::span<double> values) {
      data.read(box, values);
      parallel_for_each_node(box, [&](Int3 at, Index i) {
        if (values[i] == 0) {
          throw InputError(
              data.place,
              "the dataset has a permittivity of 0, and some of its voxels' faces lie between the "
              "grid's nodes",
              "give the grid a whole number of cells for each voxel, with no 'refine'");
        }
        values[i] = 1 / require_permittivity(values[i], data, data.grid.position(at));
      });
    };
    return data;
  };
  Grid halfway = voxels.grid;
  halfway.axes[axis] = grid[axis];
  return inverse(inverse(voxels).resampled(halfway)).resampled(grid);
}

/// Whether each node of a dataset is one of the grid's.
bool lies_on_nodes(const Dataset& data, const Grid& grid) {
  return data.grid == grid ||
         std::ranges::equal(data.grid.axes, grid.axes, [](const Axis& own, const Axis& other) {
           return std::ranges::all_of(own.coordinates(),
                                      [&](double at) { return other.locate(at).fraction == 0; });
         });
}

bool is_on_nodes(const Distribution& permittivity) {
  const auto* data = std::get_if<Dataset>(&permittivity);
  return data != nullptr && data->centering == Dataset::Centering::nodes;
}

std::size_t next_background_id() {
  static std::atomic<std::size_t> count = 0;
  return ++count;
}

}  // namespace

double permittivity_at(const Scalar& permittivity, const Vec3& point) {
  if (!permittivity.varies()) return permittivity.constant;
  const double value = permittivity.function(point);
  if (value > 0 && value < infinity) return value;
  refuse_permittivity(value, permittivity.place, point);
}

Background::Voxels::Voxels(Dataset data, const Box& box) : data_(std::move(data)) {
  for_each_repeat(data_.counts(), box, [&](const Box& source, const Box& target) {
    pieces_.emplace_back(target, data_.stored_in(source));
  });
}

double Background::Voxels::at(Int3 place) const {
  const auto& [box, values] = *std::ranges::find_if(
      pieces_, [&](const auto& piece) { return piece.first.contains(place); });
  double value = values[box.linear_index(place)];
  if (value >= 0 && value < infinity) return value;
  const double middle = data_.centering == Dataset::Centering::cells ? 0.5 : 0;
  Vec3 point{};
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] %= data_.counts()[axis];
    point[axis] = data_.grid[axis].coordinate(place[axis] + middle);
  }
  data_.read(Box::at(place), {&value, 1});  // This refuses a label that has no meaning.
  return require_permittivity(value, data_, point);
}

Background::Background(const Scene& scene, const Box& box)
    : scene_(&scene),
      scalar_(std::get_if<Scalar>(&scene.permittivity)),
      id_(next_background_id()),
      on_nodes_(is_on_nodes(scene.permittivity)),
      sampled_(sampled_box(scene, box)) {
  if (scalar_ != nullptr) return;
  voxels_.emplace_back(std::get<Dataset>(scene.permittivity), sampled_);
  for (Dataset& along : in_series(scene)) voxels_.emplace_back(std::move(along), sampled_);
}

Box Background::sampled_box(const Scene& scene, const Box& box) {
  Box all = scene.grid.box();
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_on_nodes(scene.permittivity) && !scene.is_periodic(axis)) --all.hi[axis];
  }
  return box.grown(1).intersection(all);
}

std::vector<Dataset> Background::in_series(const Scene& scene) {
  const auto& stated = std::get<Dataset>(scene.stated.permittivity);
  if (is_on_nodes(scene.permittivity) || lies_on_nodes(stated, scene.stated.grid)) return {};
  return {in_series_along(stated, scene.grid, 0), in_series_along(stated, scene.grid, 1),
          in_series_along(stated, scene.grid, 2)};
}

Background::Sampled& Background::sampled(Int3 cell) const {
  constexpr int side = 16;
  thread_local std::vector<Sampled> recent(std::size_t{side} * side * side);
  Sampled& entry = recent[(cell[2] % side * side + cell[1] % side) * side + cell[0] % side];
  if (entry.owner == id_ && entry.cell == cell) return entry;
  Vec3 centre{};
  for (int axis = 0; axis < 3; ++axis) centre[axis] = scene_->grid[axis].centre_of(cell[axis]);
  return entry = {id_, cell, permittivity_at(*scalar_, centre)};
}

bool Background::jumps_in(Int3 cell) const {
  if (!is_expression()) return false;
  Sampled& entry = sampled(cell);
  if (entry.jumps) return *entry.jumps;
  const Grid& grid = scene_->grid;
  const unsigned suspects = suspect_diagonals(
      cell, entry.centre, [&](Int3 corner) { return scalar_->function(grid.position(corner)); });
  bool jumps = false;
  for (int diagonal = 0; diagonal < 4 && !jumps; ++diagonal) {
    jumps = (suspects >> diagonal & 1) != 0 &&
            jumps_between(*scalar_, grid.position(end_of_diagonal(cell, diagonal, 0)),
                          grid.position(end_of_diagonal(cell, diagonal, 1)));
  }
  entry.jumps = jumps;
  return jumps;
}

double Background::sample_at(Int3 at) const {
  if (scalar_ != nullptr && !scalar_->varies()) return scalar_->constant;
  for (int axis = 0; axis < 3; ++axis) at[axis] = smaller(at[axis], sampled_.hi[axis] - 1);
  return scalar_ != nullptr ? sampled(at).centre : voxels_.front().at(at);
}

double Background::at_point(const Vec3& point, const Vec3& image) const {
  if (scalar_ != nullptr) return permittivity_at(*scalar_, image);
  Int3 at{};
  for (int axis = 0; axis < 3; ++axis) {
    const double index = scene_->grid[axis].index(point[axis]);
    at[axis] = static_cast<int>(on_nodes_ ? std::round(index) : index);
  }
  return sample_at(at);
}

template <class Value>
std::optional<double> Background::mean_of_cells(Int3 at, const Box& among, Value&& value) const {
  const Grid& grid = scene_->grid;
  bool jumps = false;
  const double mean =
      mean_around(grid, at, among.intersection(Box::of(grid.cell_counts())), [&](Int3 cell) {
        jumps = jumps || jumps_in(cell);
        return value(cell);
      });
  return jumps ? std::nullopt : std::optional(mean);
}

std::optional<double> Background::over_cell(Int3 at) const {
  if (constant_of(scene_->permittivity) || on_nodes_) return sample_at(at);
  return mean_of_cells(at, sampled_, [&](Int3 cell) { return sample_at(cell); });
}

double Background::conducting_part(Int3 at) const {
  const auto conducts = [&](Int3 place) { return sample_at(place) > 0 ? 1.0 : 0.0; };
  if (scalar_ != nullptr || on_nodes_) return conducts(at);
  return mean_of_cells(at, sampled_, conducts).value_or(1);
}

std::optional<double> Background::along_link(Int3 at, int axis) const {
  if (scalar_ != nullptr && !scalar_->varies()) return scalar_->constant;
  if (!on_nodes_) {
    return mean_of_cells(at, sampled_.with(axis, at[axis], at[axis] + 1), [&](Int3 cell) {
      return voxels_.size() > 1 ? voxels_[1 + axis].at(cell) : sample_at(cell);
    });
  }
  const double own = sample_at(at);
  ++at[axis];
  return between_nodes(own, sample_at(at));
}

// An expression is taken on the wall itself, under the centres of the same cells as the link that
// leads to it. Any other places would disagree with that link where two walls meet, which leaves an
// error of h^2 log h there.
std::optional<double> Background::on_wall(Int3 at, int side) const {
  if (scalar_ == nullptr || !scalar_->varies()) return over_cell(at);
  return mean_of_cells(at, sampled_, [&](Int3 cell) {
    Vec3 point = scene_->grid.position(at);
    for (const int axis : axes_across(axis_of(side)))
      point[axis] = scene_->grid[axis].coordinate(cell[axis] + 0.5);
    return permittivity_at(*scalar_, point);
  });
}

}  // namespace poisson3d
