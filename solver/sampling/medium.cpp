// The medium at points, and its means over cells. Those along links are in medium_links.cpp.

#include "solver/sampling/medium.hpp"

namespace poisson3d {

Medium::Medium(const Scene& scene, const Box& box) : scene_(&scene), background_(scene, box) {
  for (const Scene& along_one : scene.axis_scenes) axis_media_.emplace_back(along_one, box);
}

Layers Medium::layers_around(Int3 at) const {
  return Layers::within(scene_->material_shapes,
                        region_around(scene_->grid, Box::at(at), 1.1, 1.1));
}

Layers Medium::layers_at(const Vec3& point) const {
  return Layers::within(scene_->material_shapes,
                        Bounds::at(point).grown(scene_->frame.tolerance, sheet_reach));
}

std::optional<double> Medium::constant(int material) const {
  return constant_permittivity(*scene_, material);
}

double Medium::screening_length(int material) const {
  if (material == no_layer) return scene_->screening_length;
  return scene_->materials[material].screening_length.value_or(scene_->screening_length);
}

int Medium::material_at(const Layers& layers, const Vec3& point) const {
  if (scene_->seams_at(point) == Int3{}) return layers.at(scene_->frame, point);
  return scene_->last_containing(scene_->material_shapes, point);
}

double Medium::at_point(const Layers& layers, const Vec3& point) const {
  const int material = material_at(layers, point);
  // On a seam, an expression is taken on the first of the walls that its material touches.
  std::optional<Vec3> inside;
  if (scene_->seams_at(point) != Int3{}) {
    scene_->for_each_image(point, [&](const Vec3& image) {
      if (inside) return;
      if (material == no_layer || scene_->material_shapes[material].contains(scene_->frame, image))
        inside = image;
    });
  }
  const Vec3 own = inside.value_or(point);
  const double in_background = background_.at_point(point, own);
  const Scalar* permittivity = own_permittivity(*scene_, material);
  return permittivity != nullptr ? permittivity_at(*permittivity, own) : in_background;
}

void Medium::media_along(const Layers& layers, const Ray& ray, std::vector<Stretch>& media) const {
  if (!axis_media_.empty()) return along(ray.axis).media_along(layers, ray, media);
  thread_local Bundle bundle;
  const Axis& line = scene_->grid[ray.axis];
  Vec3 point = ray.point;
  for (const Segment& segment : bundle.trace(scene_->frame, layers, ray)) {
    const Scalar* own = own_permittivity(*scene_, segment.index);
    const bool is_even = constant(segment.index).has_value();
    for (double lo = segment.lo, hi = lo; lo < segment.hi; lo = hi) {
      const double next = line.coordinate((std::floor(2 * line.index(lo) + 1e-5) + 1) / 2);
      hi = is_even || next > segment.hi - line.tolerance() ? segment.hi : next;
      point[ray.axis] = (lo + hi) / 2;
      media.push_back(
          {lo, hi, segment.index,
           own != nullptr ? permittivity_at(*own, point) : background_.at_point(point, point)});
    }
  }
}

template <class Value>
double Medium::mean_over(const Layers& layers, const Bounds& region,
                         std::optional<double> background, Value&& value) const {
  thread_local LocalMedia media;
  media.focus(*scene_, layers, region, background);
  if (media.is_one_medium()) return value(media.only_medium());
  double sum = 0;
  double total = 0;
  media.for_each_line(0, [&](const Vec3&, double weight, std::span<const Stretch> stretches) {
    for (const Stretch& stretch : stretches) {
      const double volume =
          weight * (stretch.hi - stretch.lo) * scene_->frame.girth(0, stretch.middle());
      sum += volume * value(stretch);
      total += volume;
    }
  });
  if (total > 0) return sum / total;
  const Vec3 centre = region.centre();
  return value(Stretch{0, 0, material_at(layers, centre), at_point(layers, centre)});
}

double Medium::screening(const Layers& layers, Int3 at) const {
  return mean_over(layers, region_around(scene_->grid, Box::at(at), 0.5, 0.5),
                   background_.over_cell(at), [&](const Stretch& medium) {
                     const double lambda = screening_length(medium.material);
                     return medium.permittivity / (lambda * lambda);
                   });
}

std::optional<Vec3> medium_beside(const Scene& scene, const Vec3& point) {
  Int3 at{};
  for (int axis = 0; axis < 3; ++axis) at[axis] = scene.grid[axis].locate(point[axis]).below;
  const Medium medium(scene, Box::at(at).grown(1).intersection(scene.grid.box()));
  for (int corner = -1; corner < 8; ++corner) {
    const Bounds near = Bounds::at(point).grown(scene.frame.tolerance, corner < 0 ? 0 : 10);
    const Vec3 moved = Bounds::of(scene.grid).nearest_to(near.corner(larger(corner, 0)));
    if (medium.at_point(medium.layers_at(moved), moved) > 0) return moved;
  }
  return std::nullopt;
}

Medium::OnWall Medium::on_wall(Int3 at, int side) const {
  // A skin that is thin, yet well above the distance within which surfaces snap.
  const Frame& frame = scene_->frame;
  const int axis = axis_of(side);
  const double depth = 100 * (snap_distance * scene_->grid[axis].step(at[axis]));
  Bounds skin = region_around(scene_->grid, Box::at(at), 0.5, 0.5);
  skin.lo[axis] = is_upper(side) ? frame.bounds.hi[axis] - depth : frame.bounds.lo[axis];
  skin.hi[axis] = skin.lo[axis] + depth;
  const Layers layers = Layers::within(scene_->material_shapes, skin);
  const std::optional<double> background = background_.on_wall(at, side);
  const auto permittivity = [](const Stretch& medium) { return medium.permittivity; };
  const auto over_lambda = [&](const Stretch& medium) {
    return medium.permittivity / screening_length(medium.material);
  };
  const auto conducts = [&](const Stretch& medium) {
    if (own_permittivity(*scene_, medium.material) == nullptr)
      return background_.conducting_part(at);
    return medium.permittivity > 0 ? 1.0 : 0.0;
  };
  OnWall found{mean_over(layers, skin, background, permittivity),
               mean_over(layers, skin, background, over_lambda)};
  if (scene_->has_zeros) found.conducting_part = mean_over(layers, skin, background, conducts);
  if (axis_media_.empty()) return found;
  const auto on_wall_along = [&](int a) { return along(a).on_wall(at, side).permittivity; };
  const Vec3 each{on_wall_along(0), on_wall_along(1), on_wall_along(2)};
  if (each[0] != each[1] || each[0] != each[2]) found.along_axes = each;
  found.permittivity = each[axis];
  return found;
}

}  // namespace poisson3d
