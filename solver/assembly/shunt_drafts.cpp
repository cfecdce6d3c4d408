#include "solver/assembly/shunt_drafts.hpp"

#include "solver/assembly/electrodes.hpp"

namespace poisson3d {
namespace {

class Drafter {
 public:
  Drafter(const Scene& scene, const Scales& scales, const Coverage& coverage,
          const std::vector<Contact>& contacts)
      : scene_(&scene), scales_(&scales), coverage_(&coverage), contacts_(&contacts) {}

  std::vector<ShuntDraft> drafts(const Station& station, const Singularity& form) const {
    std::vector<ShuntDraft> found;
    for_each_node(nodes_within(station, form.reach()), [&](Int3 node) {
      const Vec3 point = scene_->grid.position(node);
      if (!station.serves(point)) return;
      ShuntDraft draft{scene_->folded(node), station.crease->electrode};
      draft.weight = form.weight(point);
      if (draft.weight == 0 || coverage_->covers(draft.at) || form.at(point) == 0) return;
      draft.knows_the_media = form.knows_the_media();
      draft.is_vital = form.distance(point) < 2;
      draft.curve = station.crease->curve;
      draft.point = point;
      add_links(form, node, draft);
      found.push_back(draft);
    });
    return found;
  }

 private:
  /// Their indices run on across a periodic seam.
  Box nodes_within(const Station& station, double reach) const {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      const Axis& along = scene_->grid[axis];
      const double cosine = std::fabs(station.tangent[axis]);
      const double way =
          reach * std::sqrt(larger(1 - cosine * cosine, 0.0)) + 2 * station.half_length;
      const auto lo = static_cast<int>(std::ceil(along.index(station.foot[axis] - way)));
      const auto hi = static_cast<int>(std::floor(along.index(station.foot[axis] + way))) + 1;
      const int count = scene_->lattice.count[axis];
      box = scene_->is_periodic(axis) && count > 1
                ? box.with(axis, lo, hi)
                : box.with(axis, larger(lo, 0), smaller(hi, count));
    }
    return box;
  }

  // A contact with anything else counts as a whole link, so that its error is not taken for the
  // crease's. Through a wall, S has the flux that a centred difference gives.
  void add_links(const Singularity& form, Int3 node, ShuntDraft& draft) const {
    const Grid& grid = scene_->grid;
    const Vec3 point = grid.position(node);
    const double own = form.at(point);
    const auto towards = [&](int side, double way) {
      const int axis = axis_of(side);
      Vec3 there = point;
      there[axis] = std::lerp(point[axis],
                              grid[axis].coordinate(node[axis] + (is_upper(side) ? 1 : -1)), way);
      return there;
    };
    for (int side = 0; side < side_count; ++side) {
      if (has_link(*scene_, draft.at, side)) draft.rise[side] = form.at(towards(side, 1)) / own - 1;
    }
    draft.side = static_cast<int>(std::ranges::min_element(draft.rise) - draft.rise.begin());
    const auto inner = draft.rise;
    for (const Contact& contact : contacts_at(*contacts_, draft.at)) {
      if (contact.electrode != draft.electrode ||
          !form.is_on_its_surface(towards(contact.side, contact.length)))
        continue;
      draft.rise[contact.side] = 0;
      draft.replaced += contact.conductance;
      draft.shortest = smaller<double>(draft.shortest, contact.length);
    }
    for (int side = 0; side < side_count; ++side) {
      if (scene_->lattice.on_wall(draft.at, opposite(side)))
        draft.rise[side] += (form.at(towards(side, -1)) / own - 1 - inner[side]) / 2;
    }
    draft.bend = form.bend(point) * scales_->leak * scene_->area(draft.at, 0) *
                 scene_->whole_width(0, draft.at[0]);
  }

  const Scene* scene_;
  const Scales* scales_;
  const Coverage* coverage_;
  const std::vector<Contact>* contacts_;
};

}  // namespace

std::vector<ShuntDraft> draft_shunts(const Scene& scene, const Scales& scales,
                                     const Coverage& coverage, const std::vector<Contact>& contacts,
                                     const Station& station, const Singularity& form) {
  return Drafter(scene, scales, coverage, contacts).drafts(station, form);
}

}  // namespace poisson3d
