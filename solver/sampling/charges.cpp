#include "solver/sampling/charges.hpp"

#include "solver/core/errors.hpp"
#include "solver/sampling/layers.hpp"

namespace poisson3d {
namespace {

/// One density on a box of the grid's nodes, as charge over the volume of a whole cell.
class DensitySampler {
 public:
  DensitySampler(const Scene& scene, const Coverage& coverage, const Density& density,
                 const Box& box)
      : scene_(&scene),
        coverage_(&coverage),
        density_(&density),
        scalar_(std::get_if<Scalar>(&density.value)),
        box_(box) {
    if (scalar_ == nullptr) read(std::get<Dataset>(density.value));
  }

  std::vector<double> sample() const {
    std::vector<double> values(static_cast<std::size_t>(box_.size()));
    // Without a shape, no layer is anywhere, and the density fills all.
    const ShapeList stack = density_->shape ? ShapeList({density_->shape}) : ShapeList();
    for_each_part(scene_->grid, stack, box_, 0.5, [&](const Box& part, const Layers& near) {
      if (density_->shape && near.cut.empty() && near.base == no_layer) return;
      for_each_node(part, [&](Int3 at) {
        if (coverage_->covers(scene_->lattice.wrapped(at))) return;
        values[box_.linear_index(at)] =
            scene_->grid.stated_volume(at) * (near.cut.empty() ? whole(at) : partial(near, at));
      });
    });
    return values;
  }

 private:
  void read(const Dataset& data) {
    on_cells_ = data.centering == Dataset::Centering::cells;
    stored_ = on_cells_ ? cells_around(scene_->grid, box_) : box_;
    data_.resize(static_cast<std::size_t>(stored_.size()));
    data.read(stored_, data_);
  }

  double stored(Int3 at) const {
    const auto value_at = [&](Int3 place) { return data_[stored_.linear_index(place)]; };
    const double value =
        on_cells_ ? mean_around(scene_->grid, at, stored_, value_at) : value_at(at);
    if (std::isfinite(value)) return value;
    const auto& data = std::get<Dataset>(density_->value);
    throw InputError(data.place,
                     "the density is " + number_text(value) + " at " +
                         point_text(scene_->grid.position(at)) +
                         (std::isnan(value) ? data.note_on_missing : ""),
                     "replace the dataset's missing values with numbers");
  }

  double whole(Int3 at) const {
    if (scalar_ == nullptr) return stored(at);
    return density_on_node(*scene_, *scalar_, at);
  }

  /// An expression is taken within the shape alone, since it need not hold outside.
  double partial(const Layers& layers, Int3 at) const {
    thread_local Bundle bundle;
    const Frame& frame = scene_->frame;
    const Bounds cell =
        region_around(scene_->grid, Box::at(at), 0.5, 0.5)
            .intersection(region_around(scene_->grid, scene_->grid.stated_box(), 0, 0));
    double sum = 0;
    bundle.for_each_line(frame, layers, cell, 0,
                         [&](Vec3 point, double weight, std::span<const Segment> segments) {
                           for (const Segment& segment : segments) {
                             if (segment.index == no_layer) continue;
                             point[0] = (segment.lo + segment.hi) / 2;
                             sum += weight * (segment.hi - segment.lo) * frame.girth(0, point[0]) *
                                    (scalar_ != nullptr ? scalar_->at(point) : stored(at));
                           }
                         });
    return sum / (cell.width(0) * frame.girth(0, cell.centre()[0]));
  }

  const Scene* scene_;
  const Coverage* coverage_;
  const Density* density_;
  const Scalar* scalar_;
  Box box_;
  bool on_cells_ = false;
  Box stored_;
  std::vector<double> data_;
};

}  // namespace

double density_on_node(const Scene& scene, const Scalar& density, Int3 at) {
  if (!density.varies()) return density.constant;
  const Vec3 point = scene.grid.position(at);
  const double value = density.function(point);
  if (std::isfinite(value)) return value;
  // A density may be singular on a fixed wall, where it does not enter the equations.
  return scene.fixed_walls_at(at) != 0 ? 0 : density.at(point);
}

void Moments::merge(const Moments& other) {
  net += other.net;
  absolute += other.absolute;
  kink_energy += other.kink_energy;
  for (int axis = 0; axis < 3; ++axis) {
    dipole[axis] += other.dipole[axis];
    first[axis] += other.first[axis];
    second[axis] += other.second[axis];
  }
}

SampleDensity cell_by_cell(const Scene& scene, const Coverage& coverage) {
  return [&](const Density& density, const Box& box) {
    return DensitySampler(scene, coverage, density, box).sample();
  };
}

void add_sampled_density(const Scene& scene, const Scales& scales, const SampleDensity& sample,
                         const Density& stated, const Box& box, std::span<double> charges,
                         Moments& moments) {
  if (stated.is_background()) return;
  const Grid& grid = scene.grid;
  const Density density = scene.on_grid(stated);
  const Box near = grid.stated_box().intersection(
      density.shape ? nodes_near(grid, density.shape->bounds(), 1) : grid.box());
  for_each_image(scene.lattice, box, [&](const Box& image) {
    const Box part = image.intersection(near);
    if (part.empty()) return;
    const std::vector<double> values = sample(density, part);
    // Each row has sums of its own, so that the total does not depend on the threads.
    std::vector<Moments> rows(static_cast<std::size_t>(part.size() / part.extent(0)));
    parallel_for(std::ssize(rows), [&](Index row) {
      Moments sums;
      Index index = row * part.extent(0);
      for (Int3 at = part.node(index); at[0] < part.hi[0]; ++at[0]) {
        const double charge = scales.density * values[index++];
        double& total = charges[box.linear_index(scene.lattice.wrapped(at))];
        total = zero_if_cancelled(total + charge, charge);
        sums.add(charge, way_between(scene.frame.bounds.lo, grid.position(at)));
      }
      rows[row] = sums;
    });
    for (const Moments& row : rows) moments.merge(row);
  });
}

}  // namespace poisson3d
