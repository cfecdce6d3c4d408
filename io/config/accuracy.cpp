#include "io/config/accuracy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "solver/analysis/limits.hpp"

namespace poisson3d::io {
namespace {

constexpr double best_accuracy = 1e-10;
/// Around what a grid holds, as a part of its longest side.
constexpr double margin_of_a_box = 0.125;
/// The part of the accuracy that the padding of free space may take.
constexpr double share_of_free_space = 0.2;

/// The bounds of all that a config holds or asks about.
class Contents {
 public:
  Contents(const Config& config, const Value& grid) : grid_(&grid) {
    const Structure& structure = config.problem.structure;
    if (!constant_of(structure.permittivity)) refuse("the permittivity varies all over space");
    for (const Electrode& electrode : structure.electrodes)
      add(electrode.shape, "electrode '" + electrode.name + "'");
    // A medium goes on behind the walls, so it need not end.
    for (const Material& material : structure.materials) {
      material.shape->for_each_primitive(
          Bounds::of(structure.grid), Shape::Holes::visited, [&](const Shape& part) {
            bounds_ = bounds_.hull(part.bounds().intersection(material.shape->bounds()));
          });
    }
    for (const auto& space_charge : config.problem.sources.space_charges) {
      for (const Density& density : space_charge->densities) {
        add(std::holds_alternative<Dataset>(density.value) ? nullptr : density.shape,
            density.label);
      }
      for (const Charges& list : space_charge->charges) {
        for (const PointCharge& point : list.points) bounds_ = bounds_.hull(Bounds::at(point.at));
      }
    }
    if (bounds_.width(0) < 0) refuse("there is no electrode, material or source to lay it around");
    for (const NamedProbe& probe : config.output.probes)
      bounds_ = bounds_.hull(Bounds::at(probe.at));
    for (const SliceRequest& slice : config.output.slices) {
      if (slice.position == default_plane(structure.grid).second) continue;
      bounds_.lo[slice.axis] = smaller(bounds_.lo[slice.axis], slice.position);
      bounds_.hi[slice.axis] = larger(bounds_.hi[slice.axis], slice.position);
    }
  }

  const Bounds& bounds() const { return bounds_; }

  [[noreturn]] void refuse(const std::string& cause) const {
    grid_->fail("grid needs a 'size', since " + cause, "add 'grid: {size: ..., origin: ...}'");
  }

 private:
  void add(const ShapePtr& shape, const std::string& label) {
    if (!shape || !std::isfinite(length_of(way_between(shape->bounds().lo, shape->bounds().hi))))
      refuse(label + " reaches as far as the grid does");
    bounds_ = bounds_.hull(shape->bounds());
  }

  const Value* grid_;
  Bounds bounds_ = Bounds::nowhere();
};

}  // namespace

double read_accuracy(const Value& value) {
  const double accuracy = value.number();
  if (accuracy < best_accuracy || accuracy >= 1)
    value.fail(fmt::format("the accuracy is {}, but must be from {:g} to under 1", accuracy,
                           best_accuracy),
               "it is a part of each figure's scale, such as 1e-3 for 0.1%");
  return accuracy;
}

double tolerance_for(double accuracy) { return larger(2e-3 * accuracy, 1e-11); }

void fit_settings_to_search(Config& config, std::vector<std::string>& warnings) {
  Settings& settings = config.settings;
  if (settings.method == Method::jacobi) {
    warnings.emplace_back(
        "'accuracy' takes multigrid in place of jacobi, which would take too long on its grids");
    settings.method = Method::multigrid;
  }
  if (settings.precision != Precision::float64 || settings.stop != Stop::max_error)
    warnings.emplace_back(
        "'accuracy' solves in float64 with 'stop: max_error', since its bars must hold the "
        "solver's error");
  settings.precision = Precision::float64;
  settings.stop = Stop::max_error;
  settings.may_estimate = true;
  settings.tolerance = smaller(settings.tolerance, tolerance_for(config.accuracy.value().target));
}

std::vector<std::string> box_settings(const Config& config, const std::array<bool, 3>& open_axes,
                                      const Value& grid) {
  const Structure& structure = config.problem.structure;
  for (int side = 0; side < side_count; ++side) {
    const bool is_the_axis = side == lower_side(0) && structure.grid.is_axial();
    if (open_axes.at(axis_of(side)) && !is_the_axis &&
        structure.walls[side].kind != Wall::Kind::free_space)
      grid.fail(
          fmt::format("grid needs a 'size', to say where the wall {} lies", wall_names.at(side)),
          "add 'grid: {size: ..., origin: ...}', or 'boundary: free_space'");
  }
  Bounds box = Contents(config, grid).bounds();
  double longest = 0;
  for (int axis = 0; axis < 3; ++axis)
    longest = open_axes.at(axis) ? larger(longest, box.width(axis)) : longest;
  // A lone point charge has no size of its own.
  const double margin = longest > 0 ? margin_of_a_box * longest : 1;
  box = box.grown({margin, margin, margin});
  if (structure.grid.is_axial()) box.lo[0] = 0;
  Vec3 origin{};
  Vec3 size{1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (!open_axes.at(axis)) continue;
    origin[axis] = box.lo[axis];
    size[axis] = box.width(axis);
  }
  return {fmt::format("grid.size=[{}]", fmt::join(size, ", ")),
          fmt::format("grid.origin=[{}]", fmt::join(origin, ", "))};
}

void choose_first_grid(Config& config, const std::array<bool, 3>& open_axes) {
  Accuracy& accuracy = config.accuracy.value();
  Structure& structure = config.problem.structure;
  GridLadder::Wishes wishes{accuracy.target, open_axes};
  for (const NamedProbe& probe : config.output.probes) wishes.probes.push_back(probe.at);
  wishes.must_be_even = config.settings.method == Method::direct;
  accuracy.ladder = GridLadder(config.problem, wishes);
  structure.grid = accuracy.ladder.grid(accuracy.ladder.first_parts());
  structure.free_space_error =
      share_of_free_space * accuracy.target / free_space_factor(structure, wishes.probes);
}

}  // namespace poisson3d::io
