#include "solver/assembly/cut_rows.hpp"

#include "solver/surfaces/laminate.hpp"

namespace poisson3d {
namespace {

/// The taps of some cells, plane by plane of the nodes that hold their values.
class TapsByPlane {
 public:
  TapsByPlane(const Scene& scene, const Slabs& slabs, std::span<const PlacedCell> cells, int stride)
      : scene_(&scene),
        room_(room_for_patches(scene)),
        runs_into_ghosts_(slabs.is_ring()),
        cells_(cells),
        stride_(stride) {}

  /// Calls `visit(i, j, tap)` for each tap on one plane of distinct nodes.
  template <class Visit>
  void for_each_tap(int plane, Visit&& visit) const {
    // Several ranks meet the cells across a seam in this order too, and so get the same sums.
    const int count = scene_->lattice.count[2];
    for (const int image : {count, count + 1, plane, -1}) {
      if ((runs_into_ghosts_ ? image : folded(2, image)) == plane) visit_image(image, visit);
    }
  }

 private:
  int folded(int axis, int index) const {
    if (index >= 0 && index < scene_->lattice.count[axis]) return index;
    return scene_->folded(Int3{index, index, index})[axis];
  }

  template <class Visit>
  void visit_image(int k, Visit&& visit) const {
    const auto plane_of = [](const PlacedCell& cell) { return cell.at[2] + cell.shift; };
    for (const PlacedCell& cell :
         std::span(std::ranges::lower_bound(cells_, k - 2, {}, plane_of),
                   std::ranges::upper_bound(cells_, k + 1, {}, plane_of))) {
      const Box patch = patch_within(room_, cell.at).moved({0, 0, cell.shift});
      if (!patch.spans(2, k)) continue;
      auto tap = static_cast<int>(cell.first_tap +
                                  stride_ * patch.linear_index({patch.lo[0], patch.lo[1], k}));
      for (int j = patch.lo[1]; j < patch.hi[1]; ++j) {
        const int row = folded(1, j);
        for (int i = patch.lo[0]; i < patch.hi[0]; ++i, tap += stride_)
          visit(folded(0, i), row, tap);
      }
    }
  }

  const Scene* scene_;
  Box room_;
  bool runs_into_ghosts_;
  std::span<const PlacedCell> cells_;
  int stride_;
};

/// Counts the taps of a plane's nodes. Only the nodes that have any are visited or cleared.
class TapCounts {
 public:
  /// Appends the rows of a plane, and fills in its part of `order`, which starts at `first`.
  void sort(const TapsByPlane& taps, const Box& plane, int first, std::vector<CutRow>& rows,
            std::span<int> order) {
    const Index width = plane.extent(0);
    next_.resize(static_cast<std::size_t>(plane.size()));
    met_.clear();
    taps.for_each_tap(plane.lo[2], [&](int i, int j, int /*tap*/) {
      if (next_[j * width + i]++ == 0) met_.push_back(j * width + i);
    });
    std::ranges::sort(met_);
    rows.reserve(met_.size());
    for (const Index node : met_) {
      rows.push_back({plane.node(node), first, next_[node]});
      first += std::exchange(next_[node], first);
    }
    taps.for_each_tap(plane.lo[2],
                      [&](int i, int j, int tap) { order[next_[j * width + i]++] = tap; });
    for (const Index node : met_) next_[node] = 0;
  }

 private:
  std::vector<int> next_;
  std::vector<Index> met_;
};

}  // namespace

void list_cut_rows(const Scene& scene, Backend& backend, const Slabs& slabs,
                   std::span<const PlacedCell> cells, int stride, CutCells::Lists& lists) {
  const TapsByPlane taps(scene, slabs, cells, stride);
  const Box own = slabs.owned(scene.lattice.box());
  std::vector<int> firsts(static_cast<std::size_t>(own.extent(2)));
  parallel_for(own.extent(2), [&](Index k) {
    int count = 0;
    taps.for_each_tap(own.lo[2] + static_cast<int>(k), [&](int, int, int) { ++count; });
    firsts[k] = count;
  });
  int total = 0;
  for (int& first : firsts) total += std::exchange(first, total);

  HostArray<int> order(static_cast<std::size_t>(total));
  std::vector<std::vector<CutRow>> planes(firsts.size());
  PerThread<TapCounts> counts;
  parallel_for(own.extent(2), [&](Index k) {
    const int plane = own.lo[2] + static_cast<int>(k);
    counts.own().sort(taps, own.with(2, plane, plane + 1), firsts[k], planes[k], order);
  });

  HostArray<CutRow> rows = concatenated(planes);
  const Box free = scene.free_box();
  const auto on_walls = std::stable_partition(
      rows.begin(), rows.end(), [&](const CutRow& row) { return free.contains(row.at); });
  for (const CutRow& row : std::span(on_walls, rows.end()))
    lists.walls.push_back(scene.fixed_walls_at(row.at));
  lists.order = Field<int>(backend, order);
  lists.rows = Field<CutRow>(backend, rows);
}

}  // namespace poisson3d
