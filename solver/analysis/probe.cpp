#include "solver/analysis/flat_layer.hpp"

namespace poisson3d {
namespace {

constexpr Probe in_no_medium{not_a_number, {not_a_number, not_a_number, not_a_number}};

/// A weighted least-squares fit of a plane to each component of the field, around the origin.
class PlaneFit {
 public:
  void add(const Vec3& offset, const Vec3& field, double weight) {
    const std::array<double, 7> row{offset[0], offset[1], offset[2], 1,
                                    field[0],  field[1],  field[2]};
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 7; ++j) sums_[i][j] += weight * row[i] * row[j];
    }
  }

  /// Eliminates the slopes. A slope that the points do not determine is taken as 0.
  Vec3 at_origin() const {
    auto sums = sums_;
    for (int k = 0; k < 3; ++k) {
      const double pivot = sums[k][k] + 1e-9 * sums_[3][3];
      for (int i = k + 1; i < 4; ++i) {
        const double factor = sums[i][k] / pivot;
        for (int j = k; j < 7; ++j) sums[i][j] -= factor * sums[k][j];
      }
    }
    return {sums[3][4] / sums[3][3], sums[3][5] / sums[3][3], sums[3][6] / sums[3][3]};
  }

 private:
  std::array<std::array<double, 7>, 4> sums_{};
};

class Interpolator {
 public:
  /// For a point outside the electrodes, at the neighbourhood's centre or right beside it.
  Interpolator(const Scene& scene, const Neighbourhood& near, const Vec3& point,
               const ElectrodePotentials& electrode_potentials)
      : scene_(&scene),
        grid_(&scene.grid),
        near_(&near),
        point_(point),
        electrode_potentials_(&electrode_potentials),
        meets_zero_(near.meets_zero()) {
    if (meets_zero_) return;
    for (int axis = 0; axis < 3; ++axis) layers_.at(axis) = find_layer(scene, near, point, axis);
  }

  /// Whether it lies in a flat layer or gap whose field the nodes do not show.
  bool is_between_flat_faces() const { return std::ranges::any_of(layers_, &FlatLayer::is_thin); }

  Probe trilinear(const Vec3& point) const {
    Probe probe;
    grid_->for_each_corner(point, [&](Int3 at, double weight) {
      probe.potential += weight * near_->potential(at);
      for (int axis = 0; axis < 3; ++axis) probe.field[axis] += weight * near_->field(at)[axis];
    });
    return probe;
  }

  Probe in_free_space() const {
    const Vec3& point = point_;
    bool plain = true;
    grid_->for_each_corner(point,
                           [&](Int3 at, double) { plain = plain && shares_region(point, at); });
    const std::vector<Int3> nodes = plain ? std::vector<Int3>() : nodes_beside(point);
    if (meets_zero_ && !plain && nodes.empty()) return in_no_medium;
    Probe probe = nodes.empty() ? trilinear(point) : extrapolate(point, nodes);
    if (meets_zero_) return probe;
    for (int axis = 0; axis < 3; ++axis) {
      if (layers_.at(axis).is_thin) {
        cross_layer(point, axis, layers_.at(axis).way, probe);
      } else if (is_in_thin_layer(point, axis)) {
        cross_layer(point, axis, whole_link(*grid_, *near_, point, axis), probe);
      }
    }
    return probe;
  }

  /// Each electrode nearby gives another estimate at the centre: its own potential, carried there
  /// by the midpoint rule on the field. That one's weight grows without limit towards the surface,
  /// and is 0 a step away from it and on a node.
  void heed_surfaces(Probe& probe) const {
    const Vec3& point = point_;
    const std::vector<Neighbourhood::SurfacePoint> surfaces = near_->surfaces();
    if (surfaces.empty()) return;
    const std::vector<Int3> nodes = nodes_beside(point);
    double off_nodes = 1;
    for (const Int3 at : nodes) off_nodes = smaller(off_nodes, length_of(offset(point, at)));
    double total = 1;
    for (const auto& [electrode, at, distance] : surfaces) {
      const Vec3 middle = part_way(point, at, 0.5);
      if (!is_within_layers(at) || !shares_medium(point, middle) ||
          !shares_medium(point, part_way(point, at, 0.99)))
        continue;
      const Vec3 field = nodes.empty() ? probe.field : fit_field(middle, nodes);
      const double weight =
          off_nodes * off_nodes * (std::pow(larger(distance, snap_distance), -2) - 1);
      probe.potential +=
          weight * (electrode_potentials_->at(electrode, at) + drop(field, point, at));
      total += weight;
    }
    probe.potential /= total;
  }

  bool is_all_covered(const Vec3& point) const {
    bool covered = true;
    grid_->for_each_corner(point,
                           [&](Int3 at, double) { covered = covered && near_->is_covered(at); });
    return covered;
  }

 private:
  Vec3 offset(const Vec3& point, Int3 at) const {
    return offset_between(*grid_, point, grid_->position(at));
  }

  /// How far the potential falls from one point to another.
  double drop(const Vec3& field, const Vec3& from, const Vec3& to) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += field[axis] * (to[axis] - from[axis]);
    return sum * scene_->metres();
  }

  bool shares_medium(const Vec3& point, const Vec3& other) const {
    return near_->material(point) == near_->material(other) &&
           !are_distinct_media(near_->permittivity(point), near_->permittivity(other));
  }

  bool is_within_layers(const Vec3& place) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!layers_.at(axis).spans(place[axis])) return false;
    }
    return true;
  }

  bool shares_region(const Vec3& point, Int3 at) const {
    const Vec3 node = grid_->position(at);
    // A node on the surface of a 0 belongs to the medium beside it.
    const Vec3 seen = meets_zero_ ? part_way(node, point, 1e-3) : node;
    if (meets_zero_ && (std::isnan(near_->potential(at)) || near_->crosses_zero(point, seen)))
      return false;
    return is_within_layers(node) && !near_->is_covered(at) && shares_medium(point, seen) &&
           !near_->is_screened_off(point, node);
  }

  std::vector<Int3> nodes_beside(const Vec3& point) const {
    std::vector<Int3> nodes;
    for_each_node(near_->box(), [&](Int3 at) {
      if (shares_region(point, at)) nodes.push_back(at);
    });
    return nodes;
  }

  /// Whether the point's material holds fewer than two nodes along an axis, with no electrode near.
  bool is_in_thin_layer(const Vec3& point, int axis) const {
    const Box& box = near_->box();
    const int material = near_->material(point);
    bool is_clear = true;
    for_each_node(box, [&](Int3 at) { is_clear = is_clear && !near_->is_covered(at); });
    int inside = 0;
    Vec3 moved = point;
    for (int index = box.lo[axis]; index < box.hi[axis]; ++index) {
      moved[axis] = (*grid_)[axis].coordinate(index);
      inside += static_cast<int>(near_->material(moved) == material);
    }
    return is_clear && inside < 2;
  }

  /// The flux along a link is the same all the way, so each part takes its share of the drop.
  void cross_layer(const Vec3& point, int axis, const WayAcross& way, Probe& probe) const {
    const Axis& along = (*grid_)[axis];
    const Interval part = way.part;
    const double reached = along.index(point[axis]) - way.link;
    Vec3 foot = point;
    foot[axis] = along.coordinate(way.link);
    probe.potential = probe.field[axis] = 0;
    grid_->for_each_corner(foot, [&](Int3 at, double weight) {
      const auto potential_on = [&](int end) {
        Vec3 surface = grid_->position(at);
        surface[axis] = along.coordinate(way.link + (end == 0 ? part.lo : part.hi));
        if (way.ends.at(end) != no_electrode)
          return electrode_potentials_->at(way.ends.at(end), surface);
        Int3 node = at;
        node[axis] += end;
        return near_->potential(node);
      };
      const auto resistance_to = [&](double end) {
        return end > part.lo ? (end - part.lo) / near_->along_link(at, axis, {part.lo, end}) : 0;
      };
      const double flux = (potential_on(0) - potential_on(1)) / resistance_to(part.hi);
      probe.potential += weight * (potential_on(0) - flux * resistance_to(reached));
      probe.field[axis] += weight * flux / near_->permittivity(point, axis) /
                           (along.step(way.link) * scene_->metres());
    });
  }

  double weight_of(const Vec3& point, Int3 at) const {
    const Vec3 d = offset(point, at);
    return std::pow(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.25, -3);
  }

  Vec3 fit_field(const Vec3& point, const std::vector<Int3>& nodes) const {
    PlaneFit fit;
    for (const Int3 at : nodes) fit.add(offset(point, at), near_->field(at), weight_of(point, at));
    return fit.at_origin();
  }

  /// The potential comes from each node's, by the trapezoid rule on the field in between.
  Probe extrapolate(const Vec3& point, const std::vector<Int3>& nodes) const {
    Probe probe{0, fit_field(point, nodes)};
    double total = 0;
    for (const Int3 at : nodes) {
      const Vec3 field = part_way(near_->field(at), probe.field, 0.5);
      probe.potential +=
          weight_of(point, at) * (near_->potential(at) + drop(field, point, grid_->position(at)));
      total += weight_of(point, at);
    }
    probe.potential /= total;
    return probe;
  }

  const Scene* scene_;
  const Grid* grid_;
  const Neighbourhood* near_;
  Vec3 point_;
  const ElectrodePotentials* electrode_potentials_;
  bool meets_zero_;
  std::array<FlatLayer, 3> layers_;
};

/// The points of free space right beside a point of an electrode: none, unless it is on the
/// surface.
std::vector<Vec3> just_outside(const Scene& scene, const Vec3& point) {
  std::vector<Vec3> points;
  for (int side = 0; side < side_count; ++side) {
    const int axis = axis_of(side);
    Vec3 moved = point;
    moved[axis] += (is_upper(side) ? 10 : -10) * scene.frame.tolerance[axis];
    const std::optional<Vec3> wrapped = scene.inside(moved);
    if (wrapped && scene.electrode_containing(*wrapped) == no_electrode) points.push_back(moved);
  }
  return points;
}

}  // namespace

Probe interpolate_probe(const Scene& scene, const Neighbourhood& near,
                        const ElectrodePotentials& electrode_potentials) {
  const Vec3& point = near.centre();
  const int electrode = scene.electrode_containing(point);
  if (electrode == no_electrode) {
    const std::optional<Vec3> own = near.meets_zero() ? medium_beside(scene, point) : point;
    if (!own) return in_no_medium;
    const Interpolator values(scene, near, *own, electrode_potentials);
    Probe probe = values.in_free_space();
    if (!values.is_between_flat_faces()) values.heed_surfaces(probe);
    return probe;
  }
  Probe probe{electrode_potentials.at(electrode, point), {}};
  const std::vector<Vec3> outside = just_outside(scene, point);
  for (int axis = 0; axis < 3 && outside.empty() && electrode_potentials.varies(electrode);
       ++axis) {
    const auto potential_at = [&](double way) {
      return electrode_potentials.at(
          electrode, scene.frame.bounds.nearest_to(moved_by(point, unit_vector(axis), way)));
    };
    const Axis& along = scene.grid[axis];
    const double below = smaller(10 * along.tolerance(), point[axis] - along.start());
    const double above = smaller(10 * along.tolerance(), along.end() - point[axis]);
    probe.field[axis] =
        (potential_at(-below) - potential_at(above)) / ((below + above) * scene.metres());
  }
  for (const Vec3& beside : outside) {
    if (near.meets_zero() && near.permittivity(beside) == 0) continue;
    const Interpolator values(scene, near, beside, electrode_potentials);
    const bool nodes_show_it = values.is_all_covered(point) && !values.is_between_flat_faces();
    const Vec3 field = (nodes_show_it ? values.trilinear(point) : values.in_free_space()).field;
    if (length_of(field) > length_of(probe.field)) probe.field = field;
  }
  return probe;
}

}  // namespace poisson3d
