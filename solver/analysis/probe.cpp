#include "solver/analysis/solution.hpp"
#include "solver/assembly/medium.hpp"

namespace poisson3d {
namespace {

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

/// The 4 x 4 x 4 nodes around a point.
class Neighbourhood {
 public:
  Neighbourhood(const Blueprint& blueprint, NodeValues values)
      : blueprint_(&blueprint),
        grid_(&blueprint.problem.grid),
        frame_(Frame::of(*grid_)),
        box_(values.box),
        medium_(blueprint.problem, box_),
        potential_(std::move(values.potential)),
        field_(std::move(values.field)) {}

  Probe trilinear(const Vec3& point) const {
    Probe probe;
    grid_->for_each_corner(point, [&](Int3 at, double weight) {
      probe.potential += weight * potential_[box_.rank(at)];
      for (int axis = 0; axis < 3; ++axis) probe.field[axis] += weight * field_at(at)[axis];
    });
    return probe;
  }

  /// At a point outside the electrodes.
  Probe in_free_space(const Vec3& point) const {
    bool plain = true;
    grid_->for_each_corner(point,
                           [&](Int3 at, double) { plain = plain && shares_region(point, at); });
    std::vector<Int3> nodes;
    if (!plain) {
      for_each_node(box_, [&](Int3 at) {
        if (shares_region(point, at)) nodes.push_back(at);
      });
    }
    Probe probe = nodes.empty() ? trilinear(point) : extrapolate(point, nodes);
    for (int axis = 0; axis < 3; ++axis) {
      if (is_in_thin_layer(point, axis)) cross_layer(point, axis, probe);
    }
    return probe;
  }

  bool is_all_covered(const Vec3& point) const {
    bool covered = true;
    grid_->for_each_corner(point, [&](Int3 at, double) {
      covered = covered && blueprint_->is_covered(blueprint_->lattice.wrapped(at));
    });
    return covered;
  }

 private:
  Vec3 field_at(Int3 at) const {
    const Index first = 3 * box_.rank(at);
    return {field_[first], field_[first + 1], field_[first + 2]};
  }

  bool shares_region(const Vec3& point, Int3 at) const {
    const Layers& materials = medium_.materials();
    const Vec3 node = grid_->position(at);
    return !blueprint_->is_covered(blueprint_->lattice.wrapped(at)) &&
           materials.at(frame_, point) == materials.at(frame_, node) &&
           !are_distinct_media(medium_.at_point(materials, point),
                               medium_.at_point(materials, node)) &&
           !is_screened_off(point, node);
  }

  /// Whether the point's material holds fewer than two nodes along an axis, with no electrode near.
  bool is_in_thin_layer(const Vec3& point, int axis) const {
    const int material = medium_.materials().at(frame_, point);
    bool is_clear = true;
    for_each_node(box_, [&](Int3 at) {
      is_clear = is_clear && !blueprint_->is_covered(blueprint_->lattice.wrapped(at));
    });
    int inside = 0;
    Vec3 moved = point;
    for (int index = box_.lo[axis]; index < box_.hi[axis]; ++index) {
      moved[axis] = grid_->coordinate(axis, index);
      inside += static_cast<int>(medium_.materials().at(frame_, moved) == material);
    }
    return is_clear && inside < 2;
  }

  /// The flux along a link is the same all the way, so each part takes its share of the drop.
  void cross_layer(const Vec3& point, int axis, Probe& probe) const {
    const Layers& materials = medium_.materials();
    const int below = std::min(grid_->locate(axis, point[axis]).below, grid_->nodes[axis] - 2);
    const double way = grid_->index(axis, point[axis]) - below;
    Vec3 foot = point;
    foot[axis] = grid_->coordinate(axis, below);
    probe.potential = probe.field[axis] = 0;
    grid_->for_each_corner(foot, [&](Int3 at, double weight) {
      Int3 next = at;
      ++next[axis];
      const double flux = (potential_[box_.rank(at)] - potential_[box_.rank(next)]) *
                          medium_.along_link(materials, at, axis, {0, 1});
      const double drop =
          way > 0 ? flux * way / medium_.along_link(materials, at, axis, {0, way}) : 0;
      probe.potential += weight * (potential_[box_.rank(at)] - drop);
      probe.field[axis] += weight * flux / medium_.at_point(materials, point) /
                           (grid_->spacing[axis] * blueprint_->problem.metres());
    });
  }

  /// Whether the way from one point to another, along x, y and then z, passes through an electrode.
  bool is_screened_off(Vec3 from, const Vec3& to) const {
    Intervals inside;
    for (int axis = 0; axis < 3; from[axis] = to[axis], ++axis) {
      for (const Electrode& electrode : blueprint_->problem.electrodes) {
        electrode.shape.intersect(frame_, {from, axis}, inside);
        const auto blocks = [&](const Interval& piece) {
          return piece.lo > std::min(from[axis], to[axis]) &&
                 piece.hi < std::max(from[axis], to[axis]);
        };
        if (std::ranges::any_of(inside, blocks)) return true;
      }
    }
    return false;
  }

  /// The potential comes from each node's, by the trapezoid rule on the field in between.
  Probe extrapolate(const Vec3& point, const std::vector<Int3>& nodes) const {
    const auto offset = [&](Int3 at) {
      return Vec3{at[0] - grid_->index(0, point[0]), at[1] - grid_->index(1, point[1]),
                  at[2] - grid_->index(2, point[2])};
    };
    const auto weight = [&](Int3 at) {
      const Vec3 d = offset(at);
      return std::pow(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.25, -3);
    };
    PlaneFit fit;
    for (const Int3 at : nodes) fit.add(offset(at), field_at(at), weight(at));
    Probe probe{0, fit.at_origin()};
    double total = 0;
    for (const Int3 at : nodes) {
      double value = potential_[box_.rank(at)];
      for (int axis = 0; axis < 3; ++axis) {
        const double length =
            offset(at)[axis] * grid_->spacing[axis] * blueprint_->problem.metres();
        value += (field_at(at)[axis] + probe.field[axis]) / 2 * length;
      }
      probe.potential += weight(at) * value;
      total += weight(at);
    }
    probe.potential /= total;
    return probe;
  }

  const Blueprint* blueprint_;
  const Grid* grid_;
  Frame frame_;
  Box box_;
  Medium medium_;
  std::vector<double> potential_, field_;
};

/// The points of free space right beside a point of an electrode: none, unless it is on the
/// surface.
std::vector<Vec3> just_outside(const Problem& problem, const Shape& shape, const Vec3& point) {
  const Frame frame = Frame::of(problem.grid);
  std::vector<Vec3> points;
  for (int side = 0; side < side_count; ++side) {
    const int axis = axis_of(side);
    Vec3 moved = point;
    moved[axis] += (is_upper(side) ? 10 : -10) * frame.tolerance[axis];
    if (problem.grid.spans(axis, moved[axis]) && !shape.contains(frame, moved))
      points.push_back(moved);
  }
  return points;
}

double strength(const Vec3& field) { return std::hypot(field[0], field[1], field[2]); }

}  // namespace

Probe interpolate_probe(const Blueprint& blueprint, NodeValues values,
                        const std::vector<double>& electrode_potentials, const Vec3& point) {
  const Problem& problem = blueprint.problem;
  const Neighbourhood near(blueprint, std::move(values));
  const int electrode = electrode_containing(problem, Frame::of(problem.grid), point);
  if (electrode == no_electrode) return near.in_free_space(point);
  Probe probe{electrode_potentials[electrode], {}};
  for (const Vec3& beside : just_outside(problem, problem.electrodes[electrode].shape, point)) {
    const Vec3 field =
        near.is_all_covered(point) ? near.trilinear(point).field : near.in_free_space(beside).field;
    if (strength(field) > strength(probe.field)) probe.field = field;
  }
  return probe;
}

}  // namespace poisson3d
