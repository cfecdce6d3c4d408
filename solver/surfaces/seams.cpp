#include "solver/surfaces/seams.hpp"

#include "solver/core/parallel.hpp"
#include "solver/surfaces/creases.hpp"

namespace poisson3d {
namespace {

/// The electrodes are looked at this many steps along an edge.
constexpr double depth_of_samples = 2e-2;
/// And this many to its sides, to see whether they are sheets.
constexpr double depth_of_thin_sheets = 1e-3;
/// Sheets touch within this many of the grid's tolerances, a thousandth of a step, since people
/// round the corners of a hexagon.
constexpr double slack_of_seams = 1e3;

Frame slack_frame(const Scene& scene) {
  Frame frame = scene.frame;
  frame.tolerance = scaled(frame.tolerance, slack_of_seams);
  return frame;
}

/// Whether an electrode holds a point, on either side of a periodic seam.
bool holds(const Scene& scene, const Frame& frame, int electrode, const Vec3& point) {
  bool found = false;
  scene.for_each_image(point, [&](const Vec3& image) {
    found = found || scene.electrode_shapes[electrode].contains(frame, image);
  });
  return found;
}

/// Whether it holds none of eight points around one. They lie askew, and so in no likely sheet.
bool is_thin_at(const Scene& scene, int electrode, const Vec3& point) {
  const Bounds around =
      Bounds::at(point).grown({0.83, 1.0, 1.19}, depth_of_thin_sheets * scene.grid.least_step());
  for (int corner = 0; corner < 8; ++corner) {
    if (holds(scene, scene.frame, electrode, scene.folded(around.corner(corner)))) return false;
  }
  return true;
}

struct Touch {
  Seams::Pair pair;
  Vec3 point;
  bool goes_on;  ///< Along the edge.
};

void add_touches(const Scene& scene, const std::vector<bool>& has_sheet, const Station& station,
                 std::vector<Touch>& touches) {
  const int own = station.crease->electrode;
  const Vec3& foot = station.foot;
  const Frame slack = slack_frame(scene);
  scene.for_each_image(foot, [&](const Vec3& image) {
    for (const int other :
         scene.electrode_shapes.meeting(Bounds::at(image).grown(slack.tolerance, sheet_reach))) {
      const auto both_hold = [&](double way) {
        const Vec3 point =
            scene.folded(moved_by(foot, station.tangent, way * scene.grid.least_step()));
        return holds(scene, slack, other, point) && holds(scene, slack, own, point);
      };
      if (other == own || !has_sheet[other] || !both_hold(0) || !is_thin_at(scene, own, foot) ||
          !is_thin_at(scene, other, foot))
        continue;
      touches.push_back({{smaller(own, other), larger(own, other)},
                         foot,
                         both_hold(depth_of_samples) || both_hold(-depth_of_samples)});
    }
  });
}

}  // namespace

Seams::Seams(const Scene& scene)
    : has_partner_(scene.electrodes.size()), nearness_(depth_of_samples * scene.grid.least_step()) {
  std::vector<bool> has_sheet(scene.electrodes.size());
  for (int e = 0; e < std::ssize(scene.electrodes); ++e) {
    if (scene.electrodes[e].floats) continue;
    scene.electrode_shapes[e].for_each_primitive(Bounds::everywhere(), Shape::Holes::skipped,
                                                 [&](const Shape& part) {
                                                   if (part.is_sheet(scene.frame))
                                                     has_sheet[e] = true;
                                                 });
    if (has_sheet[e]) find_wall_sheets(scene, e);
  }
  if (std::ranges::count(has_sheet, true) > 1) find_edges(scene, has_sheet);
}

void Seams::find_wall_sheets(const Scene& scene, int electrode) {
  for (int side = 0; side < side_count; ++side) {
    if (scene.walls[side].kind != Wall::Kind::fixed) continue;
    const int axis = axis_of(side);
    const Bounds wall = scene.frame.bounds.face(side).grown(scene.frame.tolerance);
    scene.electrode_shapes[electrode].for_each_primitive(
        wall, Shape::Holes::skipped, [&](const Shape& part) {
          if (part.bounds().width(axis) <= scene.frame.tolerance[axis])
            in_walls_.push_back({electrode, side, part.bounds()});
        });
  }
}

// A shared edge is an edge of at least one of the two, so the stations of their creases find it.
void Seams::find_edges(const Scene& scene, const std::vector<bool>& has_sheet) {
  const std::vector<Crease> creases = find_creases(scene);
  const HostArray<Touch> touches =
      parallel_collect<Touch>(std::ssize(creases), [&](Index i, std::vector<Touch>& found) {
        if (!has_sheet[creases[i].electrode] || creases[i].is_wire()) return;
        for (const Station& station : stations_of(scene, creases[i]))
          add_touches(scene, has_sheet, station, found);
      });
  for (const auto& [pair, point, goes_on] : touches) {
    scene.for_each_image(point, [&, &pair = pair, goes_on = goes_on](const Vec3& image) {
      (goes_on ? edges_ : corners_)[pair].push_back(image);
    });
    if (goes_on) has_partner_[pair[0]] = has_partner_[pair[1]] = true;
  }
}

bool Seams::allows(int first, int second, const Vec3& point) const {
  const auto corners = corners_.find({smaller(first, second), larger(first, second)});
  const auto is_near = [&](const Vec3& corner) {
    return squared_distance(corner, point) <= nearness_ * nearness_;
  };
  return joins(first, second) ||
         (corners != corners_.end() && std::ranges::any_of(corners->second, is_near));
}

}  // namespace poisson3d
