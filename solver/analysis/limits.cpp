#include "solver/analysis/limits.hpp"

#include "solver/analysis/kink_error.hpp"
#include "solver/core/parallel.hpp"
#include "solver/diagnosis/warnings.hpp"
#include "solver/sampling/jumps.hpp"
#include "solver/sampling/medium.hpp"
#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// The padding of free space leaves an error that falls far more slowly than the grid's. A thin
/// wire's shunts reach the same count of steps on every grid, and leave one that does not fall.
constexpr double remainder_of_padding = 2e-5, remainder_of_wires = 4e-4;

class LimitSearch {
 public:
  LimitSearch(const Discretization& discretization, const Sources& sources)
      : discretization_(&discretization), scene_(&discretization.scene), sources_(&sources) {}

  /// The sides that meet another conductor at another potential. It marks such electrodes too.
  unsigned find_clashes(std::vector<bool>& electrode_limits) const {
    unsigned sides = 0;
    for (const auto& [electrode, side] : electrodes_touching_walls(*discretization_, *sources_)) {
      electrode_limits[electrode] = false;
      sides |= side_bit(side);
    }
    const Box nodes = scene_->lattice.box();
    for (int side = 0; side < side_count; ++side) {
      for (int other = upper_side(axis_of(side)) + 1; other < side_count; ++other) {
        for_each_node(nodes.face(side).face(other), [&](Int3 at) {
          if (!discretization_->coverage.covers(at) &&
              clash(side, other, scene_->grid.position(at)))
            sides |= side_bit(side) | side_bit(other);
        });
      }
    }
    return sides;
  }

  /// As where a wall's potential is "x < 0 ? 1 : 0". The charges on both sides of that cancel.
  bool has_jump_on_a_wall() const {
    std::atomic<bool> found = false;
    for (int side = 0; side < side_count; ++side) {
      if (!is_fixed(side) || !sources_->walls[side].varies()) continue;
      const Box face = scene_->window.face(side);
      parallel_for_each_node(face, [&](Int3 at, Index) {
        for (const int axis : axes_across(axis_of(side))) {
          Int3 next = at;
          ++next[axis];
          if (!found && face.contains(next) &&
              !discretization_->coverage.covers(scene_->folded(at)) &&
              jumps_between(sources_->walls[side], scene_->grid.position(at),
                            scene_->grid.position(next)) &&
              (conducts(scene_->grid.position(at)) || conducts(scene_->grid.position(next))))
            found = true;
        }
      });
    }
    return found;
  }

  /// Likewise in an electrode's potential, between neighbouring links that end on it.
  bool has_jump_on_an_electrode() const {
    std::atomic<bool> found = false;
    const std::vector<Contact>& contacts = discretization_->contacts;
    if (std::ranges::none_of(scene_->electrodes, &Electrode::varies)) return false;
    parallel_for(std::ssize(contacts), [&](Index i) {
      const Scalar& pattern = sources_->electrodes[contacts[i].electrode].pattern;
      if (found || !pattern.varies() || contacts[i].is_shunt()) return;
      const Vec3 end = end_of(*scene_, contacts[i]);
      for (const int axis : axes_across(axis_of(contacts[i].side))) {
        const Vec3 next = moved_by(end, unit_vector(axis), scene_->grid[axis].step_at(end[axis]));
        if (!scene_->stated.grid[axis].is_flat() && jumps_between(pattern, end, next)) found = true;
      }
    });
    return found;
  }

  /// Whether any point charge off the conductors has a property.
  template <class Test>
  bool has_free_charge(Test&& test) const {
    for (const auto& space_charge : sources_->space_charges) {
      for (const Charges& list : space_charge->charges) {
        for (const auto& [stated, charge] : list.points) {
          const Vec3 point = scene_->stated.inside(stated).value_or(stated);
          if (charge != 0 && test(point) && fixed_walls_through(point) == 0 &&
              scene_->electrode_containing(point) == no_electrode)
            return true;
        }
      }
    }
    return false;
  }

  /// Where only one axis of a plain grid is not flat, a point charge is a sheet.
  bool are_points_singular() const {
    const Grid& grid = scene_->stated.grid;
    return std::ranges::count_if(grid.axes, &Axis::is_flat) < 2;
  }

  Limits::OfProbe of_probe(const Vec3& point) const {
    const Bounds near = Bounds::at(point).grown(scene_->frame.tolerance, sheet_reach);
    const bool is_on_charge =
        has_free_charge([&](const Vec3& at) { return near.meets(Bounds::at(at)); });
    const unsigned walls = fixed_walls_through(point);
    bool is_on_clash = false;
    for (int side = 0; side < side_count; ++side) {
      for (int other = 0; other < side; ++other)
        is_on_clash = is_on_clash || (has_side(walls, side) && has_side(walls, other) &&
                                      clash(side, other, point));
    }
    return {!(is_on_charge && are_points_singular()) && !is_on_seam(near),
            !is_on_charge && !is_on_clash && !is_on_edge(near) && !is_on_charged_surface(near),
            kink_error_at(*scene_, *sources_, point)};
  }

 private:
  bool is_fixed(int side) const { return scene_->walls[side].kind == Wall::Kind::fixed; }

  bool clash(int side, int other, const Vec3& point) const {
    if (!is_fixed(side) || !is_fixed(other)) return false;
    const double first = sources_->walls[side].at(point);
    const double second = sources_->walls[other].at(point);
    return std::fabs(first - second) > 1e-9 * larger(size_of(side), size_of(other)) &&
           conducts(point);
  }
  bool conducts(const Vec3& point) const {
    return !scene_->has_zeros || medium_beside(*scene_, point);
  }
  /// About the largest potential of a wall, so that the rounding in sin(pi) is no clash.
  double size_of(int side) const {
    double size = 0;
    const Box face = scene_->window.face(side);
    for (int i = 0; i < 7; ++i)
      size = larger(size, std::fabs(sources_->walls[side].at(
                              scene_->grid.position(face.node(face.size() * (2 * i + 1) / 15)))));
    return size;
  }

  unsigned fixed_walls_through(const Vec3& point) const {
    unsigned walls = 0;
    for (int side = 0; side < side_count; ++side) {
      const Axis& along = scene_->grid[axis_of(side)];
      if (is_fixed(side) &&
          along.index(point[axis_of(side)]) == (is_upper(side) ? along.cells() : 0))
        walls |= side_bit(side);
    }
    return walls;
  }

  bool is_on_charged_surface(const Bounds& near) const {
    for (const auto& space_charge : sources_->space_charges) {
      for (const Density& density : space_charge->densities) {
        if (density.is_on_surface && density.shape->covers(near) == Cover::part &&
            density.shape->contains(scene_->frame, near.centre()))
          return true;
      }
    }
    return false;
  }
  bool is_on_seam(const Bounds& near) const {
    const std::vector<int> around = scene_->electrode_shapes.meeting(near);
    return std::ranges::count_if(around, [&](int e) {
             return scene_->electrode_shapes[e].contains(scene_->frame, near.centre());
           }) > 1;
  }

  /// Whether two faces meet there at an angle. A solid's face in a wall does not count.
  bool is_on_edge(const Bounds& near) const {
    const Vec3 point = near.centre();
    for (const ShapeList* shapes : {&scene_->electrode_shapes, &scene_->material_shapes}) {
      NearFaces faces;
      faces.add(*shapes, near);
      std::optional<Vec3> first;
      for (const auto& [face, primitive] : faces.entries()) {
        const Interval heights = face.heights_in(near);
        if (heights.lo > 0 || heights.hi < 0 ||
            (lies_in_wall(face) && !primitive->is_sheet(scene_->frame)))
          continue;
        if (first && !are_parallel(*first, face.normal(point))) return true;
        first = face.normal(point);
      }
    }
    return false;
  }
  bool lies_in_wall(const Face& face) const {
    const std::optional<int> axis = face.square_axis();
    if (!axis || scene_->is_periodic(*axis)) return false;
    const double index = scene_->grid[*axis].index(face.origin[*axis]);
    return index <= 0 || index >= scene_->grid[*axis].cells();
  }

  const Discretization* discretization_;
  const Scene* scene_;
  const Sources* sources_;
};

}  // namespace

double free_space_factor(const Structure& structure, const std::vector<Vec3>& probes) {
  return probes.empty() && std::ranges::none_of(structure.electrodes, &Electrode::floats) ? 1 : 5;
}

Limits find_limits(const Discretization& discretization, const Sources& sources,
                   const std::vector<Vec3>& probes) {
  const Scene& scene = discretization.scene;
  const LimitSearch search(discretization, sources);
  Limits limits;
  limits.charges.assign(scene.electrodes.size(), true);
  const unsigned clashing = search.find_clashes(limits.charges);
  for (int side = 0; side < side_count; ++side) {
    if (scene.walls[side].kind == Wall::Kind::fixed)
      limits.charges.push_back(!has_side(clashing, side));
  }
  const bool has_point =
      search.are_points_singular() && search.has_free_charge([](const Vec3&) { return true; });
  const std::vector<Seams::Pair> seams = clashing_seams(discretization, sources);
  for (const auto& [first, second] : seams) limits.charges[first] = limits.charges[second] = false;
  limits.energy = clashing == 0 && seams.empty() && !has_point && !search.has_jump_on_a_wall() &&
                  !search.has_jump_on_an_electrode();
  for (const Vec3& point : probes)
    limits.probes.push_back(search.of_probe(scene.stated.grid.flattened(point)));
  if (scene.stated.sides_of(Wall::Kind::free_space) != 0) {
    limits.remainder += larger(remainder_of_padding, scene.stated.free_space_error *
                                                         free_space_factor(scene.stated, probes));
  }
  if (discretization.shunts.follow_a_wire) limits.remainder += remainder_of_wires;
  return limits;
}

}  // namespace poisson3d
