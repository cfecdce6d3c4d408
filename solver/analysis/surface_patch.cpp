#include "solver/analysis/surface_patch.hpp"

#include <numbers>

namespace poisson3d {
namespace {

/// In steps. The error's smooth part is missed beyond this, which costs 0.01% at a radius of 32.
constexpr int patch_reach_in_space = 8, patch_reach_in_a_plane = 16;

bool has_contact(const SurfacePatch::Site& site) {
  return std::ranges::any_of(site.arms,
                             [](const auto& arm) { return arm.electrode != no_electrode; });
}

}  // namespace

Box SurfacePatch::box_around(const Scene& scene, Int3 centre) {
  const bool is_plane = std::ranges::min(scene.lattice.count) == 1;
  const int reach = is_plane ? patch_reach_in_a_plane : patch_reach_in_space;
  const auto is_mirror = [&](int side) {
    return scene.stated.walls[side].kind == Wall::Kind::insulating;
  };
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const int count = scene.lattice.count[axis];
    const auto room_beyond = [&](int side) {
      if (scene.is_periodic(axis)) return count == 1 ? 0 : reach;
      if (!is_mirror(side)) return 0;
      return is_mirror(opposite(side)) ? reach : count - 1;
    };
    box = box.with(axis, larger(centre[axis] - reach, -room_beyond(lower_side(axis))),
                   smaller(centre[axis] + reach + 1, count + room_beyond(upper_side(axis))));
    for (const int side : {lower_side(axis), upper_side(axis)}) {
      if (scene.stated.walls[side].kind != Wall::Kind::free_space || scene.probes_read_padding)
        continue;
      box = box.intersection(is_upper(side) ? box.with(axis, box.lo[axis], scene.window.hi[axis])
                                            : box.with(axis, scene.window.lo[axis], box.hi[axis]));
    }
  }
  return box;
}

Box SurfacePatch::nodes_to_read(const Scene& scene, const Box& box) {
  Box hull;
  for_each_node(box, [&](Int3 at) { hull = hull.including(scene.folded(at)); });
  return hull;
}

SurfacePatch::SurfacePatch(const Discretization& discretization, const Box& box,
                           const std::vector<double>& potentials,
                           const ElectrodePotentials& electrodes)
    : discretization_(&discretization), scene_(&discretization.scene), box_(box) {
  const Box read = nodes_to_read(*scene_, box);
  for_each_node(box, [&](Int3 at) {
    const Int3 node = scene_->folded(at);
    Site& site =
        sites_.emplace_back(Site{scene_->position_beyond(at), !discretization.coverage.covers(node),
                                 potentials[read.linear_index(node)], not_a_number});
    if (site.is_free) find_arms(at, site);
    weights_.push_back(weights_of(site));
  });
  find_laplacians(electrodes);
}

void SurfacePatch::find_arms(Int3 at, Site& site) const {
  const Int3 node = scene_->folded(at);
  const auto contacts = contacts_at(discretization_->contacts, node);
  for (int side = 0; side < side_count; ++side) {
    const int axis = axis_of(side);
    Int3 next = at;
    next[axis] += is_upper(side) ? 1 : -1;
    if (!box_.contains(next)) continue;
    Arm& arm = site.arms[side];
    arm.length = std::fabs(scene_->position_beyond(next)[axis] - site.place[axis]);
    // In a mirror image the sides change places.
    const bool goes_up =
        scene_->is_periodic(axis) ? is_upper(side) : scene_->folded(next)[axis] > node[axis];
    for (const Contact& contact : contacts) {
      if (contact.side == (goes_up ? upper_side(axis) : lower_side(axis)) && !contact.is_shunt())
        arm = {arm.length * contact.length, contact.electrode};
    }
  }
}

// The parabola through each axis's three points. A radius adds its slope over the radius.
std::optional<SurfacePatch::Weights> SurfacePatch::weights_of(const Site& site) const {
  Weights weights{};
  for (int axis = 0; axis < 3; ++axis) {
    if (scene_->lattice.count[axis] == 1) continue;
    const double below = site.arms[lower_side(axis)].length;
    const double above = site.arms[upper_side(axis)].length;
    if (below == 0 || above == 0) return std::nullopt;
    const bool is_radius = scene_->grid[axis].is_radius();
    const bool is_on_axis = is_radius && std::fabs(site.place[0]) <= scene_->grid[0].tolerance();
    const double turn = is_radius && !is_on_axis ? 1 / site.place[0] : 0;
    const double bend = is_on_axis ? 4 : 2;
    weights[lower_side(axis)] = (bend - turn * above) / (below * (below + above));
    weights[upper_side(axis)] = (bend + turn * below) / (above * (below + above));
  }
  return weights;
}

Index SurfacePatch::neighbour(Index node, int side) const {
  const std::array<Index, 3> strides{1, box_.extent(0), Index{box_.extent(0)} * box_.extent(1)};
  return node + (is_upper(side) ? 1 : -1) * strides.at(axis_of(side));
}

void SurfacePatch::find_laplacians(const ElectrodePotentials& electrodes) {
  for (Index node = 0; node < box_.size(); ++node) {
    Site& site = sites_[node];
    if (!weights_[node]) continue;
    site.laplacian = 0;
    for (int side = 0; side < side_count; ++side) {
      const auto [length, electrode] = site.arms[side];
      if (length == 0) continue;
      const double there = electrode == no_electrode ? sites_[neighbour(node, side)].potential
                                                     : electrodes.at(electrode, end_of(site, side));
      site.laplacian += (*weights_[node])[side] * (there - site.potential);
    }
  }
}

// The true Laplacian, of any charge and screening, is that of the neighbours with whole links.
std::vector<double> SurfacePatch::find_shortfalls(const Face& face) {
  std::vector<double> shortfalls(sites_.size());
  // A local face parts from its surface, by a step or two within the patch.
  const double tolerance =
      (face.is_local() ? 2e6 : 1e3) * std::ranges::min(scene_->frame.tolerance);
  for (Index node = 0; node < box_.size(); ++node) {
    Site& site = sites_[node];
    if (!weights_[node] || !has_contact(site)) continue;
    double sum = 0;
    int count = 0;
    bool meets_face = true;
    for (int side = 0; side < side_count; ++side) {
      if (site.arms[side].electrode != no_electrode) {
        meets_face = meets_face && std::fabs(face.height(end_of(site, side))) <= tolerance;
      } else if (site.arms[side].length > 0) {
        const Site& next = sites_[neighbour(node, side)];
        if (!has_contact(next) && !std::isnan(next.laplacian)) sum += next.laplacian, ++count;
      }
    }
    const double laplacian = count > 0 ? sum / count : 0;
    if (meets_face) shortfalls[node] = laplacian - site.laplacian;
    site.laplacian = laplacian;
  }
  return shortfalls;
}

// By successive over-relaxation, with no change on the rim or on the electrodes.
void SurfacePatch::correct(const Face& face) {
  const std::vector<double> shortfalls = find_shortfalls(face);
  const int width = std::ranges::max(box_.extents());
  const double over = 2 / (1 + 1.5 * std::numbers::pi / width);
  std::vector<double> change(sites_.size());
  for (int sweep = 0; sweep < 2 * width; ++sweep) {
    for (Index node = 0; node < box_.size(); ++node) {
      if (!weights_[node]) continue;
      const Weights& weights = *weights_[node];
      double sum = -shortfalls[node];
      double diagonal = 0;
      for (int side = 0; side < side_count; ++side) {
        const Arm& arm = sites_[node].arms[side];
        diagonal += weights[side];
        if (arm.length > 0 && arm.electrode == no_electrode)
          sum += weights[side] * change[neighbour(node, side)];
      }
      change[node] += over * (sum / diagonal - change[node]);
    }
  }
  for (Index node = 0; node < box_.size(); ++node) sites_[node].potential += change[node];
}

}  // namespace poisson3d
