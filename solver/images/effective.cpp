#include "solver/images/effective.hpp"

#include "solver/core/chunks.hpp"
#include "solver/images/scheme_solver.hpp"
#include "solver/model/text.hpp"

namespace poisson3d {
namespace {

double count_of(Int3 voxels) { return 1.0 * voxels[0] * voxels[1] * voxels[2]; }

/// An image on a back end, and the figures that have been found of it.
class Bounder {
 public:
  Bounder(Backend& backend, const Image& image, const ImageSettings& settings,
          ImageObserver& observer)
      : backend_(&backend),
        image_(&image),
        settings_(&settings),
        observer_(&observer),
        found_{Status::converged, image.voxels, image.phases},
        voxels_(subdivided(image, settings)) {
    upload_phases();
    std::vector<double> values;
    for (const Phase& phase : image.phases)
      values.push_back(phase.value > 0 ? phase.value / unit() : 0);
    values_ = Field<double>(backend, values);
    const double longest = std::ranges::max(image.voxel_size);
    for (int axis = 0; axis < 3; ++axis)
      steps_[axis] = image.voxel_size[axis] / longest * image.voxels[axis] / voxels_[axis];
  }

  Effective find() && {
    if (settings_->is_periodic) {
      bound({0, 1, 2});
      std::array<Vec3, 3>& tensor = found_.tensor.emplace(off_diagonal_);
      for (int axis = 0; axis < 3; ++axis) tensor[axis][axis] = along_[axis].conductivity();
    } else {
      for (const int axis : settings_->axes) bound({axis});
    }
    for (const int axis : settings_->axes) found_.axes.push_back(along_[axis]);
    return std::move(found_);
  }

 private:
  double unit() const { return found_.largest_value(); }
  bool is_flat(int axis) const { return voxels_[axis] == 1; }
  bool shows(int axis) const {
    return observer_->wants_fields() && std::ranges::count(settings_->axes, axis) > 0;
  }

  // Two voxels in a period would be neighbours on both sides, so such an image is laid twice.
  void upload_phases() {
    phases_ =
        Field<std::uint8_t>(*backend_, Layout::dense(Box::of(image_->voxels)), Contents::unset);
    phases_.write(phases_.layout().box, image_->phase_numbers);
    Int3 parts{};
    Int3 counts = voxels_;
    for (int axis = 0; axis < 3; ++axis) {
      parts[axis] = voxels_[axis] / image_->voxels[axis];
      if (settings_->is_periodic && counts[axis] == 2) counts[axis] = 4;
    }
    if (counts == image_->voxels) return;
    Field<std::uint8_t> fine(*backend_, Layout::dense(Box::of(counts)), Contents::unset);
    backend_->run(Domain::over(fine.layout()), Subdivide{phases_.view(), parts, fine.view()});
    phases_ = std::move(fine);
  }

  /// Nothing varies along a flat axis, and as a periodic one it has one plane of corners.
  VoxelGrid grid_for(int driven) const {
    VoxelGrid grid{phases_.view(), values_.view()};
    for (int axis = 0; axis < 3; ++axis) {
      grid.shape[axis] = steps_[0] * steps_[1] * steps_[2] / (steps_[axis] * steps_[axis]);
      grid.ends[axis] = settings_->is_periodic ? VoxelGrid::periodic
                        : axis == driven       ? VoxelGrid::driven
                        : is_flat(axis)        ? VoxelGrid::periodic
                                               : VoxelGrid::insulating;
    }
    return grid;
  }

  double length(int axis) const { return steps_[axis] * phases_.layout().box.extent(axis); }
  double conductivity_of(double power, int first, int second) const {
    return unit() * power * length(first) * length(second) / (length(0) * length(1) * length(2));
  }

  /// For axes that share their ends. Along a flat one, all voxels lie side by side.
  void bound(const std::vector<int>& all) {
    std::vector<int> axes;
    for (const int axis : all) {
      along_[axis] = {axis};
      if (is_flat(axis)) {
        along_[axis] = {axis, found_.porosity(), found_.mean_value(), found_.mean_value()};
        if (shows(axis)) show_side_by_side(axis);
      } else {
        axes.push_back(axis);
      }
    }
    if (axes.empty()) return;
    bound_by<CellScheme>(axes);
    if (std::ranges::any_of(axes, [&](int axis) { return along_[axis].percolates(); }))
      bound_by<NodeScheme>(axes);
  }

  template <class Scheme>
  void bound_by(const std::vector<int>& axes) {
    constexpr bool is_lower = std::is_same_v<Scheme, CellScheme>;
    SchemeSolver<Scheme> solver(*backend_, grid_for(axes.front()), axes, *settings_, image_->place);
    for (const int axis : axes) {
      const std::string name =
          std::string(is_lower ? "the lower" : "the upper") + " bound along " + axis_names.at(axis);
      const auto [status, power, error] = solver.solve(axis, *settings_, observer_->watch(name));
      if (status != Status::converged) {
        found_.status = status;
        found_.warnings.push_back("not converged: " + name +
                                  " is too large; raise solver.max_iterations");
      }
      Transport& along = along_[axis];
      if constexpr (is_lower) {
        along.connected_porosity =
            solver.connected(axis) / count_of(phases_.layout().box.extents());
        along.lower = conductivity_of(power - error, axis, axis);
        if (shows(axis)) show(solver, axis);
      } else {
        along.upper = conductivity_of(power, axis, axis);
        along.lower = smaller(along.lower, along.upper);
      }
    }
    for (const int a : axes) {
      for (const int b : axes) {
        if (a >= b || !along_[a].percolates() || !along_[b].percolates()) continue;
        off_diagonal_[b][a] = off_diagonal_[a][b] +=
            conductivity_of(solver.mutual_power(a, b), a, b) / 2;
      }
    }
  }

  /// The fields are for a fall of 1 across the image, in the unit of the voxels' size.
  void show(const SchemeSolver<CellScheme>& solver, int axis) const {
    const double repeats = 1.0 * phases_.layout().box.extent(axis) / voxels_[axis];
    Vec3 flux_for_flow{};
    for (int along = 0; along < 3; ++along) {
      flux_for_flow[along] = repeats * unit() * steps_[along] /
                             (steps_[0] * steps_[1] * steps_[2]) /
                             std::ranges::max(image_->voxel_size);
    }
    for (const Box& chunk : chunks_of(Box::of(voxels_))) {
      Field<double> potentials(*backend_, Layout::dense(chunk), Contents::unset);
      Field<double> fluxes(*backend_,
                           Layout::dense(chunk.with(0, 3 * chunk.lo[0], 3 * chunk.hi[0])),
                           Contents::unset);
      backend_->run(Domain::over(potentials.layout()),
                    SampleVoxels{solver.scheme(), solver.potential(axis), flux_for_flow,
                                 potentials.view(), fluxes.view()});
      std::vector<double> values = potentials.read();
      for (double& value : values) value = repeats * value - (repeats - 1);
      observer_->take_fields(axis, chunk, values, fluxes.read());
    }
  }

  void show_side_by_side(int axis) const {
    for (const Box& chunk : chunks_of(Box::of(voxels_))) {
      std::vector<double> potentials;
      std::vector<double> fluxes(static_cast<std::size_t>(3 * chunk.size()));
      for (const std::uint8_t phase : phases_.read(chunk)) {
        const double value = image_->phases[phase].value;
        fluxes[3 * potentials.size() + axis] = value / image_->voxel_size[axis];
        potentials.push_back(value > 0 ? 0.5 : not_a_number);
      }
      observer_->take_fields(axis, chunk, potentials, fluxes);
    }
  }

  Backend* backend_;
  const Image* image_;
  const ImageSettings* settings_;
  ImageObserver* observer_;
  Effective found_;
  Int3 voxels_;
  Vec3 steps_{};  ///< Of a subdivided voxel, over the longest side of a whole one.
  Field<std::uint8_t> phases_;
  Field<double> values_;
  std::array<Transport, 3> along_{};
  std::array<Vec3, 3> off_diagonal_{};
};

}  // namespace

Int3 subdivided(const Image& image, const ImageSettings& settings) {
  Int3 counts = image.voxels;
  for (int& count : counts) count *= count > 1 ? settings.parts : 1;
  return counts;
}

Machine machine_for(const MachineRequest& request, const Image& image,
                    const ImageSettings& settings) {
  constexpr double cpu_seconds_for_an_unknown = 3e-6;
  const double voxels = count_of(subdivided(image, settings));
  const double unknowns = voxels * Effective{.phases = image.phases}.porosity();
  const auto axes = settings.is_periodic ? 3 : static_cast<int>(settings.axes.size());
  const auto plan_on = [&](Backend& backend) {
    const double vertices = settings.is_periodic ? unknowns : unknowns / 8;
    require_room_for_image(backend, scheme_bytes(voxels, unknowns, vertices, 1), image.place);
    return Plan{};
  };
  const Plan rough{.cpu_seconds = cpu_seconds_for_an_unknown * unknowns * axes};
  return Machine::choose(request, rough.is_small(), plan_on);
}

Effective find_effective(Backend& backend, const Image& image, const ImageSettings& settings,
                         ImageObserver& observer) {
  return Bounder(backend, image, settings, observer).find();
}

}  // namespace poisson3d
