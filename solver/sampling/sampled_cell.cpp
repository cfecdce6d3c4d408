// Joins the samples of one cell into groups, along the lines between them that meet no 0.

#include "solver/core/disjoint_sets.hpp"
#include "solver/sampling/cell_groups.hpp"

namespace poisson3d {

/// The samples of one cell, and which of them are joined.
class CellGroups::SampledCell {
 public:
  SampledCell(const CellGroups& owner, Int3 at, const Layers& layers)
      : owner_(&owner),
        axes_{owner.samples_along(0, at[0]), owner.samples_along(1, at[1]),
              owner.samples_along(2, at[2])},
        box_(Box::of({static_cast<int>(axes_[0].size()), static_cast<int>(axes_[1].size()),
                      static_cast<int>(axes_[2].size())})),
        is_live_(static_cast<std::size_t>(box_.size()), true),
        sets_(is_live_.size()),
        open_(3, std::vector<double>(is_live_.size(), 1)) {
    std::vector<std::array<int, 2>> joins;
    for (int axis = 0; axis < 3; ++axis) {
      if (box_.extent(axis) > 1)
        for_each_node(box_.with(axis, 0, 1),
                      [&](Int3 first) { trace(layers, first, axis, joins); });
    }
    for (const auto& [a, b] : joins) {
      if (is_live_[a] && is_live_[b]) sets_.join(a, b);
    }
  }

  Found groups(Int3 at) {
    Found found{{at, {}}, {}, {}};
    number_groups(at, found.node);
    for (int axis = 0; axis < 3; ++axis) {
      const auto [a, b] = axes_across(axis);
      for_each_node(box_.with(axis, 0, 1), [&, a = a, b = b](Int3 place) {
        if (sample(place, a).weight == 0 || sample(place, b).weight == 0) return;
        found.lower_groups[axis].push_back(static_cast<std::int8_t>(group_at(place)));
        place[axis] = box_.hi[axis] - 1;
        const double area = box_.extent(a) > 1 ? open_width(place, a) * sample(place, b).weight
                                               : open_width(place, b);
        found.upper_strands[axis].push_back(
            {group_at(place), octant_of(place), area, point_of(place)});
      });
    }
    return found;
  }

 private:
  const Sample& sample(Int3 place, int axis) const { return axes_[axis][place[axis]]; }
  int index_of(Int3 place) const { return static_cast<int>(box_.linear_index(place)); }
  Vec3 point_of(Int3 place) const {
    return {sample(place, 0).coordinate, sample(place, 1).coordinate, sample(place, 2).coordinate};
  }
  int octant_of(Int3 place) const {
    int octant = 0;
    for (int axis = 0; axis < 3; ++axis) octant |= sample(place, axis).is_above ? 1 << axis : 0;
    return octant;
  }
  int group_at(Int3 place) {
    const auto found = std::ranges::find(roots_, sets_.root_of(index_of(place)));
    return found == roots_.end() ? -1 : static_cast<int>(found - roots_.begin());
  }

  // On a periodic seam the lower samples lie at the axis's end, and the upper ones at its start.
  void trace(const Layers& layers, Int3 place, int axis, std::vector<std::array<int, 2>>& joins) {
    const Samples& along = axes_[axis];
    const Axis& line = owner_->scene_->grid[axis];
    const bool wraps = along.front().lo > along.back().lo;
    media_.clear();
    const auto add = [&](double lo, double hi) {
      owner_->medium_.media_along(layers, {point_of(place), axis, {lo, hi}}, media_);
    };
    const double margin = past_a_face * line.least_step() / 2;
    const double lo = larger(along.front().lo - margin, line.start());
    const double hi = smaller(along.back().hi + margin, line.end());
    add(lo, wraps ? line.end() : hi);
    if (wraps) add(line.start(), hi);
    std::erase_if(media_, [](const Stretch& stretch) { return stretch.permittivity > 0; });
    const auto zero_length = [&](double from, double to) {
      double length = 0;
      for (const Stretch& zero : media_)
        length += larger(smaller(to, zero.hi) - larger(from, zero.lo), 0.0);
      return length;
    };
    for (place[axis] = 0; place[axis] < box_.hi[axis]; ++place[axis]) {
      const Sample& own = sample(place, axis);
      const int index = index_of(place);
      if (std::ranges::any_of(media_, [&](const Stretch& zero) {
            return zero.lo <= own.coordinate && own.coordinate <= zero.hi;
          }))
        is_live_[index] = false;
      if (own.weight > 0) open_[axis][index] = 1 - zero_length(own.lo, own.hi) / (own.hi - own.lo);
      if (place[axis] == 0) continue;
      const double before = along[place[axis] - 1].coordinate;
      const double barrier =
          before < own.coordinate
              ? zero_length(before, own.coordinate)
              : zero_length(before, line.end()) + zero_length(line.start(), own.coordinate);
      Int3 last = place;
      --last[axis];
      if (barrier == 0) joins.push_back({index_of(last), index});
    }
  }

  /// The width along an axis that a live sample stands for: what is open of its own stretch, and of
  /// those of its neighbours that lie in a 0.
  double open_width(Int3 place, int axis) const {
    const auto moved = [&](int steps) {
      Int3 other = place;
      other[axis] += steps;
      return other;
    };
    const auto takes = [&](Int3 other) {
      return box_.contains(other) && is_live_[index_of(other)] && sample(other, axis).weight > 0;
    };
    const auto open = [&](Int3 other) {
      return sample(other, axis).weight * open_[axis][index_of(other)];
    };
    double width = open(place);
    for (const int step : {-1, 1}) {
      if (box_.contains(moved(step)) && !is_live_[index_of(moved(step))])
        width += halved_if(takes(moved(2 * step))) * open(moved(step));
    }
    return width;
  }

  /// The largest groups stay, and of those the nearest to the node comes first.
  void number_groups(Int3 at, ListedNode& node) {
    struct Group {
      int root = 0;
      double volume = 0;
      double distance = infinity;
    };
    std::vector<Group> all;
    const Vec3 centre = owner_->scene_->grid.position(at);
    for_each_node(box_, [&](Int3 place) {
      const Vec3 weights{sample(place, 0).weight, sample(place, 1).weight, sample(place, 2).weight};
      if (!is_live_[index_of(place)] || std::ranges::count(weights, 0.0) > 1) return;
      const int root = sets_.root_of(index_of(place));
      const auto known = std::ranges::find(all, root, &Group::root);
      Group& group = known != all.end() ? *known : all.emplace_back(Group{root});
      group.volume += weights[0] * weights[1] * weights[2];
      group.distance = smaller(group.distance, length_of(way_between(centre, point_of(place))));
    });
    std::ranges::stable_sort(all, std::greater{}, &Group::volume);
    all.resize(smaller<std::size_t>(all.size(), Octants::most_groups));
    std::ranges::stable_sort(all, {}, &Group::distance);
    for (const Group& group : all) {
      node.volumes.at(roots_.size()) = group.volume;
      roots_.push_back(group.root);
    }
    node.groups.count = static_cast<std::uint8_t>(all.size() & 7);
    node.groups.is_listed = 1;
    // A neighbour that is not listed sees only octants that hold one medium. A flat axis has one
    // sample for both of its halves.
    for (int octant = 0; octant < 8; ++octant) {
      Int3 place{};
      for (int axis = 0; axis < 3; ++axis) {
        const auto first_above = static_cast<int>(
            std::ranges::find(axes_[axis], true, &Sample::is_above) - axes_[axis].begin());
        place[axis] =
            box_.extent(axis) == 1 ? 0 : first_above - ((octant >> axis & 1) != 0 ? 0 : 1);
      }
      if (box_.contains(place) && group_at(place) >= 0) node.groups.put(octant, group_at(place));
    }
  }

  const CellGroups* owner_;
  std::array<Samples, 3> axes_;
  Box box_;
  std::vector<bool> is_live_;
  DisjointSets sets_;
  std::vector<std::vector<double>> open_;  ///< For each axis, the part of a sample's stretch.
  std::vector<int> roots_;                 ///< Of the groups, in their order.
  std::vector<Stretch> media_;
};

CellGroups::Found CellGroups::join_samples(Int3 at, const Layers& layers) const {
  return SampledCell(*this, at, layers).groups(at);
}

}  // namespace poisson3d
