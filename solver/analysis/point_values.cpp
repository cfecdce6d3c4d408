#include "solver/analysis/point_values.hpp"

#include "solver/analysis/many_probes.hpp"
#include "solver/sampling/layers.hpp"

namespace poisson3d {
namespace {

constexpr const char* place_of_points = "points";
/// A probe on the host costs as much as sampling so many nodes on the CPU.
constexpr Index nodes_for_a_probe = 2000;
constexpr Index most_sampled_nodes = Index{1} << 26;

/// The nodes that have a shape's surface within a step.
std::vector<Int3> nodes_beside_shapes(const Scene& scene) {
  PerThread<std::vector<Int3>> found;
  for (const ShapeList* shapes : {&scene.material_shapes, &scene.electrode_shapes}) {
    if (shapes->size() == 0) continue;
    for_each_part(scene.grid, *shapes, scene.lattice.box(), 1.001,
                  [&](const Box& part, const Layers& layers) {
                    if (!layers.cut.empty()) found.own().push_back(part.lo);
                  });
  }
  std::vector<Int3> all;
  found.for_each(
      [&](const std::vector<Int3>& own) { all.insert(all.end(), own.begin(), own.end()); });
  return all;
}

}  // namespace

template <class Real>
PointValues<Real>::PointValues(const Discretization& discretization, System<Real>& system,
                               Sample sample, const ElectrodePotentials& electrode_potentials)
    : discretization_(&discretization),
      scene_(&discretization.scene),
      system_(&system),
      backend_(system.backend),
      sample_(std::move(sample)),
      electrode_potentials_(&electrode_potentials),
      rulers_(*backend_, *scene_) {}

template <class Real>
void PointValues<Real>::find(Quantity quantity, const SharedArray& points,
                             const SharedArray& values) {
  if (!points.gpu && points.shape[0] * nodes_for_a_probe < scene_->window.size()) {
    std::vector<double> rows(static_cast<std::size_t>(points.size()));
    points.read(rows);
    const std::vector<double> found = probe(quantity, rows, 0);
    return values.write(0, std::as_bytes(std::span(found)));
  }
  if (system_->network && !system_->near_surface) mark_surfaces();
  const int width = traits_of(quantity).components;
  for_each_batch_of_rows(*backend_, points, [&](Field<double>& rows, Index first) {
    const int count = rows.layout().box.extent(1);
    Field<double> found(*backend_, table_layout(count, width), Contents::unset);
    Field<int> places(*backend_, Layout::list(system_->near_surface ? count + 1 : 0));
    if (const Index left = interpolate(quantity, rows, first, found, places); left > 0) {
      backend_->prefix_sums(places.view(), 0);
      Field<double> few(*backend_, table_layout(left, 3), Contents::unset);
      backend_->run(Domain::list(count),
                    CopyMarkedRows{true, places.view(), rows.view(), few.view()});
      Field<double> probed(*backend_, table_layout(left, width), Contents::unset);
      probed.write(probed.layout().box, probe(quantity, few.read(), first));
      backend_->run(Domain::list(count),
                    CopyMarkedRows{false, places.view(), found.view(), probed.view()});
    }
    copy_out(*backend_, found, values, first * width);
  });
}

template <class Real>
Index PointValues<Real>::interpolate(Quantity quantity, const Field<double>& rows, Index first,
                                     Field<double>& found, Field<int>& is_left) {
  const Box all = scene_->from_stated(scene_->stated.grid.box());
  double left = 0;
  for (const Box& cells : chunks_of(all, most_sampled_nodes)) {
    if (cells != sampled_cells_) {
      sampled_ = {};
      sampled_ = sample_(quantity, cells.including(cells.hi).intersection(all));
      sampled_cells_ = cells;
    }
    const Totals counts = backend_->run(
        Domain::list(rows.layout().box.extent(1)),
        InterpolateAtPoints<Real>{
            rulers_.view(), scene_->lattice, cells, traits_of(quantity).components, sampled_.view(),
            system_->near_surface.view(), rows.view(), found.view(), is_left.view()});
    if (counts.sum[1] > 0) refuse_rows(*scene_, rows, first, place_of_points);
    left += counts.sum[0];
  }
  return static_cast<Index>(left);
}

template <class Real>
std::vector<double> PointValues<Real>::probe(Quantity quantity, const std::vector<double>& rows,
                                             Index first) const {
  std::vector<Vec3> points;
  for (Index row = 0; 3 * row < std::ssize(rows); ++row) {
    points.push_back(
        point_in_row(*scene_, std::span(rows).subspan(3 * row, 3), first + row, place_of_points));
  }
  const auto read = [&](Quantity wanted, const Box& box) {
    backend_->use_on_this_thread();
    const std::vector<Real> values = sample_(wanted, box).read();
    return std::vector<double>(values.begin(), values.end());
  };
  std::vector<double> found;
  for (const Probe& probe : probes_at(*discretization_, points, read, *electrode_potentials_)) {
    if (quantity == Quantity::potential) {
      found.push_back(probe.potential);
    } else {
      found.insert(found.end(), probe.field.begin(), probe.field.end());
    }
  }
  return found;
}

// The network's flags tell of the jumps in an expression or a dataset, and at a periodic seam. The
// shapes tell of the parts that are too fine to set a flag.
template <class Real>
void PointValues<Real>::mark_surfaces() {
  const Domain nodes = Domain::over(Layout::dense(scene_->lattice.box()));
  Field<std::uint8_t> marks(*backend_, nodes.layout, Contents::unset);
  backend_->run(nodes, MarkSurfaceNodes{system_->network->flags.view(), marks.view()});
  const Field<Int3> listed(*backend_, nodes_beside_shapes(*scene_));
  backend_->run(Domain::over(listed.layout()), MarkListedNodes{listed.view(), marks.view()});
  Field<std::uint8_t> wider(*backend_, nodes.layout, Contents::unset);
  for (int axis = 0; axis < 3; ++axis) {
    backend_->run(nodes, WidenMarks{scene_->lattice, axis, marks.view(), wider.view()});
    swap(marks, wider);
  }
  system_->near_surface = std::move(marks);
}

template class PointValues<float>;
template class PointValues<double>;

}  // namespace poisson3d
