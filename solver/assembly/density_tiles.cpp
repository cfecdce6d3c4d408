#include "solver/assembly/density_tiles.hpp"

#include <map>

#include "solver/assembly/chunk_samples.hpp"
#include "solver/sampling/block_shares.hpp"
#include "solver/sampling/density_shares.hpp"

namespace poisson3d {
namespace {

/// One tile, and the densities that may reach it.
struct TileTask {
  Int3 place{};
  Box nodes;
  std::vector<int> densities{};

  std::vector<int> inner{};  ///< Those that fill it.
  std::vector<PointTerm> terms{};
  std::map<int, double> absorbed{};
  Moments moments{};
};

/// The tiles of a chunk that hold some of its nodes.
Box tiles_holding(const Box& chunk, const Box& nodes) {
  Box tiles;
  for (int axis = 0; axis < 3 && !nodes.empty(); ++axis) {
    tiles.lo[axis] = (nodes.lo[axis] - chunk.lo[axis]) / TileMask::side;
    tiles.hi[axis] = divide_up(nodes.hi[axis] - chunk.lo[axis], TileMask::side);
  }
  return tiles;
}

std::vector<TileTask> list_tile_tasks(const Scene& scene, const std::vector<ShapePtr>& shapes,
                                      const Box& chunk) {
  const Box all = tiles_holding(chunk, chunk);
  std::map<Index, TileTask> tasks;
  for (int i = 0; i < std::ssize(shapes); ++i) {
    if (!shapes[i]) continue;
    const Box near = nodes_near(scene.grid, shapes[i]->bounds(), 1);
    for_each_image(scene.lattice, chunk, [&](const Box& image) {
      const Box reached = image.intersection(near).moved(shift_to_distinct(scene.lattice, image));
      for_each_node(tiles_holding(chunk, reached), [&](Int3 place) {
        const Box nodes = tile_at(chunk, {TileMask::side, TileMask::side, TileMask::side}, place);
        std::vector<int>& listed =
            tasks.try_emplace(all.linear_index(place), TileTask{place, nodes})
                .first->second.densities;
        if (listed.empty() || listed.back() != i) listed.push_back(i);
      });
    });
  }
  std::vector<TileTask> list;
  list.reserve(tasks.size());
  for (auto& [index, task] : tasks) list.push_back(std::move(task));
  return list;
}

/// How much is charged of the space around some distinct nodes.
Cover cover_around(const Discretization& discretization, const ShapePtr& shape, const Box& nodes) {
  const Scene& scene = discretization.scene;
  Cover least = Cover::all;
  Cover most = Cover::none;
  for_each_image(scene.lattice, nodes, [&](const Box& image) {
    const Bounds region = region_around(scene.grid, image, 1, 1);
    const ChargedBody body(scene, shape, region);
    const Cover cover = ChargedBody::cover_of(Layers::within(body.stack(), region));
    least = std::min(least, cover);
    most = std::max(most, cover);
  });
  const bool is_free = least != Cover::all || discretization.coverage.spans_in(nodes).empty();
  return least == most && is_free ? least : Cover::part;
}

/// Likewise, for a charge that lies on the shape's surface.
Cover surface_around(const Scene& scene, const Shape& shape, const Box& nodes) {
  bool is_near = false;
  for_each_image(scene.lattice, nodes, [&](const Box& image) {
    const Bounds region = region_around(scene.grid, image, 1, 1);
    is_near =
        is_near || shape.covers(region.grown(scene.frame.tolerance, sheet_reach)) == Cover::part;
  });
  return is_near ? Cover::part : Cover::none;
}

void run_tile_task(const Discretization& d, const std::vector<const Density*>& densities,
                   const std::vector<ShapePtr>& shapes, TileTask& task) {
  const SampleDensity by_cells = cell_by_cell(d.scene, d.coverage);
  Leftovers leftovers;
  const SampleDensity by_shares = shared_out(d.scene, d.coverage, leftovers);
  std::vector<double> charges;
  for (const int i : task.densities) {
    const Cover cover = densities[i]->is_on_surface
                            ? surface_around(d.scene, *shapes[i], task.nodes)
                            : cover_around(d, shapes[i], task.nodes);
    if (cover == Cover::all) task.inner.push_back(i);
    if (cover != Cover::part) continue;
    charges.resize(static_cast<std::size_t>(task.nodes.size()));
    add_sampled_density(d.scene, d.scales, is_shared_out(*densities[i]) ? by_shares : by_cells,
                        *densities[i], task.nodes, charges, task.moments);
  }
  for (const auto& [electrode, share] : leftovers.absorbed)
    task.absorbed[electrode] = d.scales.density * share;
  task.moments.kink_energy = d.scales.density * leftovers.kink_energy;
  for (Index i = 0; i < std::ssize(charges); ++i) {
    if (charges[i] != 0) task.terms.push_back({task.nodes.node(i), charges[i]});
  }
}

}  // namespace

DensityTiles sample_surface_tiles(const Discretization& discretization,
                                  const std::vector<const Density*>& densities, const Box& chunk) {
  const Scene& scene = discretization.scene;
  std::vector<ShapePtr> shapes(densities.size());
  std::ranges::transform(densities, shapes.begin(),
                         [&](const Density* density) { return scene.on_grid(*density).shape; });
  std::vector<TileTask> tasks = list_tile_tasks(scene, shapes, chunk);
  parallel_for(std::ssize(tasks),
               [&](Index i) { run_tile_task(discretization, densities, shapes, tasks[i]); });

  DensityTiles found{std::vector<InnerTiles>(densities.size()), {}, {}, {}};
  for (const TileTask& task : tasks) {
    found.terms.insert(found.terms.end(), task.terms.begin(), task.terms.end());
    found.absorbed.insert(found.absorbed.end(), task.absorbed.begin(), task.absorbed.end());
    found.moments.merge(task.moments);
    for (const int i : task.inner) {
      found.inner[i].nodes = found.inner[i].nodes.hull(task.nodes);
      found.inner[i].tiles = found.inner[i].tiles.including(task.place);
    }
  }
  for (const TileTask& task : tasks) {
    for (const int i : task.inner) {
      InnerTiles& inner = found.inner[i];
      inner.marks.resize(static_cast<std::size_t>(inner.tiles.size()));
      inner.marks[inner.tiles.linear_index(task.place)] = 1;
    }
  }
  return found;
}

}  // namespace poisson3d
