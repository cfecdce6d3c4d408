#include "solver/sampling/cell_groups.hpp"

namespace poisson3d {
namespace {

constexpr int most_faces_in_a_half = 4;

}  // namespace

CellGroups::CellGroups(const Scene& scene) : scene_(&scene), medium_(scene, scene.grid.box()) {
  for (const Material& material : scene.materials) {
    material.shape->for_each_primitive(scene.frame.bounds, Shape::Holes::visited,
                                       [&](const Shape& part) {
                                         for (int axis = 0; axis < 3; ++axis) {
                                           std::ranges::copy(flat_places(scene.grid, part, axis),
                                                             std::back_inserter(flat_faces_[axis]));
                                         }
                                       });
  }
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double>& faces = flat_faces_[axis];
    std::ranges::sort(faces);
    const auto coincide = [&](double a, double b) {
      return b - a <= 10 * scene.frame.tolerance[axis];
    };
    faces.erase(std::unique(faces.begin(), faces.end(), coincide), faces.end());
  }
}

void CellGroups::add_half(int axis, double from, double to, bool is_above, Samples& samples) const {
  const double margin = 10 * scene_->frame.tolerance[axis];
  const std::vector<double>& faces = flat_faces_[axis];
  std::vector<double> cuts(std::ranges::upper_bound(faces, from + margin),
                           std::ranges::lower_bound(faces, to - margin));
  if (cuts.size() > most_faces_in_a_half) cuts.clear();
  cuts.push_back(to);
  for (const double cut : cuts) {
    const double middle = (from + cut) / 2;
    for (const auto [lo, hi] : {Interval{from, middle}, Interval{middle, cut}})
      samples.push_back(
          {(lo + hi) / 2, lo, hi, (hi - lo) * scene_->frame.girth(axis, (lo + hi) / 2), is_above});
    from = cut;
  }
}

CellGroups::Samples CellGroups::samples_along(int axis, int node) const {
  const Axis& along = scene_->grid[axis];
  if (scene_->lattice.count[axis] == 1)
    return {{along.coordinate(0.25), along.start(), along.end(), 1, true}};
  const auto on_face = [&](int link, bool is_above) {
    const double place = along.face(link) + past_a_face * along.step(link);
    return Sample{place, place, place, 0, is_above};
  };
  Samples samples;
  if (const int own = node == 0 && scene_->is_periodic(axis) ? along.cells() : node; own > 0) {
    samples.push_back(on_face(own - 1, false));
    add_half(axis, along.face(own - 1), along.coordinate(own), false, samples);
    // A flat face of a shape may lie just past the cell's own.
    std::erase_if(samples, [&, first = samples.front().coordinate](const Sample& s) {
      return s.coordinate < first;
    });
  }
  if (node < along.cells()) {
    add_half(axis, along.coordinate(node), along.face(node), true, samples);
    samples.push_back(on_face(node, true));
  }
  double total = 0;
  for (const Sample& sample : samples) total += sample.weight;
  for (Sample& sample : samples) sample.weight /= total;
  return samples;
}

Layers CellGroups::layers_for(Int3 at) const {
  Bounds region = region_around(scene_->grid, Box::at(at), 0.51, 1.01);
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] == 0 && scene_->is_periodic(axis)) region.hi[axis] = scene_->grid[axis].end();
  }
  return Layers::within(scene_->material_shapes, region);
}

bool CellGroups::has_zero_near(Int3 at, const Layers& layers) const {
  const auto is_zero = [&](int material) {
    if (const std::optional<double> value = medium_.constant(material)) return *value == 0;
    if (own_permittivity(*scene_, material) != nullptr ||
        !std::holds_alternative<Dataset>(scene_->permittivity))
      return false;
    bool found = false;
    for_each_node(Box::of({3, 3, 3}), [&](Int3 corner) {
      Vec3 point = scene_->grid.position(at);
      for (int axis = 0; axis < 3; ++axis)
        point[axis] = scene_->grid[axis].coordinate(at[axis] + 0.55 * corner[axis] - 0.3);
      found = found || medium_.at_point({}, scene_->folded(point)) == 0;
    });
    return found;
  };
  return is_zero(layers.base) || std::ranges::any_of(layers.cut, is_zero, &Layers::Layer::index);
}

std::optional<CellGroups::Found> CellGroups::around(Int3 at) const {
  const Layers layers = layers_for(at);
  if (layers.cut.empty()) return std::nullopt;
  if (!has_zero_near(at, layers)) return std::nullopt;
  return join_samples(at, layers);
}

double CellGroups::permittivity_along(Int3 at, int axis, const Vec3& through) const {
  const Axis& along = scene_->grid[axis];
  const Ray link{through, axis, {along.coordinate(at[axis]), along.coordinate(at[axis] + 1)}};
  Bounds region = Bounds::at(through).grown(scene_->frame.tolerance, 10);
  region.lo[axis] = link.range.lo;
  region.hi[axis] = link.range.hi;
  thread_local std::vector<Stretch> media;
  media.clear();
  medium_.media_along(Layers::within(scene_->material_shapes, region), link, media);
  double length = 0;
  double resistance = 0;
  for (const Stretch& stretch : media) {
    if (stretch.permittivity == 0) continue;
    length += stretch.hi - stretch.lo;
    resistance += (stretch.hi - stretch.lo) / stretch.permittivity;
  }
  return resistance > 0 ? length / resistance : 0;
}

}  // namespace poisson3d
