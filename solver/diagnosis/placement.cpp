// What lies where it has another effect than the user is likely to expect.

#include "solver/core/parallel.hpp"
#include "solver/diagnosis/warnings.hpp"

namespace poisson3d {
namespace {

/// Finds shapes that reach across a periodic wall, where nothing on the other side continues them.
class ClippingSearch {
 public:
  ClippingSearch(const Grid& grid, const std::vector<ListedShape>& list)
      : grid_(&grid), frame_(Frame::of(grid)), list_(&list) {
    std::vector<ShapePtr> shapes(list.size());
    std::ranges::transform(list, shapes.begin(), &ListedShape::shape);
    shapes_ = ShapeList(std::move(shapes));
  }

  /// Samples the region that a part takes up beyond the wall, as far as one period.
  bool is_clipped(const ListedShape& entry, const Shape& part, int side) const {
    const int axis = axis_of(side);
    const Axis& along = (*grid_)[axis];
    const double period = is_upper(side) ? along.length() : -along.length();
    Bounds beyond = frame_.bounds;
    beyond.lo[axis] += period;
    beyond.hi[axis] += period;
    beyond = beyond.intersection(part.bounds());
    const bool lies_beyond = beyond.width(axis) > along.tolerance() ||
                             (beyond.width(axis) >= 0 && !along.spans(beyond.lo[axis]));
    if (!lies_beyond || !beyond.grown(frame_.tolerance).meets(beyond)) return false;
    constexpr int samples = 5;
    bool differs = false;
    for_each_node(Box::of({samples, samples, samples}), [&](Int3 sample) {
      Vec3 point{};
      for (int a = 0; a < 3; ++a)
        point[a] = beyond.lo[a] + (sample[a] + 0.5) / samples * beyond.width(a);
      Vec3 image = point;
      image[axis] -= period;
      differs = differs || (holds(part, point) && !holds(part, image) &&
                            holds(*entry.shape, point) != is_in_like_of(entry, image));
    });
    return differs;
  }

 private:
  /// As `Shape::contains`, where the grid clips nothing.
  bool holds(const Shape& shape, const Vec3& point) const {
    return shape.contains({Bounds::everywhere(), frame_.tolerance}, point);
  }

  bool is_in_like_of(const ListedShape& entry, const Vec3& point) const {
    bool found = false;
    shapes_.while_meeting(Bounds::at(point).grown(frame_.tolerance), [&](int i) {
      found = (*list_)[i].values == entry.values && holds(shapes_[i], point);
      return !found;
    });
    return found;
  }

  const Grid* grid_;
  Frame frame_;
  const std::vector<ListedShape>* list_;
  ShapeList shapes_;
};

/// The key of a property that `later` takes from the background, though `earlier` sets another
/// value.
const char* undone_property(const Scene& scene, const Material& earlier, const Material& later) {
  if (!later.screening_length &&
      earlier.screening_length.value_or(scene.screening_length) != scene.screening_length)
    return "screening_length";
  const std::optional<double> background = constant_of(scene.permittivity);
  if (!later.permittivity && earlier.permittivity &&
      !(background && earlier.permittivity->is(*background)))
    return "permittivity";
  return nullptr;
}

/// The conductor that a point lies on, for a message; empty if none.
std::string conductor_at(const Scene& scene, const Vec3& point) {
  const int electrode = scene.electrode_containing(point);
  if (electrode != no_electrode) return "inside " + label_of(scene.electrodes[electrode]);
  for (int side = 0; side < side_count; ++side) {
    const Axis& along = scene.grid[axis_of(side)];
    if (scene.walls[side].kind == Wall::Kind::fixed &&
        along.index(point[axis_of(side)]) == (is_upper(side) ? along.cells() : 0)) {
      return std::string("on the fixed wall ") + wall_names[side];
    }
  }
  return {};
}

}  // namespace

void warn_of_parts_outside(const Structure& stated, const std::vector<ListedShape>& list,
                           Warnings& warnings) {
  const Frame frame = Frame::of(stated.grid);
  const Bounds grid = frame.with_slack();
  FirstOfMany outside(warnings);
  for (const ListedShape& entry : list) {
    if (entry.shape->covers(grid) == Cover::none) continue;  // The whole has its own message.
    std::vector<Vec3> parts;
    entry.shape->for_each_primitive(Bounds::everywhere(), Shape::Holes::skipped,
                                    [&](const Shape& part) {
                                      if (part.covers(grid) == Cover::none)
                                        parts.push_back(part.bounds().centre());
                                    });
    if (parts.empty()) continue;
    outside.add(missed_parts_text(entry.label, parts) +
                ", since it lies outside; move or remove it, or enlarge the grid");
  }
}

void warn_of_clipping(const Structure& stated, const std::vector<ListedShape>& list,
                      Warnings& warnings) {
  const unsigned periodic = stated.sides_of(Wall::Kind::periodic);
  if (periodic == 0) return;
  const ClippingSearch search(stated.grid, list);
  FirstOfMany clipped(warnings);
  for (const ListedShape& entry : list) {
    int wall = -1;
    entry.shape->for_each_primitive(
        Frame::of(stated.grid).bounds, Shape::Holes::visited, [&](const Shape& part) {
          for (int side = 0; side < side_count && wall < 0; ++side) {
            if (has_side(periodic, side) && search.is_clipped(entry, part, side)) wall = side;
          }
        });
    if (wall < 0) continue;
    clipped.add(entry.label + " reaches across the periodic wall " + wall_names[wall] +
                ", which clips it: the part beyond does not come back in at " +
                wall_names[opposite(wall)] + "; give it 'wrap: true', or move the grid's origin");
  }
}

void warn_of_cut_off_shapes(const Structure& stated, const std::vector<ListedShape>& list,
                            Warnings& warnings) {
  const Frame frame = Frame::of(stated.grid);
  FirstOfMany cut_off(warnings);
  for (const ListedShape& entry : list) {
    const Bounds bounds = entry.shape->bounds().grown(frame.tolerance, -1);
    for (int side = 0; side < side_count; ++side) {
      const int axis = axis_of(side);
      const bool is_beyond = is_upper(side) ? bounds.hi[axis] > frame.bounds.hi[axis]
                                            : bounds.lo[axis] < frame.bounds.lo[axis];
      if (stated.walls[side].kind != Wall::Kind::free_space || !is_beyond ||
          entry.shape->covers(frame.bounds) == Cover::none)
        continue;
      cut_off.add(
          entry.label + " reaches across " + wall_names[side] +
          ", and ends there, since only media go on into free space; " +
          "enlarge the grid to hold all of it, or use a fixed wall for an endless conductor");
      break;
    }
  }
}

void warn_of_drawn_out_bodies(const Structure& stated, Warnings& warnings) {
  const Frame frame = Frame::of(stated.grid);
  FirstOfMany drawn_out(warnings);
  for (const Material& material : stated.materials) {
    int wall = -1;
    material.shape->for_each_primitive(frame.bounds, Shape::Holes::visited, [&](const Shape& part) {
      for (int side = 0; side < side_count; ++side) {
        const int axis = axis_of(side);
        if (stated.walls[side].kind != Wall::Kind::free_space ||
            has_flat_faces(stated.grid, part, axis))
          continue;
        Bounds beyond = frame.bounds;
        beyond.lo[axis] = is_upper(side) ? beyond.hi[axis] + 10 * frame.tolerance[axis]
                                         : beyond.lo[axis] - 20 * frame.tolerance[axis];
        beyond.hi[axis] = beyond.lo[axis] + 10 * frame.tolerance[axis];
        if (part.covers(beyond) == Cover::part && material.shape->covers(beyond) == Cover::part)
          wall = side;
      }
    });
    if (wall < 0) continue;
    drawn_out.add(material.label + " is cut by the free_space wall " + wall_names[wall] +
                  " where it curves, and that cross-section goes on for ever; enlarge the grid to "
                  "hold all of it");
  }
}

void warn_of_undone_properties(const Scene& scene, Warnings& warnings) {
  const std::vector<Material>& materials = scene.materials;
  const auto sets = [&](auto property) {
    return std::ranges::count_if(materials,
                                 [&](const Material& m) { return (m.*property).has_value(); });
  };
  const auto is_mixed = [&](Index count) { return count > 0 && count < std::ssize(materials); };
  if (!is_mixed(sets(&Material::screening_length)) && !is_mixed(sets(&Material::permittivity)))
    return;
  std::vector<std::string> found(materials.size());
  parallel_for(std::ssize(materials), [&](Index later) {
    const Material& above = materials[later];
    for (const int earlier : scene.material_shapes.meeting(above.shape->bounds())) {
      const Material& beneath = materials[earlier];
      const char* key = earlier < later ? undone_property(scene, beneath, above) : nullptr;
      if (key == nullptr || !common_point(scene.grid, *above.shape, *beneath.shape)) continue;
      found[later] =
          above.label + " covers " + beneath.label + " and has no '" + key +
          "', so it undoes the one beneath it and takes the background's; give it its own '" + key +
          "'";
      return;
    }
  });
  FirstOfMany undone(warnings);
  for (const std::string& warning : found) {
    if (!warning.empty()) undone.add(warning);
  }
}

void warn_of_swallowed_charges(const Scene& scene, const SpaceCharge& space_charge,
                               Warnings& warnings) {
  // With no electrode, a charge that lies well within the walls needs no closer look.
  const Bounds inner = Bounds::of(scene.stated.grid).grown(scene.frame.tolerance, -10);
  const auto where = [&](const Vec3& point) {
    if (inner.meets(Bounds::at(point)) && scene.electrodes.empty()) return std::string();
    return conductor_at(scene, scene.stated.inside(point).value_or(point));
  };
  Index swallowed = 0;
  for (const Charges& list : space_charge.charges) {
    const HostArray<int> rows =
        parallel_collect<int>(std::ssize(list.points), [&](Index row, std::vector<int>& found) {
          if (!where(list.points[row].at).empty()) found.push_back(static_cast<int>(row));
        });
    if (swallowed == 0 && !rows.empty()) {
      const Vec3& first = list.points[rows.front()].at;
      warnings.push_back("the charge at " + point_text(first) + " lies " + where(first) +
                         ", and becomes part of its charge");
    }
    swallowed += std::ssize(rows);
  }
  if (swallowed > 1)
    warnings.back() += "; " + std::to_string(swallowed - 1) + " more lie on conductors too";
}

}  // namespace poisson3d
