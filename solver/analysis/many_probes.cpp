#include "solver/analysis/many_probes.hpp"

#include <map>
#include <mutex>

#include "solver/analysis/probe_site.hpp"

namespace poisson3d {
namespace {

constexpr int tile_side = 16;
constexpr Index probes_in_a_round = 1024;
constexpr std::size_t most_kept_tiles = 1024;

/// Keeps the tiles of a solution that have been read, since each read has a fixed cost.
class TileCache {
 public:
  TileCache(const Grid& grid, const Neighbourhood::Read& read) : grid_(&grid), read_(&read) {}

  std::vector<double> read(Quantity quantity, const Box& box) {
    const int width = traits_of(quantity).components;
    std::vector<double> values(static_cast<std::size_t>(width * box.size()));
    const Box places{tile_of(box.lo), Box::at(tile_of(box.last())).hi};
    for_each_node(places, [&](Int3 place) {
      const std::shared_ptr<const Tile> tile = find(quantity, place);
      for_each_node(tile->box.intersection(box), [&](Int3 at) {
        std::copy_n(tile->values.begin() + width * tile->box.linear_index(at), width,
                    values.begin() + width * box.linear_index(at));
      });
    });
    return values;
  }

  static Int3 tile_of(Int3 at) { return {at[0] / tile_side, at[1] / tile_side, at[2] / tile_side}; }

 private:
  struct Tile {
    Box box;
    std::vector<double> values;
  };

  std::shared_ptr<const Tile> find(Quantity quantity, Int3 place) {
    const std::scoped_lock lock(mutex_);
    if (tiles_.size() >= most_kept_tiles) tiles_.clear();
    std::shared_ptr<const Tile>& tile = tiles_[{quantity, place}];
    if (tile) return tile;
    Box box = tile_at(grid_->box(), {tile_side, tile_side, tile_side}, place);
    if (quantity == Quantity::field) box = box.intersection(grid_->stated_box());
    return tile = std::make_shared<const Tile>(Tile{box, (*read_)(quantity, box)});
  }

  const Grid* grid_;
  const Neighbourhood::Read* read_;
  std::mutex mutex_;
  std::map<std::pair<Quantity, Int3>, std::shared_ptr<const Tile>> tiles_;
};

}  // namespace

std::vector<Probe> probes_at(const Discretization& discretization, const std::vector<Vec3>& points,
                             const Neighbourhood::Read& read,
                             const ElectrodePotentials& electrode_potentials) {
  const Grid& grid = discretization.scene.grid;
  std::vector<std::pair<Int3, std::size_t>> by_tile;
  by_tile.reserve(points.size());
  for (const Vec3& point : points) {
    Int3 at{};
    for (int axis = 0; axis < 3; ++axis) at[axis] = grid[axis].locate(point[axis]).below;
    by_tile.emplace_back(TileCache::tile_of(at), by_tile.size());
  }
  std::ranges::sort(by_tile);

  TileCache cache(grid, read);
  const auto read_cached = [&](Quantity quantity, const Box& box) {
    return cache.read(quantity, box);
  };
  std::vector<Probe> probes(points.size());
  // In rounds, so that all threads need the same few tiles.
  for (Index first = 0; first < std::ssize(points); first += probes_in_a_round) {
    parallel_for(smaller(probes_in_a_round, std::ssize(points) - first), [&](Index i) {
      const std::size_t row = by_tile[first + i].second;
      probes[row] = ProbeSite(discretization, points[row], read_cached).value(electrode_potentials);
    });
  }
  return probes;
}

}  // namespace poisson3d
