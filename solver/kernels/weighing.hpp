#pragma once

#include <variant>

#include "solver/kernels/cut_cell_energy.hpp"

namespace poisson3d {

static_assert(CutCell::most_taps == most_patch_nodes);

/// Over the cut cells: sets the weights of each, and of a tap for each node of its patch, in
/// (z, y, x) order. A cell whose fits are too stiff keeps its links alone.
struct WeighCutCells {
  static constexpr bool is_scalar = true;

  CutCellGrid grid;
  View<const LayerStack> stacks;
  View<const PlacedCell> placed;
  int stride;  ///< As `CutCell::stride`.
  View<CutCell> cells;
  View<Tap> taps;
  View<CellLinks> links;

  POISSON_HD void operator()(const Node& n) const { weigh(n); }

 private:
  POISSON_OUTLINED void weigh(const Node& n) const {
    const PlacedCell place = placed[n];
    const LayerStack layers = stacks.item(n, place.layers);
    LaminatePatch patch;
    lay_out(n, place, layers, patch);
    const CellEnergy energy(n, grid, patch, place.at);
    CutCell cell{place.first_tap, static_cast<int>(patch.box.size()), stride, energy.reference()};

    CellEnergy::Terms terms;
    bool is_dropped = false;
    const auto store = [&](int first_term) {
      is_dropped = is_dropped || (!place.has_film && energy.is_too_stiff(terms));
      for (int i = 0; i < cell.taps; ++i) {
        for (int k = 0; k < 3; ++k) {
          taps.item(n, cell.place_of(i)).weight[first_term + k] =
              i == cell.reference ? 0 : static_cast<float>(terms[i][k]);
        }
      }
    };
    energy.find_mean_terms(terms);
    store(0);
    links[n] = energy.find_link_terms(terms, cell);
    store(3);

    for_each_node(patch.box, [&](Int3 at) {
      Tap& tap = taps.item(n, cell.place_of(patch.index_of(at)));
      tap.offset = stored_offset(n, at, place.shift);
      if (is_dropped) tap.weight = {};
    });
    for (CutCell::Corner& corner : cell.corners) {
      if (is_dropped || corner.tap == cell.reference) corner.weight = {};
    }
    cells[n] = cell;
  }

  POISSON_HD void lay_out(const Node& n, const PlacedCell& place, const LayerStack& layers,
                          LaminatePatch& patch) const {
    patch.layers = &layers;
    patch.box = patch_within(grid.room, place.at);
    double step = infinity;
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < patch.box.extent(axis); ++i)
        patch.coordinates[axis][i] = grid.node(n, axis, patch.box.lo[axis] + i).coordinate;
      if (!grid.is_flat[axis]) step = smaller(step, grid.node(n, axis, place.at[axis]).step);
    }
    patch.sample(place.hidden, step);
  }

  POISSON_HD Index stored_offset(const Node& n, Int3 at, int shift) const {
    const auto stored = [&](int axis) { return grid.node(n, axis, at[axis]).stored; };
    return grid.layout.offset(
        {stored(0), stored(1), grid.runs_into_ghosts ? at[2] + shift : stored(2)});
  }
};

using WeighingKernel = std::variant<WeighCutCells>;

}  // namespace poisson3d
