// An open wall is exact only for a potential that falls as 1/r from its centre. On a sphere of
// radius R it sends back l / (l + 1) of any other multipole of order l. So a charge q at a distance
// d from the centre feels a false potential of q d^2 / (2 R^3) from its own dipole, and so on. Over
// q / a, which is the size of the true potential within the distance a, that is the error.

#include <set>

#include "solver/diagnosis/warnings.hpp"

namespace poisson3d {
namespace {

constexpr double least_error_worth_a_warning = 0.004;
const char* const remedy = "use 'free_space' in place of 'open'";

class OpenWalls {
 public:
  explicit OpenWalls(const Scene& scene) : scene_(&scene), open_(scene.sides_of(Wall::Kind::open)) {
    for (int side = 0; side < side_count; ++side) {
      if (has_side(open_, side)) center_ = open_center(scene.stated, side);
    }
    // Beside a wall that takes up flux, each charge has an opposite image, and the two are a
    // dipole.
    for (int side = 0; side < side_count; ++side) {
      if (is_conducting(side)) center_[axis_of(side)] = position_of(side);
    }
    for (int side = 0; side < side_count; ++side) {
      if (has_side(open_, side))
        nearest_ = smaller(nearest_, std::fabs(position_of(side) - center_[axis_of(side)]));
    }
  }

  /// The relative error for charge with these moments.
  double error_for(const Moments& moments) const {
    if (moments.absolute == 0) return 0;
    double dipole_squared = 0;
    Vec3 spread{};  // The mean square distance from the centre.
    for (int axis = 0; axis < 3; ++axis) {
      const double center = center_[axis] - scene_->grid[axis].start();
      const double mean = moments.first[axis] / moments.absolute;
      spread[axis] = moments.second[axis] / moments.absolute - 2 * mean * center + center * center;
      const double dipole =
          larger(std::fabs(mean - center),
                 std::fabs(moments.dipole[axis] - moments.net * center) / moments.absolute);
      if (has_kind(axis, Wall::Kind::insulating)) continue;  // The mirror image cancels it.
      const bool has_image = is_conducting(lower_side(axis)) || is_conducting(upper_side(axis));
      dipole_squared += (has_image ? 2 : 1) * dipole * dipole;
    }
    const double size_squared = larger(spread[0] + spread[1] + spread[2], 0.0);
    const double quadrupole_squared =
        1.5 * std::pow(length_of(spread), 2) - size_squared * size_squared / 2;
    return reflected(dipole_squared, quadrupole_squared, std::sqrt(size_squared));
  }

  /// Likewise for the dipole that a charge at the centre induces in a material.
  double error_for(const Material& material) const {
    const std::optional<double> background = constant_of(scene_->permittivity);
    if (!background || !material.permittivity || material.permittivity->varies()) return 0;
    const double own = material.permittivity->constant;
    const Bounds bounds = material.shape->bounds().intersection(scene_->frame.bounds);
    const double distance = length_of(way_between(center_, bounds.nearest_to(center_)));
    const double volume =
        larger(bounds.width(0), 0.0) * larger(bounds.width(1), 0.0) * larger(bounds.width(2), 0.0);
    if (distance == 0) return 0;
    const double dipole = std::fabs(own - *background) / (own + *background) *
                          smaller(2 * distance, volume / (8 * distance * distance));
    return reflected(dipole * dipole, 0, distance);
  }

  bool has_kind(int axis, Wall::Kind kind) const {
    return (scene_->sides_of(kind) & axis_bits(axis)) != 0;
  }

 private:
  double position_of(int side) const { return scene_->frame.bounds.place_of(side); }
  bool is_conducting(int side) const {
    const Wall& wall = scene_->walls[side];
    return wall.kind != Wall::Kind::open && wall.kind != Wall::Kind::periodic &&
           !wall.has_given_flux();
  }

  double reflected(double dipole_squared, double quadrupole_squared, double size) const {
    const double radius = 1.2 * nearest_;  // Of the sphere that is most like the box.
    const double screened = std::exp(-2 * larger(nearest_ - size, 0.0) / scene_->screening_length);
    return screened * size *
           (dipole_squared / 2 / std::pow(radius, 3) +
            quadrupole_squared * 2 / 3 / std::pow(radius, 5));
  }

  const Scene* scene_;
  unsigned open_;
  Vec3 center_{};
  double nearest_ = infinity;  ///< From the centre to an open wall.
};

/// Why the potential cannot fall as 1/r at all; empty if it can.
std::string obstacle_to_decay(const Scene& scene, const Sources& sources) {
  const unsigned open = scene.sides_of(Wall::Kind::open);
  for (int axis = 0; axis < 3; ++axis) {
    if ((open & ~axis_bits(axis)) == 0) continue;
    if (scene.grid.is_axial() && axis == 1) continue;
    if (scene.stated.grid[axis].is_flat()) return "on a flat grid";
    if (scene.is_periodic(axis)) return "beside a periodic axis";
    if (scene.walls[lower_side(axis)].has_given_flux() &&
        scene.walls[upper_side(axis)].has_given_flux())
      return std::string("between the facing mirror planes on ") + axis_names.at(axis) +
             ", which repeat the problem without end";
    for (const int side : {lower_side(axis), upper_side(axis)}) {
      if (!sources.walls[side].is(0) && !sources.walls[side].varies())
        return std::string("beside ") + wall_names[side] + ", whose value is not 0";
    }
  }
  return {};
}

void warn_of_open_walls_touched(const Discretization& discretization, Warnings& warnings) {
  const Scene& scene = discretization.scene;
  std::set<std::array<int, 2>> touching;
  for (const Span& span : discretization.coverage.spans()) {
    for (int side = 0; side < side_count; ++side) {
      Int3 at = span.first;
      if (is_upper(side)) at[0] += span.length - 1;
      if (scene.walls[side].kind == Wall::Kind::open && scene.lattice.on_wall(at, side))
        touching.insert({span.electrode, side});
    }
  }
  for (const auto& [electrode, side] : touching) {
    warnings.push_back(label_of(scene.electrodes[electrode]) + " touches the open wall " +
                       wall_names[side] +
                       ", which assumes that all charge is well inside the grid; " + remedy);
  }
}

}  // namespace

void warn_of_open_walls(const Discretization& discretization, const Sources& sources,
                        const Moments& moments, Warnings& warnings) {
  const Scene& scene = discretization.scene;
  if (scene.sides_of(Wall::Kind::open) == 0) return;
  warn_of_open_walls_touched(discretization, warnings);
  if (const std::string obstacle = obstacle_to_decay(scene, sources); !obstacle.empty()) {
    warnings.push_back("an open wall assumes a potential that falls as 1/r, which it does not " +
                       obstacle + "; " + remedy +
                       ", or give the wall a potential or a normal_derivative");
    return;
  }
  const OpenWalls walls(scene);
  std::pair<double, std::string> worst{walls.error_for(moments), "the charge"};
  // An electrode's charge is taken to lie evenly on its contacts.
  std::vector<Moments> surfaces(scene.electrodes.size());
  for (const Contact& contact : discretization.contacts) {
    surfaces[contact.electrode].add(
        scene.grid.area(contact.at, axis_of(contact.side)),
        way_between(scene.frame.bounds.lo, scene.grid.position(contact.at)));
  }
  for (std::size_t e = 0; e < surfaces.size(); ++e)
    worst = std::max(worst, {walls.error_for(surfaces[e]), label_of(scene.electrodes[e])});
  for (const Material& material : scene.materials)
    worst = std::max(worst, {walls.error_for(material), material.label});
  if (worst.first < least_error_worth_a_warning) return;
  const char* size = worst.first < 0.01 ? "up to 1%" : worst.first < 0.1 ? "1 to 10%" : "over 10%";
  warnings.push_back(std::string("the open walls are near enough to matter, perhaps by ") + size +
                     ", since " + worst.second +
                     " lies far from the center that they assume; a finer grid does not "
                     "reduce that: " +
                     remedy + ", or enlarge the grid");
}

}  // namespace poisson3d
