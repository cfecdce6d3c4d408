#include "solver/spacing/surroundings.hpp"

#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// The field is fitted to nodes that lie up to so many steps away.
constexpr double steps_in_reach = 3;
/// The field's error beside a curved surface, over the step in radii. A density's surface has its
/// error if it is flat too, and then the body's thickness stands for the radius.
constexpr double error_at_an_electrode = 0.01, error_at_an_interface = 0.06;
constexpr double error_at_a_density = 0.1;
/// Beside an edge, the field may be off by this part of itself.
constexpr double error_at_an_edge = 0.5;
/// A search is to get there with about so many parts.
constexpr double parts_to_plan_for = 4;

template <class Entries>
ShapeList shapes_among(const Entries& entries) {
  std::vector<ShapePtr> shapes;
  for (const auto& entry : entries) {
    if (entry.shape) shapes.push_back(entry.shape);
  }
  return ShapeList(std::move(shapes));
}

/// Whether a face bounds nothing in the grid: it lies in a wall or behind one, or across a flat
/// axis.
bool is_idle(const Grid& grid, const NearFaces::Entry& entry) {
  const std::optional<int> axis = entry.face.square_axis();
  if (!axis) return false;
  const Axis& along = grid[*axis];
  const double index = along.index(entry.face.origin[*axis]);
  const bool is_a_sheet = entry.primitive->bounds().width(*axis) <= along.tolerance();
  return along.is_flat() || (!is_a_sheet && (index <= 0 || index >= along.cells()));
}

/// From the nearest face, and the nearest one that lies at an angle to that.
double distance_to_an_edge(const std::vector<Face>& faces, const Vec3& point) {
  const auto distance = [&](const Face& face) {
    return larger(std::fabs(face.height(point)), face.extent.distance_to(point));
  };
  const auto nearest = std::ranges::min_element(faces, {}, distance);
  double least = infinity;
  for (const Face& face : faces) {
    const Vec3 sine = cross(face.normal(point), nearest->normal(point));
    if (length_of(sine) > 0.1)
      least = smaller(least, std::hypot(distance(face), distance(*nearest)));
  }
  return least;
}

}  // namespace

Surroundings::Surroundings(const Problem& problem)
    : grid_(&problem.structure.grid),
      frame_(Frame::of(*grid_)),
      electrodes_(shapes_among(problem.structure.electrodes)),
      materials_(shapes_among(problem.structure.materials)),
      is_anisotropic_(problem.structure.is_anisotropic()) {
  std::vector<Density> densities;
  std::vector<Density> surfaces;
  for (const auto& space_charge : problem.sources.space_charges) {
    std::ranges::partition_copy(space_charge->densities, std::back_inserter(surfaces),
                                std::back_inserter(densities), &Density::is_on_surface);
  }
  densities_ = shapes_among(densities);
  surfaces_ = shapes_among(surfaces);
}

std::vector<Surroundings::Hazard> Surroundings::hazards_within(const Vec3& stated,
                                                               double reach) const {
  const Vec3 point = grid_->flattened(stated);
  Bounds region = Bounds::at(point);
  for (int axis = 0; axis < 3; ++axis) {
    const double way = (*grid_)[axis].is_flat() ? 0 : reach;
    region.lo[axis] -= way;
    region.hi[axis] += way;
  }
  std::vector<Hazard> hazards;
  std::vector<Face> solid_faces;
  for (const auto& [shapes, error] : {std::pair{&electrodes_, error_at_an_electrode},
                                      {&materials_, error_at_an_interface},
                                      {&densities_, error_at_a_density},
                                      {&surfaces_, error_at_a_density}}) {
    NearFaces near;
    near.add(*shapes, region);
    for (const NearFaces::Entry& entry : near.entries()) {
      const Face& face = entry.face;
      const double distance = larger(std::fabs(face.height(point)), face.extent.distance_to(point));
      if (distance > reach || is_idle(*grid_, entry)) continue;
      const std::optional<int> axis = face.square_axis();
      if (const double radius = face.least_radius(point); radius < infinity)
        hazards.push_back(
            {distance, (is_anisotropic_ ? larger(error, error_at_a_density) : error) / radius});
      // The field jumps at a charged surface, and has no value on it.
      if (shapes == &surfaces_ && distance > sheet_reach * std::ranges::max(frame_.tolerance))
        hazards.push_back({distance, infinity});
      if (shapes != &densities_) solid_faces.push_back(face);
      if (shapes == &densities_ && axis)
        hazards.push_back({distance, error / entry.primitive->bounds().width(*axis)});
    }
  }
  // On the edge itself the field has no limit, so there is nothing to resolve.
  const double to_an_edge = distance_to_an_edge(solid_faces, point);
  if (to_an_edge <= reach && to_an_edge > sheet_reach * std::ranges::max(frame_.tolerance))
    hazards.push_back({to_an_edge, infinity});
  return hazards;
}

double Surroundings::spacing_at(const Vec3& point, double accuracy, double largest) const {
  double spacing = largest;
  for (const auto& [distance, error_per_step] : hazards_within(point, 2 * largest)) {
    const double harmless = parts_to_plan_for * accuracy / 2 / error_per_step;
    spacing = smaller(spacing, larger(distance / 2, harmless));
  }
  return spacing;
}

double Surroundings::field_error_at(const Vec3& point) const {
  double step = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (!(*grid_)[axis].is_flat()) step = larger(step, (*grid_)[axis].step_at(point[axis]));
  }
  double error = 0;
  for (const Hazard& hazard : hazards_within(point, steps_in_reach * step))
    error = larger(error, smaller(hazard.error_per_step * step, error_at_an_edge));
  return error;
}

}  // namespace poisson3d
