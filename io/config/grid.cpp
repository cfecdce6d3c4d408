#include "io/config/grid.hpp"

#include <fmt/format.h>

#include "io/config/grid_limits.hpp"
#include "io/config/readers.hpp"
#include "solver/core/errors.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {

struct GridReader::Triples {
  using Triple = std::optional<std::array<Value, 3>>;

  Triple counts, sizes, spacings, origin;
  bool counts_cells = false;

  /// An axis that ignores its entries still has to echo them.
  void skip(int axis) const {
    for (const Triple& triple : {counts, sizes, spacings, origin}) {
      if (triple) (*triple)[axis].number();
    }
  }
  double flat_size(int axis) const { return sizes ? (*sizes)[axis].positive() : 1; }
};

std::vector<std::string> grid_keys() {
  return {"nodes",       "cells",  "size",   "spacing", "origin",
          "coordinates", "refine", "growth", "axial"};
}

GridReader::GridReader(const Value& value, Structure& structure)
    : section_(value.section(grid_keys())) {
  const std::string counted = section_.one_of({"nodes", "cells"}, false);
  if (!counted.empty() && section_.has("size") && section_.has("spacing")) {
    throw InputError(section_.place_of_key("spacing"),
                     fmt::format("grid has both 'size' and 'spacing', besides '{}'", counted),
                     "keep two of the three; --set removes a key that it sets to null");
  }
  const auto triple = [&](const std::string& key) -> Triples::Triple {
    return section_.has(key) ? std::optional(section_.require(key).triple()) : std::nullopt;
  };
  Triples triples{triple(counted), triple("size"), triple("spacing"), {}, counted == "cells"};
  if (triples.counts && !triples.sizes && !triples.spacings)
    triples.spacings = section_.get("spacing", "1").triple();
  triples.origin = section_.get("origin", "0").triple();
  value.reading().refines = value.reading().has_accuracy;
  if (const auto axial = section_.find("axial")) is_axial_ = axial->boolean();

  Grid& grid = structure.grid;
  read_coordinates(grid, triples);
  std::array<std::string, 3> places, origins;
  for (int axis = 0; axis < 3; ++axis) {
    triples.skip(axis);
    const Triples::Triple& lengths = triples.sizes ? triples.sizes : triples.spacings;
    places.at(axis) = is_listed_.at(axis) || !lengths ? value.place() : (*lengths)[axis].place();
    origins.at(axis) = is_listed_.at(axis) ? value.place() : (*triples.origin)[axis].place();
    if (!is_listed_.at(axis)) grid.axes[axis] = read_axis(triples, axis);
  }
  structure.grid_place = triples.counts ? section_.place_of(counted) : value.place();
  if (grid.box().extents() == Int3{1, 1, 1})
    throw InputError(structure.grid_place,
                     "the grid is flat along all three axes, so it has one node",
                     "give an axis 2 nodes or more");
  if (lacks_box_) {
    if (is_axial_) grid.axes[0] = grid[0].as_radius();
    return;
  }
  require_sound_steps(grid, places, origins);
  if (is_axial_ && grid[0].is_flat())
    value.fail("x is the radius of an axial grid, and cannot be flat", "give x 2 nodes or more");
  if (is_axial_ && grid[0].start() < 0) {
    throw InputError(
        origins[0],
        fmt::format("x is the radius of an axial grid, but starts at {}", grid[0].start()),
        "start it at 0, as in 'origin: [0, 0, -1]'; the grid holds half of a section through the z "
        "axis");
  }
  if (is_axial_ && grid[1].start() != 0) {
    value.reading().warnings.push_back(
        fmt::format("shapes are cut by the plane y = {}, which is the origin's and does not hold "
                    "the z axis; set the origin's y to 0",
                    grid[1].start()));
  }
  read_refine(grid);
  require_countable(
      counts_of(grid), is_axial_ ? most_nodes_on_an_uneven_axis : most_nodes_on_an_axis + 1.0,
      structure.grid_place, "use fewer nodes: 1025 on each axis already take some 40 GiB");
  if (is_axial_) grid.axes[0] = grid[0].as_radius();
}

void GridReader::read_coordinates(Grid& grid, const Triples& triples) {
  if (!section_.has("coordinates")) return;
  const Keys axes = section_.require("coordinates").section({"x", "y", "z"});
  for (int axis = 0; axis < 3; ++axis) {
    const std::optional<Value> list = axes.find(axis_names.at(axis));
    if (!list) continue;
    std::vector<double> coordinates;
    for (const Value& item : list->list()) {
      const double next = item.number();
      if (!coordinates.empty() && !(next > coordinates.back())) {
        item.fail(fmt::format("the coordinates along {} must rise, but {} follows {}",
                              axis_names.at(axis), next, coordinates.back()),
                  "sort them, and list each once");
      }
      coordinates.push_back(next);
    }
    if (coordinates.empty())
      list->fail(list->label() + " lists no node", "list two or more, or one for a flat axis");
    if (is_axial_ && axis == 1) continue;
    is_listed_.at(axis) = true;
    grid.axes[axis] = coordinates.size() == 1
                          ? Axis::flat(triples.flat_size(axis), coordinates.front())
                          : Axis::through(std::move(coordinates));
  }
}

Axis GridReader::read_axis(const Triples& triples, int axis) {
  const double start = triples.origin.value()[axis].number();
  if (is_axial_ && axis == 1) return Axis::flat(1, start);
  if (triples.counts) {
    const int more = triples.counts_cells ? 1 : 0;
    const int nodes =
        static_cast<int>((*triples.counts)[axis].whole(1, most_nodes_on_an_axis)) + more;
    if (nodes == 1) return Axis::flat(triples.flat_size(axis), start);
    largest_step_[axis] = triples.sizes ? (*triples.sizes)[axis].positive() / (nodes - 1)
                                        : triples.spacings.value()[axis].positive();
    return Axis::even(nodes, largest_step_[axis], start);
  }
  if (section_.owner().reading().has_accuracy && !(triples.sizes && triples.spacings))
    return outline_of(triples, axis);
  if (!triples.sizes || !triples.spacings) {
    section_.owner().fail(fmt::format("grid needs one of nodes, cells, or else both size and "
                                      "spacing, to place the nodes along {}",
                                      axis_names.at(axis)),
                          "add one, or let the top-level key 'accuracy' choose the nodes; with "
                          "'refine', 'spacing' is the largest");
  }
  const double size = (*triples.sizes)[axis].positive();
  largest_step_[axis] = (*triples.spacings)[axis].positive();
  const double cells = larger(std::ceil(size / largest_step_[axis] - snap_distance), 1.0);
  require_countable({cells + 1, 1, 1}, most_nodes_on_an_axis, (*triples.spacings)[axis].place(),
                    "raise the spacing");
  return Axis::even(static_cast<int>(cells) + 1, size / cells, start);
}

// Its one short step makes small the distance that counts as nothing, and its middle node is where
// the default slice goes.
Axis GridReader::outline_of(const Triples& triples, int axis) {
  constexpr double endless = 1e30;
  is_open_.at(axis) = true;
  if (!triples.sizes) {
    lacks_box_ = true;
    if (section_.has("origin"))
      section_.owner().fail("grid has an 'origin' but no 'size'",
                            "give both, or in free space neither");
    return Axis::through({is_axial_ && axis == 0 ? 0 : -endless, 1e-6, 2e-6, endless});
  }
  const double start = triples.origin.value()[axis].number();
  const double size = (*triples.sizes)[axis].positive();
  largest_step_[axis] = size / 8;
  const double short_step = std::clamp(1e-8 * std::fabs(start), 1e-4 * size, size / 4);
  return Axis::through({start, start + short_step, start + size / 2, start + size});
}

}  // namespace poisson3d::io
