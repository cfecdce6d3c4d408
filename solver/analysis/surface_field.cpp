#include "solver/analysis/surface_field.hpp"

#include "solver/sampling/local_media.hpp"
#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// In steps: of the points that are served, of the fit, and the least of a round face.
constexpr double served_distance = 2, fit_radius = 3.5, least_fitted_radius = 4;
/// A point of an electrode's surface weighs so many nodes.
constexpr double surface_weight = 10;
/// A good conductor's potentials differ so little that their errors are a large part of that.
constexpr double largest_misfit_at_electrode = 0.02, largest_misfit_at_interface = 0.5;
/// Beside an interface the nodes' errors stay rough, and a higher degree would magnify them.
constexpr int degree_at_electrode = 4, degree_at_interface = 3;

double taper(const Vec3& place) { return std::pow(larger(1 - dot(place, place), 0.0), 2); }

}  // namespace

SurfaceField::SurfaceField(const Discretization& discretization, const Vec3& point)
    : discretization_(&discretization), scene_(&discretization.scene), point_(point) {
  Int3 centre{};
  for (int axis = 0; axis < 3; ++axis) {
    steps_[axis] = scene_->grid[axis].step_at(point[axis]);
    centre[axis] = static_cast<int>(std::round(scene_->grid[axis].index(point[axis])));
  }
  box_ = SurfacePatch::box_around(*scene_, centre);
}

std::optional<SurfaceField> SurfaceField::at(const Discretization& discretization,
                                             const Vec3& point) {
  const Scene& scene = discretization.scene;
  if (axis_permittivities(scene, scene.last_containing(scene.material_shapes, point)) != nullptr)
    return std::nullopt;
  SurfaceField field(discretization, point);
  const auto of_electrode = [&](const Face& face) { return field.is_of_electrode(face); };
  const auto of_material = [&](const Face& face) { return field.is_interface(face); };
  if (!field.find_face(scene.electrode_shapes, of_electrode) &&
      !field.find_face(scene.material_shapes, of_material))
    return std::nullopt;
  return field.faces_interface() ? std::nullopt : std::optional(field);
}

double SurfaceField::step_across(const Face& face) const {
  const Vec3 normal = face.normal(point_);
  return length_of({normal[0] * steps_[0], normal[1] * steps_[1], normal[2] * steps_[2]});
}

// On an axial grid, a rod's face is a plane.
bool SurfaceField::find_face(const ShapeList& shapes,
                             const std::function<bool(const Face&)>& takes) {
  NearFaces near;
  near.add(shapes, Bounds::at(point_).grown(steps_, served_distance));
  const auto distance = [&](const Face& face) {
    return std::fabs(face.height(point_)) / step_across(face);
  };
  std::vector<NearFaces::Entry> faces;
  for (const auto& [face, primitive] : near.entries()) {
    const bool is_rod = scene_->grid.is_axial() && face.square_axis() == 0;
    const double radius = is_rod ? face.origin[0] : face.least_radius(point_);
    if ((is_rod || !face.square_axis()) && distance(face) <= served_distance &&
        radius >= least_fitted_radius * step_across(face))
      faces.push_back({face, primitive});
  }
  std::ranges::stable_sort(faces, {},
                           [&](const NearFaces::Entry& entry) { return distance(entry.face); });
  const auto found = std::ranges::find_if(faces, takes, &NearFaces::Entry::face);
  if (found == faces.end()) return false;
  face_ = found->face;
  primitive_ = found->primitive;
  return true;
}

Vec3 SurfaceField::beside(const Face& face, double side) const {
  const double way =
      side * (face.is_local() ? 1e-2 : 1e-4) * step_across(face) - face.height(point_);
  return scene_->folded(moved_by(point_, face.normal(point_), way));
}

bool SurfaceField::is_of_electrode(const Face& face) {
  const auto electrode_on = [&](double side) {
    return scene_->electrode_containing(beside(face, side));
  };
  side_ = electrode_on(1) == no_electrode ? 1 : -1;
  const double height = side_ * face.height(point_) / step_across(face);
  const bool is_in_front = scene_->electrode_containing(point_) == no_electrode
                               ? height > 0
                               : std::fabs(height) <= 10 * snap_distance;
  if (is_in_front && electrode_on(side_) == no_electrode) electrode_ = electrode_on(-side_);
  return electrode_ != no_electrode;
}

// Square layers have their own rule, which is exact.
bool SurfaceField::is_interface(const Face& face) {
  const auto material_at = [&](const Vec3& point) {
    return scene_->last_containing(scene_->material_shapes, point);
  };
  side_ = material_at(beside(face, 1)) == material_at(point_) ? 1 : -1;
  return !face.square_axis() && scene_->electrode_containing(point_) == no_electrode &&
         side_ * face.height(point_) >= -10 * snap_distance * step_across(face) &&
         material_at(beside(face, -side_)) != material_at(point_);
}

// One that runs along the face, or behind it, is not in the way.
bool SurfaceField::faces_interface() const {
  const Bounds inner = scene_->frame.bounds.grown(scene_->frame.tolerance, -1);
  const double tolerance = std::ranges::min(scene_->frame.tolerance);
  NearFaces near;
  near.add(scene_->material_shapes,
           Bounds::at(point_).grown(steps_, fit_radius + 1).intersection(inner));
  const auto is_in_the_way = [&](const NearFaces::Entry& entry) {
    const Face& face = entry.face;
    const std::optional<double> level = face_.level_of(face, tolerance);
    if (level && side_ * *level <= tolerance) return false;
    if (face_.is_local() && entry.primitive == primitive_ && face.surface == face_.surface)
      return false;
    const Interval heights = face.heights_in(inner);
    return std::fabs(face.height(point_)) < (fit_radius + 1) * step_across(face) &&
           heights.lo < 0 && heights.hi > 0;
  };
  return !near.is_complete() || std::ranges::any_of(near.entries(), is_in_the_way);
}

Box SurfaceField::nodes() const { return SurfacePatch::nodes_to_read(*scene_, box_); }

Vec3 SurfaceField::place_of(const Vec3& point) const {
  Vec3 place = way_between(point_, point);
  for (int axis = 0; axis < 3; ++axis) place[axis] /= fit_radius * steps_[axis];
  return place;
}

double SurfaceField::weight_of(const SurfacePatch::Site& site) const {
  const double weight = site.is_free ? taper(place_of(site.place)) : 0;
  const double height = side_ * face_.height(site.place);
  if (weight == 0 || !face_.is_local()) return height > 0 ? weight : 0;
  // Further off, the surface itself says on which side a node lies.
  const auto material_at = [&](const Vec3& point) {
    return scene_->last_containing(scene_->material_shapes, scene_->folded(point));
  };
  return height > -step_across(face_) / 2 &&
                 material_at(site.place) == material_at(beside(face_, side_))
             ? weight
             : 0;
}

/// The mean over the nodes near the point whose equations are those of the plain stencil.
double SurfaceField::laplacian_clear_of_face(const SurfacePatch& patch) const {
  const double step = step_across(face_);
  double sum = 0;
  double total = 0;
  for (const SurfacePatch::Site& site : patch.sites()) {
    if (std::isnan(site.laplacian) || side_ * face_.height(site.place) < 2.5 * step) continue;
    const double weight = taper(scaled(place_of(site.place), 0.8));
    sum += weight * site.laplacian;
    total += weight;
  }
  return sum / total;
}

// It counts as the bend over one step.
void SurfaceField::add_laplacian(const SurfacePatch::Site& site, double laplacian,
                                 PolynomialFit& fit) const {
  const double square_step = std::pow(std::ranges::min(steps_), 2);
  Vec3 second{};
  Vec3 first{};
  for (int axis = 0; axis < 3; ++axis) {
    if (box_.extent(axis) > 1) second[axis] = square_step / std::pow(fit_radius * steps_[axis], 2);
  }
  if (scene_->grid.is_axial() && std::fabs(site.place[0]) <= scene_->grid[0].tolerance()) {
    second[0] *= 2;
  } else if (scene_->grid.is_axial()) {
    first[0] = square_step / (fit_radius * steps_[0] * site.place[0]);
  }
  fit.add_laplacian(place_of(site.place), second, first, square_step * laplacian, weight_of(site));
}

std::optional<Vec3> SurfaceField::from(const std::vector<double>& potentials,
                                       const ElectrodePotentials& electrodes) const {
  SurfacePatch patch(*discretization_, box_, potentials, electrodes);
  const bool is_electrode = electrode_ != no_electrode;
  if (is_electrode) patch.correct(face_);
  const double clear_laplacian = laplacian_clear_of_face(patch);
  const auto nearest = std::ranges::max_element(
      patch.sites(), {}, [&](const SurfacePatch::Site& site) { return weight_of(site); });
  const double level = nearest->potential;

  PolynomialFit fit(is_electrode ? degree_at_electrode : degree_at_interface);
  double nodes = 0;
  for (const SurfacePatch::Site& site : patch.sites()) {
    if (weight_of(site) == 0) continue;
    nodes += weight_of(site);
    fit.add_value(place_of(site.place), site.potential - level, weight_of(site));
    for (int side = 0; side < side_count; ++side) {
      const int electrode = site.arms[side].electrode;
      if (electrode == no_electrode) continue;
      const Vec3 end = SurfacePatch::end_of(site, side);
      fit.add_value(place_of(end), electrodes.at(electrode, end) - level,
                    surface_weight * taper(place_of(end)));
    }
    const double laplacian = is_electrode ? site.laplacian : clear_laplacian;
    if (!std::isnan(laplacian)) add_laplacian(site, laplacian, fit);
  }
  // A flat face has about 20 in space and 6 in a plane. Far fewer lie in a cleft, or by a wall.
  const int dimensions = 3 - static_cast<int>(std::ranges::count(box_.extents(), 1));
  const double largest_misfit =
      is_electrode ? largest_misfit_at_electrode : largest_misfit_at_interface;
  const auto [slope, misfit] = fit.solve();
  if (dimensions < 2 || nodes < (dimensions == 3 ? 13 : 4) || !(misfit <= largest_misfit))
    return std::nullopt;
  Vec3 field{};
  for (int axis = 0; axis < 3; ++axis)
    field[axis] = -slope[axis] / (fit_radius * steps_[axis] * scene_->metres());
  return field;
}

}  // namespace poisson3d
