#include "solver/assembly/cut_cells.hpp"

#include <set>

#include "solver/assembly/cut_rows.hpp"
#include "solver/core/buckets.hpp"
#include "solver/core/errors.hpp"
#include "solver/surfaces/laminate.hpp"

namespace poisson3d {
namespace {

constexpr int threads_in_a_warp = 32;
/// No network of links is like a curved film, so multigrid's iterations grow with the root of its
/// strength. This takes some 500. The cells of a stronger one keep the links' own means.
constexpr double strongest_film = 1000;

/// A quick test, which passes any patch that reaches a wall or a seam.
bool may_meet_electrodes(const Scene& scene, const Box& patch) {
  if (scene.electrodes.empty()) return false;
  if (scene.lattice.box().grown(-1).intersection(patch) != patch) return true;
  bool meets = false;
  scene.electrode_shapes.for_each_meeting(region_around(scene.grid, patch, 1, 1),
                                          [&](int /*electrode*/) { meets = true; });
  return meets;
}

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

/// A bit for each node of a patch that an electrode covers.
std::uint64_t covered_nodes(const Discretization& discretization, const Box& patch) {
  const Scene& scene = discretization.scene;
  std::uint64_t covered = 0;
  for_each_node(patch.face(lower_side(0)), [&](Int3 at) {
    const Int3 first = scene.folded(at);
    if (discretization.coverage.row(first[1], first[2]).empty()) return;
    for (; at[0] < patch.hi[0]; ++at[0]) {
      if (discretization.coverage.covers(scene.folded(at)))
        covered |= std::uint64_t{1} << patch.linear_index(at);
    }
  });
  return covered;
}

/// Cut cells, and their layers. Neighbours mostly have the same ones, which are then listed once.
struct FoundCells {
  HostArray<PlacedCell> cells;
  std::vector<LayerStack> stacks;
  bool loses_film = false;
};

/// Those that one thread finds.
struct OwnCells {
  std::vector<PlacedCell> cells;
  std::vector<LayerStack> stacks;
  bool loses_film = false;

  void add(Int3 at, const Laminate& laminate) {
    if (stacks.empty() || stacks.back() != laminate.layers) stacks.push_back(laminate.layers);
    cells.push_back({at, 0, static_cast<int>(stacks.size()) - 1, 0, laminate.hidden,
                     laminate.film_strength > 0});
  }
};

/// Appends those within a box, in (z, y, x) order.
void find_cut_cells(const Discretization& discretization, const Box& box, int shift,
                    FoundCells& all) {
  const Scene& scene = discretization.scene;
  const Box room = room_for_patches(scene);
  PerThread<OwnCells> found;
  for_each_part(
      scene.grid, scene.material_shapes, box, 1, [&](const Box& part, const Layers& near) {
        thread_local Layers own;
        if (near.cut.empty()) return;
        own.narrow(near, region_around(scene.grid, part, 0, 1));
        auto laminate = own.cut.empty() ? std::nullopt : Laminate::around(scene, room, part.lo);
        if (!laminate) return;
        if (may_meet_electrodes(scene, patch_within(room, part.lo))) {
          if (meets_electrode(discretization, part.lo)) return;
          laminate->hidden |= covered_nodes(discretization, patch_within(room, part.lo));
        }
        if (laminate->film_strength <= strongest_film) return found.own().add(part.lo, *laminate);
        found.own().loses_film = true;
      });
  std::vector<std::vector<PlacedCell>> lists;
  found.for_each([&](OwnCells& own) {
    for (PlacedCell& cell : own.cells) {
      cell.shift = shift;
      cell.layers += static_cast<int>(all.stacks.size());
    }
    lists.push_back(std::move(own.cells));
    all.stacks.insert(all.stacks.end(), own.stacks.begin(), own.stacks.end());
    all.loses_film = all.loses_film || own.loses_film;
  });
  HostArray<PlacedCell> cells = concatenated(lists);
  parallel_sort(cells, scene.grid[2].nodes(), [](const PlacedCell& cell) {
    return std::tuple{cell.at[2], cell.at[1], cell.at[0]};
  });
  cells.insert(cells.begin(), all.cells.begin(), all.cells.end());
  all.cells = std::move(cells);
}

/// The cells whose patches hold this process's nodes, in the order of their stored planes.
FoundCells place_cells(const Discretization& discretization, const Slabs& slabs,
                       const Box& candidates) {
  const Stage stage("curved interfaces");
  FoundCells found;
  const int period = slabs.is_ring() ? discretization.scene.lattice.count[2] : 0;
  for (const int shift : std::set{-period, 0, period}) {
    const Box near = candidates.with(2, slabs.first() - 2 - shift, slabs.end() + 1 - shift);
    find_cut_cells(discretization, near.intersection(candidates), shift, found);
  }
  return found;
}

/// Gives the taps their places, with those of so many cells alternating. Returns their count.
Index lay_out_taps(const Scene& scene, int stride, std::span<PlacedCell> cells) {
  const Box room = room_for_patches(scene);
  Index taps = 0;
  for (std::size_t first = 0; first < cells.size(); first += stride) {
    Index longest = 0;
    for (std::size_t i = first; i < smaller(first + stride, cells.size()); ++i) {
      cells[i].first_tap = static_cast<int>(taps + static_cast<Index>(i - first));
      longest = larger(longest, patch_within(room, cells[i].at).size());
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

std::vector<PatchNode> patch_nodes_along(const Scene& scene, int axis) {
  const Axis& along = scene.grid[axis];
  std::vector<PatchNode> nodes;
  for (Int3 at = shifted({}, {-1, -1, -1}); at[axis] <= along.nodes(); ++at[axis]) {
    PatchNode& node =
        nodes.emplace_back(PatchNode{scene.position_beyond(at)[axis], scene.folded(at)[axis]});
    const int link = at[axis];
    if (link < 0 || link >= along.cells()) continue;
    node.step = along.step(link);
    node.conductance = along.conductance(link);
    node.halves = {along.width_towards(link, true, 0.5), along.width_towards(link + 1, false, 0.5)};
  }
  return nodes;
}

/// Has the back end work out the cells' terms, while the host lists their rows. Returns their
/// links.
HostArray<CellLinks> weigh_cells(const Discretization& discretization, Backend& backend,
                                 const Slabs& slabs, const Layout& layout, const FoundCells& found,
                                 int stride, CutCells::Lists& lists) {
  const Scene& scene = discretization.scene;
  CutCellGrid grid{{},
                   room_for_patches(scene),
                   scene.grid.cell_counts(),
                   {},
                   scene.frame.is_axial,
                   scene.sides_of(Wall::Kind::fixed),
                   discretization.scales.gap,
                   discretization.scales.leak,
                   layout,
                   slabs.is_ring()};
  std::array<Field<PatchNode>, 3> axes;
  for (int axis = 0; axis < 3; ++axis) {
    axes[axis] = Field<PatchNode>(backend, patch_nodes_along(scene, axis));
    grid.axes[axis] = axes[axis].view();
    grid.is_flat[axis] = scene.stated.grid[axis].is_flat();
  }
  const Field<LayerStack> stacks(backend, found.stacks);
  const Field<PlacedCell> placed(backend, found.cells);
  lists.cells = Field<CutCell>(backend, placed.layout(), Contents::unset);
  Field<CellLinks> links(backend, placed.layout(), Contents::unset);
  backend.run(Domain::over(placed.layout()),
              WeighCutCells{grid, stacks.view(), placed.view(), stride, lists.cells.view(),
                            lists.taps.view(), links.view()});
  try {
    list_cut_rows(scene, backend, slabs, found.cells, stride, lists);
  } catch (...) {
    backend.synchronize();  // A GPU then frees that kernel's large stacks.
    throw;
  }
  HostArray<CellLinks> read(found.cells.size());
  links.read(links.layout().box, read);
  return read;
}

}  // namespace

AssembledCutCells assemble_cut_cells(const Discretization& discretization, Backend& backend,
                                     const Slabs& slabs, const Layout& layout) {
  const Scene& scene = discretization.scene;
  AssembledCutCells made;
  if (scene.has_zeros) return made;  // A sparse network has no place for their terms.
  const Box candidates = cells_with_oblique_faces(scene);
  if (candidates.empty()) return made;
  FoundCells found = place_cells(discretization, slabs, candidates);
  made.loses_film = backend.team().any(found.loses_film);
  const int stride = backend.is_gpu() ? threads_in_a_warp : 1;
  const Index tap_count = lay_out_taps(scene, stride, found.cells);
  // A back end that holds no fields has nothing more to check here.
  if (!backend.team().any(!found.cells.empty()) || &backend != &backend.for_sampling()) return made;

  CutCells::Lists lists;
  lists.taps = Field<Tap>(backend, Layout::list(tap_count), Contents::unset);
  made.links = weigh_cells(discretization, backend, slabs, layout, found, stride, lists);
  made.terms = std::make_unique<CutCells>(backend, slabs, std::move(lists));
  reserve_in_huge_pages(made.cells, found.cells.size());
  for (const PlacedCell& cell : found.cells)
    made.cells.push_back({cell.at, static_cast<int>(made.cells.size())});
  if (slabs.is_split())
    std::ranges::stable_sort(made.cells, NodeList<CutRow>::precedes, &AssembledCutCells::Entry::at);
  return made;
}

// The samples step through the cells by the powers of a root of x^4 = x + 1, which spreads them
// evenly along all three axes at once.
Memory cut_cell_memory(const Footprint& size, const Structure& stated) {
  if (stated.has_zeros || !may_have_oblique_faces(stated)) return {};
  const Scene scene(stated);
  const Box box = cells_with_oblique_faces(scene);
  if (box.empty()) return {};
  const Box room = room_for_patches(scene);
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
    if (!Laminate::around(scene, room, cell)) return;
    taps += patch_within(room, cell).size();
    ++cut;
  });
  if (cut == 0) return {};
  // One rank may have twice its share.
  const double cells = smaller(2 * size.share, 1.0) * static_cast<double>(box.size()) *
                       static_cast<double>(cut) / static_cast<double>(samples);
  const auto each = static_cast<int>(divide_up<Index>(taps, cut));
  // Where the permittivity varies, each cell has layers of its own.
  const double stack = constant_of(stated.permittivity) ? 0 : 2 * sizeof(LayerStack);
  const double host = 3 * sizeof(PlacedCell) + stack + sizeof(AssembledCutCells::Entry) +
                      sizeof(CellLinks) + each * sizeof(int) + 8 * sizeof(CutRow);
  return {cells * CutCells::bytes_for_each_cell(each), cells * host};
}

std::optional<Medium::Quarters> CutQuarters::at(Int3 node) const {
  std::optional<Medium::Quarters> quarters;
  cells_.while_within({shifted(node, {-1, -1, -1}), Box::at(node).hi}, [&](Int3 cell, int place) {
    for (int axis = 0; axis < 3; ++axis) {
      if (cell[axis] != node[axis]) continue;
      const auto [a, b] = axes_across(axis);
      const int number = node[a] - cell[a] + 2 * (node[b] - cell[b]);
      if (!quarters) quarters.emplace();
      (*quarters)[axis][3 - number] = cut_->links[cut_->cells[place].place][axis][number];
    }
    return true;
  });
  return quarters;
}

}  // namespace poisson3d
