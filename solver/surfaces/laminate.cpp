// Finding the layers around a cell from the faces of the materials' shapes.

#include <bitset>

#include "solver/sampling/jumps.hpp"
#include "solver/sampling/medium.hpp"
#include "solver/sampling/near_faces.hpp"
#include "solver/surfaces/laminate.hpp"

namespace poisson3d {
namespace {

/// In steps. Around a smaller body, the nodes of a patch lie on all sides of it.
constexpr double least_laminate_radius = 2;
/// Beyond this, rounding hides the weak medium's nodes from the fits.
constexpr double highest_laminate_contrast = 1e12;

bool has_oblique_face(const Shape& primitive) {
  thread_local std::vector<Face> faces;
  faces.clear();
  const auto is_round = [&](int axis) { return primitive.radius_along(axis) < infinity; };
  if (primitive.bounds() == Bounds::nowhere() ||
      std::ranges::none_of(std::array{0, 1, 2}, is_round))
    return false;
  return !primitive.add_faces(primitive.bounds(), faces) ||
         std::ranges::any_of(
             faces, [](const Face& face) { return face.is_local() || !face.square_axis(); });
}

Bounds hull_of_oblique_faces(const Structure& structure) {
  Bounds hull = Bounds::nowhere();
  for (const Material& material : structure.materials) {
    material.shape->for_each_primitive(Bounds::everywhere(), Shape::Holes::visited,
                                       [&](const Shape& part) {
                                         if (has_oblique_face(part))
                                           hull = hull.hull(part.bounds());
                                       });
  }
  return hull;
}

class LaminateSearch {
 public:
  LaminateSearch(const Scene& scene, const Box& room, Int3 cell)
      : scene_(&scene),
        patch_(patch_within(room, cell)),
        cell_(region_around(scene.grid, Box::at(cell), 0, 1)),
        region_(Bounds{scene.position_beyond(patch_.lo), scene.position_beyond(patch_.last())}.hull(
            cell_)),
        centre_(cell_.centre()) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!scene.stated.grid[axis].is_flat()) step_ = smaller(step_, cell_.width(axis));
      if (scene.is_periodic(axis)) continue;
      region_.lo[axis] = larger(region_.lo[axis], scene.frame.bounds.lo[axis]);
      region_.hi[axis] = smaller(region_.hi[axis], scene.frame.bounds.hi[axis]);
    }
    stack_.tolerance = 10 * snap_distance * step_;
  }

  std::optional<Laminate> run() {
    layers_ = Layers::within(scene_->material_shapes, region_);
    thread_local NearFaces near;
    near.clear();
    for (const Layers::Layer& layer : layers_.cut) near.add(*layer.shape, region_);
    const auto cutting = std::ranges::find_if(near.entries(), [&](const NearFaces::Entry& entry) {
      return entry.face.extent.meets(cell_) && crosses(entry.face, cell_) &&
             entry.primitive->covers(cell_) == Cover::part;
    });
    if (cutting == near.entries().end() || !suits(cutting->face)) return std::nullopt;
    stack_.face = face_ = cutting->face;
    const std::size_t interfaces = near.entries().size();
    near.add(scene_->electrode_shapes, region_);
    for (std::size_t i = 0; i < near.entries().size(); ++i) {
      if (!take(near.entries()[i], i < interfaces)) return std::nullopt;
    }
    if (!near.is_complete() || !find_media()) return std::nullopt;
    const Interval heights = face_.heights_in(cell_);
    if (!stack_.has_level_between(heights.lo, heights.hi)) return std::nullopt;
    hide_unlike_images();
    return Laminate{stack_, hidden_.to_ullong(), weigh_films(heights)};
  }

 private:
  /// Another face in the patch.
  struct Screen {
    NearFaces::Entry entry;
    bool is_only_continued;  ///< Whether its surface may cross the cell, though it does not itself.
    Cover cover;             ///< Of the cell, by its primitive.
  };

  bool is_hidden(Int3 at) const { return hidden_[patch_.linear_index(at)]; }

  bool crosses(const Face& face, const Bounds& region) const {
    const Interval heights = face.heights_in(region);
    return heights.lo < -stack_.tolerance && heights.hi > stack_.tolerance;
  }

  /// The links' own means are exact for layers that lie squarely.
  bool suits(const Face& face) const {
    if (face.is_plane()) return !face.square_axis();
    for (int axis = 0; axis < 3; ++axis) {
      const double sine = std::sqrt(larger(1 - face.direction[axis] * face.direction[axis], 0.0));
      if (face.least_radius(centre_) < least_laminate_radius * sine * cell_.width(axis))
        return false;
    }
    return true;
  }

  /// A face is one of the levels, or hides the nodes behind it. Returns false if it spoils the
  /// cell.
  bool take(const NearFaces::Entry& entry, bool is_interface) {
    const Face& face = entry.face;
    if (!crosses(face, region_)) return true;
    const std::optional<double> level = face_.level_of(face, stack_.tolerance);
    if (is_interface && level) return add_level(*level);
    Screen screen{entry, crosses(face, cell_), entry.primitive->covers(cell_)};
    if (screen.is_only_continued && screen.cover == Cover::part) return false;
    screens_.push_back(screen);
    for_each_node(patch_, [&](Int3 at) {
      if (hides(screen, scene_->position_beyond(at))) hidden_.set(patch_.linear_index(at));
    });
    return true;
  }

  bool hides(const Screen& screen, const Vec3& point) const {
    const auto& [face, primitive] = screen.entry;
    if (screen.is_only_continued)
      return !cell_.meets(Bounds::at(point)) &&
             primitive->contains(scene_->frame, point) != (screen.cover == Cover::all);
    return std::copysign(1.0, face.height(centre_)) * face.height(point) < -stack_.tolerance;
  }

  bool add_level(double level) {
    const std::span known(stack_.levels.data(), stack_.level_count);
    const auto is_same = [&](double other) { return std::fabs(other - level) <= stack_.tolerance; };
    if (std::ranges::any_of(known, is_same)) return true;
    if (stack_.level_count == LayerStack::most_levels) return false;
    int place = stack_.level_count++;
    for (; place > 0 && stack_.levels[place - 1] > level; --place)
      stack_.levels[place] = stack_.levels[place - 1];
    stack_.levels[place] = level;
    return true;
  }

  /// A point of a layer near the cell, if there is one in the patch and before all other surfaces.
  std::optional<Vec3> point_in_layer(int layer) const {
    const Face& face = face_;
    const double lo = layer > 0 ? stack_.levels[layer - 1] : -infinity;
    const double hi = layer < stack_.level_count ? stack_.levels[layer] : infinity;
    const double depth = smaller(1e-3 * step_, (hi - lo) / 2);
    const double own = face.height(centre_);
    const double level = larger(lo + depth, smaller(own, hi - depth));
    const Vec3 foot = moved_by(centre_, face.normal(centre_), level - own);
    const auto hides_foot = [&](const Screen& screen) { return hides(screen, foot); };
    if (region_.meets(Bounds::at(foot)) && std::ranges::none_of(screens_, hides_foot)) return foot;
    std::optional<Vec3> point;
    for_each_node(patch_, [&](Int3 at) {
      const Vec3 node = scene_->position_beyond(at);
      if (point || is_hidden(at) || !region_.meets(Bounds::at(node))) return;
      const Vec3 way = way_between(centre_, node);
      face.for_each_crossing(centre_, way, level, [&](double part) {
        if (part > 0 && part <= 1) point = moved_by(centre_, way, part);
      });
    });
    return point;
  }

  /// Nothing, where it has jumps of its own, or a value for each axis.
  std::optional<double> permittivity_around(const Vec3& point) const {
    const int material = layers_.at(scene_->frame, point);
    if (axis_permittivities(*scene_, material) != nullptr) return std::nullopt;
    const Scalar* value = own_permittivity(*scene_, material);
    if (value == nullptr) value = std::get_if<Scalar>(&scene_->permittivity);
    const Bounds within = region_.intersection(scene_->frame.bounds);
    if (value == nullptr || (value->varies() && jumps_between(*value, within.lo, within.hi)))
      return std::nullopt;
    return permittivity_at(*value, within.nearest_to(point));
  }

  /// A node beyond a wall takes part only if these same layers go on there.
  void hide_unlike_images() {
    const Box nodes = scene_->grid.box();
    if (nodes.intersection(patch_) == patch_) return;
    for_each_node(patch_, [&](Int3 at) {
      if (!nodes.contains(at)) hidden_[patch_.linear_index(at)] = !goes_on_to(at);
    });
  }

  bool goes_on_to(Int3 image) const {
    Int3 mirrored = image;
    const Int3 original = scene_->folded(image);
    for (int axis = 0; axis < 3; ++axis) {
      if (!scene_->is_periodic(axis)) mirrored[axis] = original[axis];
    }
    const double height = face_.height(scene_->position_beyond(image));
    const double tolerance = stack_.tolerance;
    if (is_hidden(mirrored) ||
        std::fabs(face_.height(scene_->position_beyond(mirrored)) - height) > tolerance)
      return false;
    if (scene_->grid.box().contains(mirrored)) return true;
    if (stack_.has_level_between(height - 2 * tolerance, height + 2 * tolerance)) return true;
    const Vec3 point = scene_->grid.position(original);
    const Scalar* value =
        own_permittivity(*scene_, scene_->last_containing(scene_->material_shapes, point));
    if (value == nullptr) value = std::get_if<Scalar>(&scene_->permittivity);
    return value != nullptr &&
           !are_distinct_media(permittivity_at(*value, point), stack_.permittivity(height));
  }

  /// Drops the levels at which nothing changes, or beyond which no layer is in sight.
  bool find_media() {
    std::array<double, LayerStack::most_levels> levels{};
    int media = 0;
    for (int layer = 0; layer <= stack_.level_count; ++layer) {
      const std::optional<Vec3> point = point_in_layer(layer);
      if (!point) continue;
      const std::optional<double> permittivity = permittivity_around(*point);
      if (!permittivity) return false;
      if (media > 0 && stack_.permittivities[media - 1] == *permittivity) continue;
      if (media > 0) levels[media - 1] = stack_.levels[layer - 1];
      stack_.permittivities[media++] = *permittivity;
    }
    if (media < 2) return false;
    stack_.levels = levels;
    stack_.level_count = media - 1;
    const auto first = stack_.permittivities.begin();
    const auto [least, most] = std::minmax_element(first, first + media);
    add_up_resistances(larger(static_cast<int>(most - first) - 1, 0));
    return *most <= highest_laminate_contrast * *least;
  }

  /// `heights` are those of the cell.
  double weigh_films(Interval heights) const {
    const auto& media = stack_.permittivities;
    double strongest = 0;
    for (int layer = 1; layer < stack_.level_count; ++layer) {
      const double part =
          (stack_.levels[layer] - stack_.levels[layer - 1]) / (heights.hi - heights.lo);
      const double contrast = media[layer] / larger(media[layer - 1], media[layer + 1]);
      if (part < 1 && contrast > 1) strongest = larger(strongest, part * contrast);
    }
    return strongest;
  }

  void add_up_resistances(int zero_level) {
    auto& sums = stack_.resistances;
    const auto below = [&](int level) {
      return (stack_.levels[level] - stack_.levels[level - 1]) / stack_.permittivities[level];
    };
    for (int level = zero_level + 1; level < stack_.level_count; ++level)
      sums[level] = sums[level - 1] + below(level);
    for (int level = zero_level; level > 0; --level) sums[level - 1] = sums[level] - below(level);
  }

  const Scene* scene_;
  Box patch_;
  Bounds cell_;
  Bounds region_;  ///< Of the patch, without the mirror images.
  Vec3 centre_;
  double step_ = infinity;
  Layers layers_;
  std::vector<Screen> screens_;
  Face face_;
  LayerStack stack_;
  std::bitset<64> hidden_;
};

}  // namespace

std::optional<Laminate> Laminate::around(const Scene& scene, const Box& room, Int3 cell) {
  return LaminateSearch(scene, room, cell).run();
}

Box room_for_patches(const Scene& scene) {
  Box room = scene.window;
  for (int side = 0; side < side_count; ++side) {
    const int axis = axis_of(side);
    const Wall::Kind wall = scene.stated.walls[side].kind;
    if (scene.stated.grid[axis].is_flat()) continue;
    if (wall != Wall::Kind::periodic && wall != Wall::Kind::insulating) continue;
    is_upper(side) ? ++room.hi[axis] : --room.lo[axis];
  }
  return room;
}

Box cells_with_oblique_faces(const Scene& scene) {
  const Bounds hull = hull_of_oblique_faces(scene);
  if (!hull.meets(scene.frame.bounds)) return {};
  const Box stated = Box::of(scene.stated.grid.cell_counts()).moved(scene.window.lo);
  return nodes_near(scene.grid, hull.intersection(scene.frame.bounds), 1).intersection(stated);
}

bool may_have_oblique_faces(const Structure& structure) {
  return hull_of_oblique_faces(structure).width(0) >= 0;
}

}  // namespace poisson3d
