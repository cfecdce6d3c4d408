#include "solver/assembly/cut_cells.hpp"

#include <mutex>

#include "solver/assembly/cut_rows.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

/// The host holds the taps of so many cells at once.
constexpr Index cells_in_a_batch = 8192;
constexpr int threads_in_a_warp = 32;
/// No network of links is like a curved film, so multigrid's iterations grow with the root of its
/// strength. This takes some 500. The cells of a stronger one keep the links' own means.
constexpr double strongest_film = 1000;

/// An electrode may also touch a cell from beyond a periodic seam.
bool meets_electrode(const Discretization& discretization, Int3 cell) {
  const Scene& scene = discretization.scene;
  const Box corners = Box::of({2, 2, 2}).moved(cell);
  bool meets = false;
  for_each_node(corners, [&](Int3 corner) {
    const Int3 at = scene.lattice.wrapped(corner);
    meets = meets || discretization.coverage.covers(at);
    for (const Contact& contact : contacts_at(discretization.contacts, at))
      meets = meets || (!contact.is_shunt() && !corners.face(contact.side).contains(corner));
  });
  return meets;
}

/// In (z, y, x) order. It notes whether it leaves any out for too strong a film.
std::vector<Int3> find_cut_cells(const Discretization& discretization, const Box& box,
                                 bool& loses_film) {
  const Scene& scene = discretization.scene;
  std::vector<Int3> cells;
  std::mutex mutex;
  for_each_part(
      scene.grid, scene.material_shapes, box, 1, [&](const Box& part, const Layers& near) {
        thread_local Layers own;
        if (near.cut.empty()) return;
        own.narrow(near, region_around(scene.grid, part, 0, 1));
        const auto layers = own.cut.empty() ? std::nullopt : Laminate::around(scene, part.lo);
        if (!layers) return;
        if (!scene.electrodes.empty() && meets_electrode(discretization, part.lo)) return;
        const std::scoped_lock lock(mutex);
        if (layers->film_strength() <= strongest_film) return cells.push_back(part.lo);
        loses_film = true;
      });
  std::ranges::sort(cells, NodeList<CutRow>::precedes);
  return cells;
}

/// The cells whose patches hold this process's nodes, in the order of their stored planes.
std::vector<PlacedCell> place_cells(const Discretization& discretization, const Slabs& slabs,
                                    const Box& candidates, bool& loses_film) {
  const Scene& scene = discretization.scene;
  std::vector<PlacedCell> placed;
  const int period = slabs.is_split() && slabs.is_periodic() ? scene.lattice.count[2] : 0;
  for (const int shift : std::set{-period, 0, period}) {
    const Box near = candidates.with(2, slabs.first() - 2 - shift, slabs.end() + 1 - shift);
    for (const Int3 at :
         find_cut_cells(discretization, near.intersection(candidates), loses_film)) {
      placed.push_back({at, Laminate::patch_of(scene, at).moved({0, 0, shift})});
    }
  }
  return placed;
}

/// Gives the taps their places, with those of so many cells alternating. Returns their count.
Index lay_out_taps(const Scene& scene, int stride, std::span<PlacedCell> cells) {
  Index taps = 0;
  for (std::size_t first = 0; first < cells.size(); first += stride) {
    Index longest = 0;
    for (std::size_t i = first; i < smaller(first + stride, cells.size()); ++i) {
      cells[i].first_tap = taps + static_cast<Index>(i - first);
      cells[i].stride = stride;
      longest = larger(longest, cells[i].patch.size());
    }
    taps += stride * longest;
  }
  if (taps > std::numeric_limits<int>::max()) {
    throw InputError(scene.grid_place,
                     "curved interfaces cut more than the 33 million cells that one rank can hold",
                     "use fewer nodes, or more ranks");
  }
  return taps;
}

}  // namespace

AssembledCutCells assemble_cut_cells(const Discretization& discretization, Backend& backend,
                                     const Slabs& slabs, const Layout& layout) {
  const Scene& scene = discretization.scene;
  AssembledCutCells made;
  const Box candidates = cells_with_oblique_faces(scene);
  if (candidates.empty()) return made;
  std::vector<PlacedCell> placed = place_cells(discretization, slabs, candidates, made.loses_film);
  made.loses_film = backend.team().any(made.loses_film);
  if (!backend.team().any(!placed.empty())) return made;
  std::vector<LinksOfCell>& links = made.links;
  const auto count = std::ssize(placed);
  const Index tap_count = lay_out_taps(scene, backend.is_gpu() ? threads_in_a_warp : 1, placed);
  const auto taps_before = [&](Index cell) {
    return cell < count ? placed[cell].first_tap : tap_count;
  };

  CutCells::Lists lists;
  lists.taps = Field<Tap>(backend, Layout::list(taps_before(count)), Contents::unset);
  std::vector<CutCell> cells(placed.size());
  links.resize(placed.size());
  std::vector<Tap> taps;
  Stage stage("curved interfaces", divide_up(count, cells_in_a_batch));
  for (Index first = 0; first < count; first += cells_in_a_batch, stage.next()) {
    const Index end = smaller(first + cells_in_a_batch, count);
    taps.resize(static_cast<std::size_t>(taps_before(end) - taps_before(first)));
    parallel_for(end - first, [&](Index i) {
      const PlacedCell& cell = placed[first + i];
      CutCell& terms = cells[first + i] = {static_cast<int>(cell.first_tap),
                                           static_cast<int>(cell.patch.size()), cell.stride};
      std::array<Tap, Laminate::most_nodes> own;
      links[first + i] = {
          cell.at, weigh_cut_cell(scene, discretization.scales, discretization.coverage,
                                  Laminate::around(scene, cell.at).value(), cell.at, terms, own)};
      int tap = 0;
      for_each_node(cell.patch, [&](Int3 at) {
        own[tap].offset = layout.offset(stored_node(scene, slabs, at));
        taps[terms.place_of(tap) - taps_before(first)] = own[tap];
        ++tap;
      });
    });
    const auto start = static_cast<int>(taps_before(first));
    lists.taps.write(Layout::list(std::ssize(taps)).box.moved({start, 0, 0}), taps);
  }
  lists.cells = Field<CutCell>(backend, cells);
  list_cut_rows(scene, backend, slabs, placed, lists);
  if (slabs.is_split())
    std::ranges::stable_sort(links, NodeList<CutRow>::precedes, &LinksOfCell::at);
  made.terms = std::make_unique<CutCells>(backend, slabs, std::move(lists));
  return made;
}

// The samples step through the cells by the powers of a root of x^4 = x + 1, which spreads them
// evenly along all three axes at once.
Memory cut_cell_memory(const Footprint& size, const Structure& stated) {
  if (!may_have_oblique_faces(stated)) return {};
  const Scene scene(stated);
  const Box box = cells_with_oblique_faces(scene);
  if (box.empty()) return {};
  const Index samples = smaller<Index>(box.size(), 4096);
  std::atomic<Index> taps = 0;
  std::atomic<Index> cut = 0;
  parallel_for(samples, [&](Index i) {
    Int3 cell = box.node(i);
    for (int axis = 0; axis < 3 && samples < box.size(); ++axis) {
      const double way =
          std::fmod(0.5 + static_cast<double>(i) / std::pow(1.22074408, axis + 1), 1);
      cell[axis] = box.lo[axis] + static_cast<int>(way * box.extent(axis));
    }
    if (!Laminate::around(scene, cell)) return;
    taps += Laminate::patch_of(scene, cell).size();
    ++cut;
  });
  if (cut == 0) return {};
  // One rank may have twice its share.
  const double cells = smaller(2 * size.share, 1.0) * static_cast<double>(box.size()) *
                       static_cast<double>(cut) / static_cast<double>(samples);
  const auto each = static_cast<int>(divide_up<Index>(taps, cut));
  const double host = sizeof(PlacedCell) + sizeof(CutCell) + sizeof(LinksOfCell) +
                      each * sizeof(int) + 8 * sizeof(CutRow);
  return {cells * CutCells::bytes_for_each_cell(each),
          cells * host + smaller<double>(cells, cells_in_a_batch) * each * sizeof(Tap) +
              sizeof(int) * size.chunk};
}

CutQuarters::CutQuarters(const std::vector<LinksOfCell>& cells, const Box& box) : box_(box) {
  const auto plane = [](const LinksOfCell& cell) { return cell.at[2]; };
  const auto end = std::ranges::lower_bound(cells, box.hi[2], {}, plane);
  for (auto cell = std::ranges::lower_bound(cells, box.lo[2] - 1, {}, plane); cell < end; ++cell) {
    if (slots_.empty()) slots_.assign(static_cast<std::size_t>(box.size()), -1);
    for (int link = 0; link < 12; ++link) {
      const int axis = link / 4;
      const int number = link % 4;
      Int3 from = cell->at;
      from[axes_across(axis)[0]] += number % 2;
      from[axes_across(axis)[1]] += number / 2;
      if (!box.contains(from)) continue;
      int& slot = slots_[box.linear_index(from)];
      if (slot < 0) slot = static_cast<int>(quarters_.size()), quarters_.emplace_back();
      quarters_[slot][axis][3 - number] = cell->links[axis][number];
    }
  }
}

bool CutQuarters::touch(const Box& part) const {
  if (slots_.empty()) return false;
  bool found = false;
  for_each_node(part.with(0, part.lo[0], part.lo[0] + 1), [&](Int3 start) {
    const auto row = slots_.begin() + box_.linear_index(start);
    found = found || std::any_of(row, row + part.extent(0), [](int slot) { return slot >= 0; });
  });
  return found;
}

}  // namespace poisson3d
