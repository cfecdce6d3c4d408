#include "solver/assembly/seam_shares.hpp"

#include <set>

#include "solver/sampling/layers.hpp"

namespace poisson3d {
namespace {

/// A cross-section that a curved or slanting edge cuts is sampled in so many parts along each side.
constexpr int parts_of_a_section = 8;
/// Two sheets that both have more than this part of a cross-section overlap. A slanting seam may
/// run along a whole row of the lines.
constexpr double overlap_of_square_sheets = 1e-3, overlap_of_others = 0.1;

/// The sheets around the place where a link meets one, out to the neighbouring links.
class SectionSampler {
 public:
  /// `place` is on the link. `wall` is the side of a fixed wall that it lies in, or -1.
  SectionSampler(const Scene& scene, Int3 node, int axis, double place, int wall)
      : scene_(&scene),
        node_(node),
        axis_(axis),
        place_(place),
        wall_(wall),
        reach_(wall >= 0 ? sheet_reach * scene.frame.tolerance[axis]
                         : 2 * scene.grid[axis].step_at(place)) {
    for_each_image(scene.lattice, Box::at(node).with(axis, 1, 2),
                   [&](const Box& image) { add_image(image.lo); });
  }

  /// By the conductors' numbers. `no_electrode` has the part where lines meet none.
  std::map<int, Lead> shares() && {
    double total = 0;
    for (const auto& [conductor, lead] : shares_) total += lead.weight;
    const auto crack = shares_.find(no_electrode);
    if (crack != shares_.end() && crack->second.weight < Seams::widest_crack * total) {
      total -= crack->second.weight;
      shares_.erase(crack);
    }
    for (auto& [conductor, lead] : shares_) lead.weight /= total;
    return std::move(shares_);
  }

 private:
  struct Hit {
    int conductor = no_electrode;
    int rival = no_electrode;  ///< Another that lies in the same place.
    Vec3 point{};
  };

  Hit nearest_on(Vec3 point) const {
    thread_local Intervals inside;
    const double tolerance = scene_->frame.tolerance[axis_];
    point[axis_] = place_;
    Hit hit{wall_ < 0 ? no_electrode : static_cast<int>(scene_->electrodes.size()) + wall_,
            no_electrode, point};
    double least = infinity;
    for (const Layers::Layer& layer : layers_.cut) {
      inside.clear();
      layer.shape->intersect(scene_->frame, {point, axis_, {place_ - reach_, place_ + reach_}},
                             inside);
      for (const Interval piece : inside) {
        const double end = std::clamp(place_, piece.lo, piece.hi);
        const double distance = std::fabs(end - place_);
        if (distance > reach_) continue;
        if (least < infinity && layer.index != hit.conductor &&
            std::fabs(end - hit.point[axis_]) <= tolerance) {
          hit.rival = layer.index;
        } else if (distance < least) {
          least = distance;
          hit = {layer.index, no_electrode, point};
          hit.point[axis_] = end;
        }
      }
    }
    return hit;
  }

  /// Whether the corners, or the few lines that a bundle has, meet more than one conductor.
  bool is_mixed(Bundle& bundle, const Bounds& region) const {
    const int first = nearest_on(region.centre()).conductor;
    bool differs = false;
    const auto test = [&](const Vec3& point, auto&&...) {
      differs = differs || nearest_on(point).conductor != first;
    };
    for (int corner = 0; corner < 8; ++corner) {
      if ((corner >> axis_ & 1) == 0) test(part_way(region.corner(corner), region.centre(), 0.01));
    }
    bundle.for_each_line(scene_->frame, layers_, region, axis_, test);
    return differs;
  }

  void add_image(Int3 image) {
    Bounds region = region_around(scene_->grid, Box::at(image), 1, 1);
    region.lo[axis_] = place_ - reach_;
    region.hi[axis_] = place_ + reach_;
    layers_ = Layers::within(scene_->electrode_shapes, region);
    thread_local Bundle bundle;
    const bool is_slanting = is_mixed(bundle, region) && bundle.is_curved();
    Bundle::Planes planes =
        planes_that_part(scene_->stated.grid, region, is_slanting ? parts_of_a_section : 1);
    const Vec3 node = scene_->grid.position(image);
    for (const int across : axes_across(axis_)) planes.at(across).push_back(node[across]);
    const auto [a, b] = axes_across(axis_);
    const double area = region.width(a) * region.width(b);
    double overlap = 0;
    const auto add_line = [&](const Vec3& through, double weight, std::span<const Segment>) {
      const Hit hit = nearest_on(through);
      double nearness = 1;
      for (const int across : axes_across(axis_))
        nearness *= 1 - std::fabs(scene_->grid[across].index(through[across]) - image[across]);
      for (const int conductor :
           {hit.conductor, hit.rival == no_electrode ? hit.conductor : hit.rival})
        add_share(conductor, hit.point, area * weight * nearness / 2);
      overlap += hit.rival == no_electrode ? 0 : weight;
      if (overlap > (bundle.is_curved() ? overlap_of_others : overlap_of_square_sheets))
        refuse_overlap(*scene_, hit.conductor, hit.rival, node_);
    };
    bundle.for_each_line(scene_->frame, layers_, region, axis_, add_line, planes);
  }

  /// A share's point is the middle of its part.
  void add_share(int conductor, const Vec3& point, double weight) {
    Lead& lead = shares_.try_emplace(conductor, Lead{conductor, point, 0}).first->second;
    lead.weight += weight;
    if (squared_distance(point, lead.point) < 8 * std::pow(scene_->grid.largest_step(), 2))
      lead.point = part_way(lead.point, point, weight / lead.weight);
  }

  const Scene* scene_;
  Int3 node_;
  int axis_;
  double place_;
  int wall_;
  double reach_;
  Layers layers_;
  std::map<int, Lead> shares_;
};

}  // namespace

std::vector<Contact> add_gaps_beside_wall_sheets(const Scene& scene, const Seams& seams,
                                                 ElectrodeGeometry& geometry) {
  std::vector<Contact> cuts;
  if (seams.in_walls().empty()) return cuts;
  std::set<std::pair<Int3, int>> taken;
  for (const Gap& gap : geometry.gaps) taken.emplace(gap.at, gap.axis);
  for (const Seams::WallSheet& sheet : seams.in_walls()) {
    const int axis = axis_of(sheet.side);
    for_each_node(nodes_near(scene.grid, sheet.bounds, 1 - 2 * snap_distance), [&](Int3 image) {
      const Int3 at = scene.lattice.wrapped(image);
      const Int3 inner = scene.lattice.neighbour(at, opposite(sheet.side));
      const Int3 link = is_upper(sheet.side) ? inner : at;
      if (geometry.coverage.covers(at) || geometry.coverage.covers(inner) ||
          !scene.free_box().contains(inner) || taken.contains({link, axis}))
        return;
      const double place = scene.frame.bounds.place_of(sheet.side);
      if (!SectionSampler(scene, at, axis, place, sheet.side).shares().contains(sheet.electrode))
        return;
      taken.emplace(link, axis);
      Gap& gap = geometry.gaps.emplace_back(Gap{link, axis, {0, 1}, {no_electrode, no_electrode}});
      gap.ends.at(is_upper(sheet.side) ? 1 : 0) = sheet.electrode;
      cuts.push_back({at, opposite(sheet.side), sheet.electrode, 0, 1, 0});
    });
  }
  std::ranges::stable_sort(geometry.gaps, NodeList<Gap>::precedes, &Gap::at);
  return cuts;
}

std::vector<Lead> seam_shares(const Scene& scene, const Seams& seams, const Contact& contact) {
  if (contact.is_shunt() || !scene.free_box().contains(contact.at)) return {};
  const int axis = axis_of(contact.side);
  const bool ends_in_wall =
      !seams.in_walls().empty() && contact.length > 1 - 2 * snap_distance &&
      has_side(scene.fixed_walls_at(scene.lattice.neighbour(contact.at, contact.side)),
               contact.side);
  if ((!ends_in_wall && !seams.has_partner(contact.electrode)) ||
      scene.electrodes[contact.electrode].floats)
    return {};
  const std::map<int, Lead> shares =
      SectionSampler(scene, contact.at, axis, end_of(scene, contact)[axis],
                     ends_in_wall ? contact.side : -1)
          .shares();
  std::vector<Lead> leads;
  for (const auto& [conductor, lead] : shares) {
    const bool is_wall = conductor >= std::ssize(scene.electrodes);
    const bool may_share =
        conductor != no_electrode &&
        (is_wall || conductor == contact.electrode ||
         (ends_in_wall ? !scene.electrodes[conductor].floats : seams.has_partner(conductor)));
    if (!may_share) return {};
    leads.push_back(lead);
  }
  if (leads.size() == 1 && leads.front().conductor == contact.electrode) return {};
  return leads;
}

}  // namespace poisson3d
