#include "solver/analysis/layered_arms.hpp"

#include "solver/sampling/medium.hpp"

namespace poisson3d {
namespace {

class ArmSearch {
 public:
  ArmSearch(const Discretization& discretization, const Box& box, const std::vector<Flags>& flags)
      : discretization_(&discretization),
        scene_(&discretization.scene),
        box_(box),
        flags_(&flags),
        medium_(*scene_, hull_of_links(*scene_, box)) {}

  void add_arms_of(Int3 at, std::vector<LayeredArm>& arms) const {
    const Flags own = flags_at(at);
    if ((own & flag::covered) != 0) return;
    for (int side = 0; side < side_count; ++side) {
      if (has_side(own, side)) {
        add_contact(at, side, arms);
      } else if (crosses(at, side) && !is_whole(at, opposite(side))) {
        add(at, side, {0, 1}, false, arms);
      }
    }
  }

 private:
  static Box hull_of_links(const Scene& scene, const Box& box) {
    Box hull;
    for (int axis = 0; axis < 3; ++axis) {
      const bool wraps = scene.is_periodic(axis) &&
                         (box.lo[axis] <= 0 || box.hi[axis] >= scene.lattice.count[axis]);
      hull = wraps ? hull.with(axis, 0, scene.grid[axis].nodes())
                   : hull.with(axis, box.lo[axis] - 1, box.hi[axis] + 1);
    }
    return hull.intersection(scene.grid.box());
  }

  /// 0 outside the box.
  Flags flags_at(Int3 at) const { return box_.contains(at) ? (*flags_)[box_.linear_index(at)] : 0; }
  /// Only the step's own axis wraps: a node on a ghost plane has its neighbours on that plane.
  Int3 beside(Int3 at, int side) const {
    const int axis = axis_of(side);
    at[axis] += is_upper(side) ? 1 : -1;
    if (!box_.contains(at)) at[axis] = scene_->folded(at)[axis];
    return at;
  }
  bool crosses(Int3 at, int side) const {
    if (scene_->lattice.on_wall(at, side)) return false;
    return (flags_at(is_upper(side) ? at : beside(at, side)) & flag::interface(axis_of(side))) != 0;
  }
  /// Whether it leads to another node of the same medium.
  bool is_whole(Int3 at, int side) const {
    const int axis = axis_of(side);
    const bool is_stated = scene_->is_periodic(axis) ||
                           scene_->window.spans(axis, at[axis] + (is_upper(side) ? 1 : -1));
    return is_stated && !has_side(flags_at(at), side) && !crosses(at, side);
  }

  void add_contact(Int3 at, int side, std::vector<LayeredArm>& arms) const {
    for (const Contact& contact : contacts_at(discretization_->contacts, scene_->folded(at))) {
      if (contact.side != side || contact.is_shunt()) continue;
      const Interval part =
          is_upper(side) ? Interval{0, contact.length} : Interval{1 - contact.length, 1};
      add(at, side, part, false, arms);
      if (contact.length > 0.999) add(at, side, part, true, arms);
    }
  }

  /// For the node at the arm's near end, or for the covered one at its far end.
  void add(Int3 at, int side, Interval part, bool for_far_end,
           std::vector<LayeredArm>& arms) const {
    const int axis = axis_of(side);
    const Int3 node = scene_->folded(at);
    const Int3 from = is_upper(side) ? node : scene_->lattice.neighbour(node, side);
    const Layers layers = medium_.layers_around(from);
    if (layers.cut.empty() && medium_.constant(layers.base)) return;
    std::vector<Stretch> media =
        medium_.beside_link(layers, from, axis, scene_->grid.position(from));
    const Axis& along = scene_->grid[axis];
    std::erase_if(media, [&](const Stretch& stretch) {
      const double way = along.index(stretch.middle()) - from[axis];
      return way < part.lo || way > part.hi;
    });
    if (media.empty()) return;
    const Vec3 point = scene_->grid.position(node);
    const double own = for_far_end ? (is_upper(side) ? media.back() : media.front()).permittivity
                                   : medium_.along(axis).at_point(medium_.layers_at(point), point);
    if (media.size() == 1 &&
        (for_far_end || !are_distinct_media(own, media.front().permittivity)) &&
        medium_.material_at(medium_.layers_at(point), point) == media.front().material)
      return;
    // A link that only grazes a body has another mean over its section than along its line.
    const double mean = medium_.along_link(layers, from, axis, part);
    const bool is_contact = has_side(flags_at(at), side);
    if (!is_contact && std::fabs(mean / in_series(scene_->frame, axis, media) - 1) > 0.01) return;
    const double factor = in_series(scene_->frame, axis, media) / own;
    arms.push_back(for_far_end ? LayeredArm{beside(at, side), opposite(side), factor}
                               : LayeredArm{at, side, factor});
  }

  const Discretization* discretization_;
  const Scene* scene_;
  Box box_;
  const std::vector<Flags>* flags_;
  Medium medium_;
};

}  // namespace

std::vector<LayeredArm> find_layered_arms(const Discretization& discretization, const Box& box,
                                          const std::vector<Flags>& flags) {
  if (std::ranges::all_of(flags, [](Flags own) { return own == 0 || own == flag::covered; }))
    return {};
  const ArmSearch search(discretization, box, flags);
  std::vector<std::vector<LayeredArm>> rows(static_cast<std::size_t>(box.size() / box.extent(0)));
  parallel_for_each_node(
      box, [&](Int3 at, Index index) { search.add_arms_of(at, rows[index / box.extent(0)]); });
  std::vector<LayeredArm> arms;
  for (const std::vector<LayeredArm>& row : rows) arms.insert(arms.end(), row.begin(), row.end());
  std::ranges::stable_sort(arms, NodeList<LayeredArm>::precedes, &LayeredArm::at);
  return arms;
}

}  // namespace poisson3d
