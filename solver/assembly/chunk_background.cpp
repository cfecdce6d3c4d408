#include "solver/assembly/chunk_background.hpp"

#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"
#include "solver/sampling/background.hpp"

namespace poisson3d {

ChunkBackground::ChunkBackground(Backend& backend, const Scene& scene, const Box& box)
    : backend_(&backend), scene_(&scene), box_(box) {
  if (const auto* data = std::get_if<Dataset>(&scene.permittivity)) {
    sample_dataset(*data);
  } else if (!constant_of(scene.permittivity)) {
    sample_expression(std::get<Scalar>(scene.permittivity));
  }
}

BackgroundSamples ChunkBackground::view() const {
  BackgroundSamples view{
      constant_of(scene_->permittivity).value_or(0), on_nodes_, samples_.view(), {}};
  for (int axis = 0; axis < 3; ++axis)
    view.in_series[axis] = (in_series_.empty() ? samples_ : in_series_[axis]).view();
  return view;
}

void ChunkBackground::sample_expression(const Scalar& expression) {
  const Grid& grid = scene_->grid;
  const Box sampled = Background::sampled_box(*scene_, box_);
  samples_ = evaluate_on(*backend_, expression, sampled,
                         [&](int axis, int cell) { return grid[axis].centre_of(cell); });
  range_ = require_positive(samples_, sampled);

  const Box cells = sampled.intersection(Box::of(grid.cell_counts()));
  const Field<double> corners =
      evaluate_on(*backend_, expression, cells.including(cells.hi),
                  [&](int axis, int node) { return grid[axis].coordinate(node); });
  require_positive(corners, box_);
  find_jumps(corners);
}

void ChunkBackground::sample_dataset(const Dataset& data) {
  on_nodes_ = data.centering == Dataset::Centering::nodes;
  const Box sampled = Background::sampled_box(*scene_, box_);
  samples_ = read_onto(*backend_, data, sampled);
  range_ = require_positive(samples_, sampled);
  for (const Dataset& along : Background::in_series(*scene_)) {
    in_series_.push_back(read_onto(*backend_, along, sampled));
    range_ = Extremes::merged(range_, require_positive(in_series_.back(), sampled));
  }
}

// The back end finds the few cells in which the expression may jump, and the host looks closer.
void ChunkBackground::find_jumps(const Field<double>& corners) {
  const Box cells{corners.layout().box.lo, corners.layout().box.last()};
  Field<std::uint8_t> marks(*backend_, Layout::dense(cells), Contents::unset);
  const MarkSuspectCells mark{samples_.view(), corners.view(), marks.view()};
  if (backend_->run(Domain::over(marks.layout()), mark).total() == 0) return;

  HostArray<std::uint8_t> suspects(static_cast<std::size_t>(cells.size()));
  marks.read(cells, suspects);
  const Background background(*scene_, box_);
  const Index length = cells.extent(0);
  jumps_ = parallel_collect<Int3>(cells.size() / length, [&](Index row, std::vector<Int3>& found) {
    for (Index i = row * length; i < (row + 1) * length; ++i) {
      if (suspects[i] != 0 && background.jumps_in(cells.node(i))) found.push_back(cells.node(i));
    }
  });
}

Extremes ChunkBackground::require_positive(const Field<double>& values, const Box& box) const {
  const Extremes range =
      backend_->extremes(box, Values<double>{values.view(), {}}).value_or(Extremes{});
  const bool may_be_zero = std::holds_alternative<Dataset>(scene_->permittivity);
  if ((range.min > 0 || (may_be_zero && range.min == 0)) && range.max < infinity) return range;
  const Background background(*scene_, box_);
  parallel_for_each_node(samples_.layout().box, [&](Int3 at, Index) { background.sample_at(at); });
  if (const auto* expression = std::get_if<Scalar>(&scene_->permittivity)) {
    parallel_for_each_node(
        box_, [&](Int3 at, Index) { permittivity_at(*expression, scene_->grid.position(at)); });
  }
  const Int3 worst = box.node(range.min > 0 ? range.max_index : range.min_index);
  throw InputError(place_of(scene_->permittivity),
                   "the permittivity comes within rounding of 0 or of infinity near " +
                       point_text(scene_->grid.position(worst)),
                   "keep it well within both everywhere");
}

}  // namespace poisson3d
