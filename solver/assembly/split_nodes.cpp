#include "solver/assembly/split_nodes.hpp"

#include "solver/assembly/chunk_samples.hpp"
#include "solver/core/errors.hpp"
#include "solver/sampling/cell_groups.hpp"
#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// Longer lists are checked by the nodes that their charges land on.
constexpr std::size_t most_charges_placed_exactly = 1024;

std::vector<double> lower_parts_along(const Scene& scene, int axis) {
  const Axis& along = scene.grid[axis];
  std::vector<double> parts;
  for (int node = 0; node < scene.lattice.count[axis]; ++node) {
    const int own = node == 0 && scene.is_periodic(axis) ? along.cells() : node;
    const double lower = own > 0 ? weight_of_cell(along, own, false) : 0;
    const double upper = node < along.cells() ? weight_of_cell(along, node, true) : 0;
    // A cell of the padding has next to no weight, but it is there.
    parts.push_back(lower == 0 || upper == 0
                        ? lower / (lower + upper)
                        : std::clamp(lower / (lower + upper), 1e-12, 1 - 1e-12));
  }
  return parts;
}

/// Whether a material's face near a node is curved or tilted.
bool is_near_a_slope(const Scene& scene, Int3 at) {
  NearFaces faces;
  faces.add(scene.material_shapes, region_around(scene.grid, Box::at(at), 1, 1));
  return !faces.is_complete() || std::ranges::any_of(faces.entries(), [](const auto& entry) {
    return !entry.face.square_axis();
  });
}

/// What the shapes make of the nodes.
struct ShapedNodes {
  std::vector<FilledBox> filled;
  std::vector<CellGroups::Found> cut;  ///< In (z, y, x) order.
  Index in_media = 0, on_slopes = 0;

  ShapedNodes(const Scene& scene, const CellGroups& cells) {
    struct Own {
      std::vector<FilledBox> filled;
      std::vector<CellGroups::Found> cut;
      Index in_media = 0, on_slopes = 0;
    };
    PerThread<Own> found;
    const auto add_node = [&](Int3 at, bool is_cut) {
      if (std::optional<CellGroups::Found> groups = cells.around(at)) {
        found.own().cut.push_back(std::move(*groups));
        found.own().on_slopes += is_near_a_slope(scene, at) ? 1 : 0;
      } else if (is_cut) {
        found.own().filled.push_back({Box::at(at), true});
      }
    };
    for_each_part(
        scene.grid, scene.material_shapes, scene.lattice.box(), 1.001,
        [&](const Box& part, const Layers& layers) {
          const Scalar* own = own_permittivity(scene, layers.base);
          const bool is_zero = own != nullptr ? own->is(0) : constant_of(scene.permittivity) == 0;
          if (!is_zero || !layers.cut.empty()) found.own().in_media += part.size();
          if (!layers.cut.empty()) return add_node(part.lo, true);
          if (own != nullptr) found.own().filled.push_back({part, !is_zero});
          // A cell on a periodic seam also reaches to the shapes on the other wall.
          Box rest = part;
          for (int axis = 0; axis < 3; ++axis) {
            if (rest.lo[axis] > 0 || !scene.is_periodic(axis) || scene.lattice.count[axis] == 1)
              continue;
            for_each_node(rest.face(lower_side(axis)), [&](Int3 at) { add_node(at, false); });
            ++rest.lo[axis];
          }
        });
    found.for_each([&](Own& own) {
      filled.insert(filled.end(), own.filled.begin(), own.filled.end());
      std::ranges::move(own.cut, std::back_inserter(cut));
      in_media += own.in_media;
      on_slopes += own.on_slopes;
    });
    std::ranges::sort(cut, NodeList<ListedNode>::precedes, place_of_node);
  }

  static Int3 place_of_node(const CellGroups::Found& found) { return found.node.at; }
  const CellGroups::Found* find(Int3 at) const {
    const auto found =
        std::ranges::lower_bound(cut, at, NodeList<ListedNode>::precedes, place_of_node);
    return found != cut.end() && found->node.at == at ? &*found : nullptr;
  }
};

void add_links_upwards(const Discretization& discretization, const CellGroups& cells,
                       const ShapedNodes& nodes, const CellGroups::Found& own,
                       std::vector<ListedLink>& links) {
  const Scene& scene = discretization.scene;
  const Int3 at = own.node.at;
  const std::size_t first = links.size();
  for (int axis = 0; axis < 3; ++axis) {
    if (scene.lattice.on_wall(at, upper_side(axis)) || scene.lattice.count[axis] == 1) continue;
    const CellGroups::Found* above = nodes.find(scene.lattice.neighbour(at, upper_side(axis)));
    const double whole = discretization.scales.link[axis] * scene.area(at, axis) *
                         scene.grid[axis].conductance(at[axis]);
    for (std::size_t i = 0; i < own.upper_strands[axis].size(); ++i) {
      const CellGroups::Strand& strand = own.upper_strands[axis][i];
      const int to =
          above != nullptr ? above->lower_groups[axis][i] : Octants::across(strand.octant, axis);
      if (strand.group < 0 || to < 0) continue;
      const ListedLink link{at, static_cast<std::uint8_t>(axis),
                            static_cast<std::uint8_t>(strand.group), static_cast<std::uint8_t>(to)};
      const auto same = std::find_if(
          links.begin() + static_cast<Index>(first), links.end(), [&](const ListedLink& other) {
            return other.axis == link.axis && other.from == link.from && other.to == link.to;
          });
      (same != links.end() ? *same : links.emplace_back(link)).conductance +=
          whole * strand.area * cells.permittivity_along(at, axis, strand.through);
    }
  }
}

void lay_shapes(const Discretization& discretization, Backend& backend, SplitNodes& split) {
  const Stage stage("insulators");
  const CellGroups cells(discretization.scene);
  const ShapedNodes shaped(discretization.scene, cells);
  split.share_on_slopes = static_cast<double>(shaped.on_slopes) /
                          static_cast<double>(larger<Index>(shaped.in_media, 1));
  const Field<FilledBox> boxes(backend, shaped.filled);
  backend.run(Domain::over(boxes.layout()),
              FillGroups{split.view, boxes.view(), split.groups.view()});
  std::vector<ListedNode> nodes(shaped.cut.size());
  std::ranges::transform(shaped.cut, nodes.begin(), &CellGroups::Found::node);
  split.nodes = Field<ListedNode>(backend, nodes);
  backend.run(Domain::over(split.nodes.layout()),
              LayListedNodes{split.nodes.view(), split.groups.view()});
  split.links = Field<ListedLink>(
      backend,
      parallel_collect<ListedLink>(std::ssize(nodes), [&](Index i, std::vector<ListedLink>& links) {
        add_links_upwards(discretization, cells, shaped, shaped.cut[i], links);
      }));
  split.view.nodes = {split.nodes.view()};
  split.view.links = {split.links.view()};
}

}  // namespace

std::unique_ptr<SplitNodes> assemble_split_nodes(const Discretization& discretization,
                                                 Backend& backend, Field<Flags>& flags) {
  const Scene& scene = discretization.scene;
  auto split = std::make_unique<SplitNodes>();
  if (&backend != &backend.for_sampling())
    return split;  // It holds no fields, and there is nothing to check.
  const Domain nodes = Domain::over(Layout::dense(scene.lattice.box()));
  split->groups = Field<NodeGroups>(backend, nodes.layout, Contents::unset);
  SplitView& view = split->view;
  view.lattice = scene.lattice;
  view.groups = split->groups.view();
  for (int axis = 0; axis < 3; ++axis) {
    split->lower_parts[axis] = Field<double>(backend, lower_parts_along(scene, axis));
    view.lower_parts[axis] = split->lower_parts[axis].view();
  }
  if (const auto* data = std::get_if<Dataset>(&scene.permittivity)) {
    split->samples = read_onto(backend, *data, Box::of(data->counts()));
    view.samples = split->samples.view();
    view.on_nodes = data->centering == Dataset::Centering::nodes;
  }
  backend.run(nodes, FindGroups{view, constant_of(scene.permittivity) == 0, split->groups.view()});
  if (!scene.materials.empty()) lay_shapes(discretization, backend, *split);
  backend.run(nodes, FlagGroups{view.groups, flags.view()});
  return split;
}

void require_in_media(const Scene& scene, const Sources& sources) {
  for (const auto& space_charge : sources.space_charges) {
    for (const Density& density : space_charge->densities) {
      if (!density.is_background() || constant_of(density.value) == 0) continue;
      throw InputError(
          place_of(density.value),
          "this density fills the grid, and so lies in a permittivity of 0 too",
          "give it the shape of its medium, or the dataset's labels with 0 for the insulator");
    }
    for (const Charges& list : space_charge->charges) {
      for (const PointCharge& point : list.points.first(
               list.points.size() > most_charges_placed_exactly ? 0 : list.points.size())) {
        const std::optional<Vec3> at = scene.stated.inside(point.at);
        if (!at || point.charge == 0 || scene.electrode_containing(*at) != no_electrode ||
            medium_beside(scene, *at))
          continue;
        throw InputError(list.place,
                         "the charge at " + point_text(point.at) + " lies in a permittivity of 0",
                         "move it into a medium");
      }
    }
  }
}

}  // namespace poisson3d
