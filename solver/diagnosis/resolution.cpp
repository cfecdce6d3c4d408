// What the grid is too coarse for.

#include "solver/diagnosis/warnings.hpp"

namespace poisson3d {
namespace {

/// A mesh that is curved or tilted has no plane to move onto.
bool lies_between_planes(const Grid& grid, const Shape& sheet) {
  const Vec3 widths = way_between(sheet.bounds().lo, sheet.bounds().hi);
  if (sheet.recipe().kind != "cylinder" &&
      std::ranges::min(widths) > grid.least_step() * snap_distance)
    return false;
  for (int axis = 0; axis < 3; ++axis) {
    const double index = grid[axis].index(sheet.bounds().lo[axis]);
    if (index == std::round(index) && index == grid[axis].index(sheet.bounds().hi[axis]))
      return false;
  }
  return true;
}

/// Round and under a cell across, or else thinner than a cell along two axes.
bool is_thin_wire(const Grid& grid, const Shape& part) {
  int thin_axes = 0;
  bool is_round = false;
  for (int axis = 0; axis < 3; ++axis) {
    const double cell = grid[axis].step_at(part.bounds().centre()[axis]) * (1 - snap_distance);
    if (2 * part.radius_along(axis) < cell) return true;
    is_round = is_round || part.radius_along(axis) < infinity;
    thin_axes += static_cast<int>(part.bounds().width(axis) < cell);
  }
  return !is_round && thin_axes >= 2;
}

/// Whether a part of an electrode makes no difference: no grid line meets it, and the rest of the
/// electrode does not surround it.
bool is_missed(const Discretization& discretization, const Shape& part) {
  const Scene& scene = discretization.scene;
  const Box near = nodes_near(scene.grid, part.bounds(), 0.999);
  Intervals inside;
  for (int axis = 0; axis < 3; ++axis) {
    // The middle of the bounds is where a line most likely meets it, so the search starts there.
    const Box starts = near.with(axis, 0, 1);
    for (Index i = 0; i < starts.size(); ++i) {
      const Int3 start = starts.node((i + starts.size() / 2) % starts.size());
      part.intersect_closed(scene.frame, {scene.grid.position(start), axis}, inside);
      if (!inside.empty()) return false;
    }
  }
  bool is_surrounded = true;
  for_each_node(near, [&](Int3 at) {
    is_surrounded = is_surrounded && discretization.coverage.covers(scene.lattice.wrapped(at));
  });
  return !is_surrounded;
}

/// What the grid and the shunts make badly of an electrode.
struct Faults {
  bool has_loose_sheet = false;
  bool has_thin_wire = false;
  std::vector<Vec3> missed_parts;
};

Faults faults_of(const Discretization& discretization, const Electrode& electrode) {
  const Scene& scene = discretization.scene;
  Faults faults;
  electrode.shape->for_each_primitive(
      scene.frame.with_slack(), Shape::Holes::skipped, [&](const Shape& part) {
        if (discretization.shunts.followed_parts.contains(&part)) return;
        if (part.is_sheet(scene.frame) && lies_between_planes(scene.grid, part))
          faults.has_loose_sheet = true;
        if (is_thin_wire(scene.grid, part)) faults.has_thin_wire = true;
        if (is_missed(discretization, part)) faults.missed_parts.push_back(part.bounds().centre());
      });
  return faults;
}

/// The longest step of the axes along which the answer may vary. A few cells between mirror planes
/// or periodic walls are taken to stand for a direction in which it does not.
double longest_step_in_use(const Scene& scene) {
  double longest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const bool repeats = scene.is_periodic(axis) || (scene.sides_of(Wall::Kind::insulating) &
                                                     axis_bits(axis)) == axis_bits(axis);
    if (!repeats || scene.grid[axis].cells() > 4)
      longest = larger(longest, scene.grid[axis].least_step());
  }
  return longest;
}

}  // namespace

bool misses_a_part(const Discretization& discretization) {
  const Scene& scene = discretization.scene;
  Warnings warnings;
  warn_of_short_screening(scene, warnings);
  warn_of_fine_dataset(scene.stated, warnings);
  return !warnings.empty() ||
         std::ranges::any_of(scene.electrodes, [&](const Electrode& electrode) {
           const Faults faults = faults_of(discretization, electrode);
           return faults.has_thin_wire || !faults.missed_parts.empty();
         });
}

void warn_of_no_free_node(const Discretization& discretization, Warnings& warnings) {
  if (discretization.first_unknown()) return;
  const Int3 free = discretization.scene.free_box().extents();
  if (const auto* none = std::ranges::find(free, 0); none != free.end()) {
    const std::string name = axis_names.at(none - free.begin());
    warnings.push_back("the grid has no free node, since both nodes along " + name +
                       " lie on fixed walls; if nothing varies along it, give " + name +
                       " one node, which makes it flat, or add '" + name +
                       ": insulating' to 'boundary'; else use more nodes");
    return;
  }
  warnings.emplace_back(
      "the grid has no free node: all lie on fixed walls or in electrodes; use more nodes");
}

void warn_of_thin_electrodes(const Discretization& discretization, Warnings& warnings) {
  const Scene& scene = discretization.scene;
  for (const auto& [ends, conductance] : discretization.bridges) {
    if (discretization.seams.joins(ends[0], ends[1])) continue;
    warnings.push_back("the gap between electrodes '" + scene.electrodes[ends[0]].name + "' and '" +
                       scene.electrodes[ends[1]].name +
                       "' has no node in it, so the field there is not resolved; use more nodes");
  }
  for (const Electrode& electrode : scene.electrodes) {
    const auto [sheet, wire, missed] = faults_of(discretization, electrode);
    const std::string subject = label_of(electrode);
    if (sheet) {
      warnings.push_back(subject +
                         " is a sheet between node planes, so its edges are resolved "
                         "badly; move it onto a node plane");
    }
    if (wire) {
      warnings.push_back(subject +
                         " has a wire or a ball thinner than a cell, whose charge depends "
                         "on the grid; use more nodes");
    }
    if (missed.empty()) continue;
    warnings.push_back(missed_parts_text(subject, missed) +
                       ", since no grid line meets it; use more nodes, or make it larger");
  }
}

void warn_of_lost_film(Warnings& warnings) {
  warnings.emplace_back(
      "a curved or tilted layer is too thin for the nodes, and has so high a permittivity that the "
      "grid loses much of its effect; make it a floating electrode, or use more nodes");
}

void warn_of_fine_dataset(const Structure& stated, Warnings& warnings) {
  const auto* data = std::get_if<Dataset>(&stated.permittivity);
  if (data == nullptr) return;
  const auto excess = [&](int axis) {
    return stated.grid[axis].largest_step() / data->grid[axis].largest_step();
  };
  const int axis = std::ranges::max(std::array{0, 1, 2}, {}, excess);
  if (excess(axis) < 1 + snap_distance) return;
  warnings.push_back("the permittivity's dataset has a spacing of " +
                     number_text(data->grid[axis].largest_step()) + " along " +
                     axis_names.at(axis) + ", and the grid's is up to " +
                     number_text(stated.grid[axis].largest_step()) +
                     ", so its details are not resolved; lower the grid's 'spacing'");
}

void warn_of_short_screening(const Scene& scene, Warnings& warnings) {
  const double cell = longest_step_in_use(scene);
  FirstOfMany short_ones(warnings);
  const auto check = [&](const std::string& owner, double length) {
    if (length >= cell * (1 - snap_distance)) return;
    short_ones.add("the screening length" + owner + ", " + number_text(length) +
                   ", is under a cell of " + number_text(cell) +
                   ", so the layers that it makes are not resolved; use more nodes");
  };
  check("", scene.screening_length);
  for (const Material& material : scene.materials)
    check(" of " + material.label, material.screening_length.value_or(infinity));
}

}  // namespace poisson3d
