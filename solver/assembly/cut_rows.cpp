#include "solver/assembly/cut_rows.hpp"

#include "solver/core/parallel.hpp"

namespace poisson3d {
namespace {

/// Calls `visit(node, tap)` for each tap on one plane of distinct nodes.
template <class Visit>
void for_each_tap(const Scene& scene, const Slabs& slabs, std::span<const PlacedCell> cells,
                  int plane, Visit&& visit) {
  const auto visit_plane = [&](int k) {
    const auto start = [](const PlacedCell& cell) { return cell.patch.lo[2]; };
    for (const PlacedCell& cell : std::span(std::ranges::lower_bound(cells, k - 3, {}, start),
                                            std::ranges::upper_bound(cells, k, {}, start))) {
      for_each_node(cell.patch.intersection(cell.patch.with(2, k, k + 1)), [&](Int3 at) {
        visit(stored_node(scene, slabs, at),
              static_cast<int>(cell.first_tap + cell.stride * cell.patch.linear_index(at)));
      });
    }
  };
  // Several ranks meet the cells across a seam in this order too, and so get the same sums.
  const int count = scene.lattice.count[2];
  for (const int image : {count, count + 1, plane, -1}) {
    if (stored_node(scene, slabs, {0, 0, image})[2] == plane) visit_plane(image);
  }
}

/// The rows of one plane, by a counting sort.
struct PlaneOfRows {
  PlaneOfRows() = default;
  PlaneOfRows(const Scene& scene, const Slabs& slabs, std::span<const PlacedCell> cells,
              const Box& plane) {
    std::vector<int> next(static_cast<std::size_t>(plane.size()));
    for_each_tap(scene, slabs, cells, plane.lo[2],
                 [&](Int3 at, int) { ++next[plane.linear_index(at)]; });
    int total = 0;
    for (Index i = 0; i < plane.size(); ++i) {
      if (next[i] > 0) rows.push_back({plane.node(i), total, next[i]});
      total += std::exchange(next[i], total);
    }
    order.resize(total);
    for_each_tap(scene, slabs, cells, plane.lo[2],
                 [&](Int3 at, int tap) { order[next[plane.linear_index(at)]++] = tap; });
  }

  std::vector<CutRow> rows;
  std::vector<int> order;
};

}  // namespace

void list_cut_rows(const Scene& scene, Backend& backend, const Slabs& slabs,
                   std::span<const PlacedCell> cells, CutCells::Lists& lists) {
  Box hull;
  for (const PlacedCell& cell : cells) {
    for (int i = 0; i < 4; ++i) {
      Int3 at{};
      for (int axis = 0; axis < 3; ++axis)
        at[axis] = smaller(cell.patch.lo[axis] + i, cell.patch.hi[axis] - 1);
      hull = hull.including(stored_node(scene, slabs, at));
    }
  }
  hull = slabs.owned(hull);
  std::vector<PlaneOfRows> planes(static_cast<std::size_t>(hull.extent(2)));
  parallel_for(std::ssize(planes), [&](Index k) {
    const int plane = hull.lo[2] + static_cast<int>(k);
    planes[k] = PlaneOfRows(scene, slabs, cells, hull.with(2, plane, plane + 1));
  });

  lists.order = Field<int>(backend, lists.taps.layout(), Contents::unset);
  std::vector<CutRow> rows;
  int first = 0;
  for (const PlaneOfRows& plane : planes) {
    for (const CutRow& row : plane.rows) rows.push_back({row.at, first + row.first, row.count});
    lists.order.write(Layout::list(std::ssize(plane.order)).box.moved({first, 0, 0}), plane.order);
    first += static_cast<int>(plane.order.size());
  }
  const Box free = scene.free_box();
  const auto on_walls = std::stable_partition(
      rows.begin(), rows.end(), [&](const CutRow& row) { return free.contains(row.at); });
  for (const CutRow& row : std::span(on_walls, rows.end()))
    lists.walls.push_back(scene.fixed_walls_at(row.at));
  lists.rows = Field<CutRow>(backend, rows);
}

}  // namespace poisson3d
