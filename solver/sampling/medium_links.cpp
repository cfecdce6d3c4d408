// The permittivities of the links, and the interfaces that they cross.

#include "solver/sampling/jumps.hpp"
#include "solver/sampling/medium.hpp"

namespace poisson3d {
namespace {

/// Each thread's working memory, kept so that no average allocates any.
struct Scratch {
  std::vector<Strand> strands;
  LocalMedia media;
  Layers on_link;
};

Scratch& scratch() {
  thread_local Scratch mine;
  return mine;
}

/// The space that a `part` of the link from a node up `axis` conducts through.
Bounds link_region(const Grid& grid, Int3 at, int axis, Interval part) {
  Bounds region = region_around(grid, Box::at(at), 0.5, 0.5);
  region.lo[axis] = grid[axis].coordinate(at[axis] + part.lo);
  region.hi[axis] = grid[axis].coordinate(at[axis] + part.hi);
  return region;
}

/// The part of a node's width that lies above it, or below. One side must be no padding.
double part_of_width(const Axis& along, int node, bool is_above) {
  if (node == (is_above ? along.cells() : 0)) return 0;
  const double own = along.width_towards(node, is_above, 0.5);
  return own > 0 ? own / along.width(node)
                 : 1 - along.width_towards(node, !is_above, 0.5) / along.width(node);
}

/// The part of a line's range that no electrode hides.
double free_part(std::span<const Stretch> stretches, Interval range) {
  double length = 0;
  for (const Stretch& stretch : stretches) length += stretch.hi - stretch.lo;
  const double part = length / (range.hi - range.lo);
  return part > 1 - snap_distance ? 1 : part;
}

}  // namespace

double in_series(const Frame& frame, int axis, std::span<const Stretch> stretches) {
  if (stretches.size() == 1) return stretches[0].permittivity;
  double length = 0;
  double resistance = 0;
  for (const Stretch& stretch : stretches) {
    const double part = (stretch.hi - stretch.lo) / frame.girth(axis, stretch.middle());
    length += part;
    resistance += part / stretch.permittivity;
  }
  return length / resistance;
}

const Scalar* Medium::own_expression(int material) const {
  const Scalar* own = own_permittivity(*scene_, material);
  return own != nullptr && own->varies() ? own : nullptr;
}

double Medium::along_link(const Layers& layers, Int3 at, int axis, Interval part,
                          std::vector<Handover>* handovers) const {
  if (!axis_media_.empty()) return along(axis).along_link(layers, at, axis, part, handovers);
  const std::optional<double> background = background_.along_link(at, axis);
  if (layers.cut.empty() && layers.base == no_layer && background) return *background;
  return through_region(layers, at, axis, link_region(scene_->grid, at, axis, part), background,
                        handovers);
}

double Medium::by_quarters(const Layers& layers, Int3 at, int axis,
                           const std::array<double, 4>& given) const {
  const Grid& grid = scene_->grid;
  const auto [a, b] = axes_across(axis);
  const auto parts_along = [&](int across) {
    return std::array{part_of_width(grid[across], at[across], false),
                      part_of_width(grid[across], at[across], true)};
  };
  const std::array parts{parts_along(a), parts_along(b)};
  const bool is_all_given = std::ranges::min(given) > 0;
  const Bounds whole = is_all_given ? Bounds{} : link_region(grid, at, axis, {0, 1});
  const auto background = is_all_given ? std::nullopt : background_.along_link(at, axis);
  const auto sample = [&, a = a, b = b](int quarter) {
    Bounds region = whole;
    (quarter % 2 == 1 ? region.lo : region.hi)[a] = grid[a].coordinate(at[a]);
    (quarter / 2 == 1 ? region.lo : region.hi)[b] = grid[b].coordinate(at[b]);
    return through_region(layers, at, axis, region, background, nullptr);
  };
  double mean = 0;
  for (int quarter = 0; quarter < 4; ++quarter) {
    const double share = parts[0][quarter % 2] * parts[1][quarter / 2];
    if (share != 0) mean += share * (given[quarter] > 0 ? given[quarter] : sample(quarter));
  }
  return mean;
}

double Medium::through_region(const Layers& layers, Int3 at, int axis, const Bounds& region,
                              std::optional<double> background,
                              std::vector<Handover>* handovers) const {
  const Grid& grid = scene_->grid;
  const Interval range{region.lo[axis], region.hi[axis]};
  Scratch& mine = scratch();
  mine.media.focus(*scene_, layers, region, background);
  if (mine.media.is_one_medium()) return mine.media.only_medium().permittivity;

  mine.strands.clear();
  double mean = 0;
  double total = 0;
  mine.media.for_each_line(
      axis, [&](const Vec3& point, double weight, std::span<const Stretch> stretches) {
        weight *= free_part(stretches, range);
        if (weight == 0) return;
        mine.strands.push_back({point, weight, in_series(scene_->frame, axis, stretches)});
        mean += weight * mine.strands.back().permittivity;
        total += weight;
      });
  if (total == 0) {
    // The link lies in an electrode, or in a cleft of one that is narrower than the lines are
    // apart.
    Vec3 middle = grid.position(at);
    middle[axis] = region.centre()[axis];
    return at_point(layers, middle);
  }
  mean /= total;
  if (handovers == nullptr || scene_->has_zeros || !mine.media.is_curved() ||
      !may_hold_slivers(mine.strands))
    return mean;
  for (Strand& strand : mine.strands) strand.weight /= total;
  return with_slivers_handed_over(at, axis, range, background, mean, *handovers);
}

// A link that meets an electrode is replaced by its contacts, so it neither gives nor takes.
double Medium::with_slivers_handed_over(Int3 at, int axis, Interval range,
                                        std::optional<double> background, double mean,
                                        std::vector<Handover>& handovers) const {
  const Layers around = layers_around(at);
  const auto on_line = [&](Int3 from) {
    const std::span<const Stretch> stretches =
        media_on(around, {scene_->grid.position(from), axis, range}, background);
    return free_part(stretches, range) < 1 ? 0 : in_series(scene_->frame, axis, stretches);
  };
  if (on_line(at) == 0) return mean;
  return hand_over_slivers(scene_->grid, at, axis, scratch().strands, std::cref(on_line),
                           handovers);
}

std::span<const Stretch> Medium::media_on(const Layers& layers, const Ray& ray,
                                          std::optional<double> background) const {
  Bounds path = Bounds::at(ray.point).grown(scene_->frame.tolerance, sheet_reach);
  path.lo[ray.axis] = ray.range.lo;
  path.hi[ray.axis] = ray.range.hi;
  scratch().media.focus(*scene_, layers, path.intersection(scene_->frame.bounds), background);
  return scratch().media.trace(ray);
}

std::vector<Stretch> Medium::beside_link(const Layers& layers, Int3 at, int axis,
                                         const Vec3& through) const {
  if (!axis_media_.empty()) return along(axis).beside_link(layers, at, axis, through);
  const Axis& line = scene_->grid[axis];
  const Ray ray{through, axis, {line.coordinate(at[axis]), line.coordinate(at[axis] + 1)}};
  const std::span<const Stretch> found = media_on(layers, ray, background_.along_link(at, axis));
  return {found.begin(), found.end()};
}

// A node on an interface belongs to the side that `material_at` gives it, so the link to its other
// side counts as crossing. So does a link that passes right through a layer.
bool Medium::crosses_interface(const Layers& layers, Int3 at, int axis, int material) const {
  Int3 next = at;
  ++next[axis];
  const Vec3 there = scene_->grid.position(next);
  if (material != material_at(layers, there)) return true;
  const bool may_jump = own_expression(material) != nullptr ||
                        (background_.is_expression() && !background_.over_cell(next));
  if (!layers.cut.empty() || may_jump) {
    const Vec3 here = scene_->grid.position(at);
    const Ray link{here, axis, {here[axis], there[axis]}};
    if (media_on(layers, link, background_.along_link(at, axis)).size() > 1) return true;
    if (may_jump) return are_distinct_media(at_point(layers, here), at_point(layers, there));
  }
  return !constant(material) &&
         are_distinct_media(background_.sample_at(at), background_.sample_at(next));
}

Flags Medium::interfaces(const Layers& layers, Int3 at) const {
  const Vec3 here = scene_->grid.position(at);
  const int material = material_at(layers, here);
  Flags flags = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] == scene_->grid[axis].cells()) continue;
    // Most links near a surface miss it, which is quicker to tell than what they cross.
    Bounds link = Bounds::at(here);
    link.hi[axis] = scene_->grid[axis].coordinate(at[axis] + 1);
    Layers& on_link = scratch().on_link;
    on_link.narrow(layers, link.grown(scene_->frame.tolerance, sheet_reach));
    if (crosses_interface(on_link, at, axis, material)) flags |= flag::interface(axis);
  }
  return flags;
}

// Within a material that has an expression, one search for a jump serves all three links.
std::optional<Vec3> Medium::smooth_links_from(const Layers& layers, Int3 at) const {
  const Scalar* expression = layers.cut.empty() ? own_expression(layers.base) : nullptr;
  if (expression == nullptr) return std::nullopt;
  const Grid& grid = scene_->grid;
  const Bounds reach = region_around(grid, Box::at(at), 0.5, smooth_reach);
  if (jumps_between(*expression, reach.lo, reach.hi)) return std::nullopt;
  const Vec3 centre = region_around(grid, Box::at(at), 0.5, 0.5).centre();
  Vec3 permittivity{};
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] == grid[axis].cells()) continue;
    Vec3 middle = centre;
    middle[axis] = grid[axis].coordinate(at[axis] + 0.5);
    permittivity[axis] = permittivity_at(*expression, middle);
  }
  return permittivity;
}

Medium::Links Medium::anisotropic_links_from(const Layers& layers, Int3 at, const Quarters* given,
                                             std::vector<Handover>& handovers) const {
  Links links;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<Handover> own;
    const Links all = along(axis).links_from(layers, at, given, own);
    links.permittivity[axis] = all.permittivity[axis];
    links.interfaces |= all.interfaces;
    std::ranges::copy_if(own, std::back_inserter(handovers),
                         [&](const Handover& h) { return h.axis == axis; });
  }
  return links;
}

Medium::Links Medium::links_from(const Layers& layers, Int3 at, const Quarters* given,
                                 std::vector<Handover>& handovers) const {
  if (!axis_media_.empty()) return anisotropic_links_from(layers, at, given, handovers);
  Links links;
  const std::optional<Vec3> smooth = smooth_links_from(layers, at);
  bool reaches_seam = false;
  for (int axis = 0; axis < 3; ++axis) {
    const int cells = scene_->grid[axis].cells();
    reaches_seam = reaches_seam ||
                   (scene_->lattice.periodic[axis] && (at[axis] == 0 || at[axis] + 1 >= cells));
    if (at[axis] == cells) continue;
    if (given != nullptr && (*given)[axis] != std::array<double, 4>{}) {
      links.permittivity[axis] = by_quarters(layers, at, axis, (*given)[axis]);
    } else {
      links.permittivity[axis] =
          smooth ? (*smooth)[axis] : along_link(layers, at, axis, {0, 1}, &handovers);
    }
  }
  if (!smooth || reaches_seam) links.interfaces = interfaces(layers, at);
  return links;
}

}  // namespace poisson3d
