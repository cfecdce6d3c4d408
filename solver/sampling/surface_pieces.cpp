#include "solver/sampling/surface_pieces.hpp"

#include "solver/sampling/layers.hpp"
#include "solver/sampling/near_faces.hpp"

namespace poisson3d {
namespace {

/// A block is sampled in so many parts along each side. The blocks along a line must all take the
/// same lines, or a piece between two of them would count twice or not at all.
constexpr int parts_of_a_block = 2;
/// A face that lies squarely across the lines is in one block alone, so its rim may have more.
constexpr int parts_at_a_rim = 8;
/// The surface's slope is found with lines that lie this part of a step apart.
constexpr double offset_of_lines = 1e-4;
/// A steeper slope is that of a line which has missed the face.
constexpr double steepest_slope = 1e3;

class SurfaceGauge {
 public:
  SurfaceGauge(const Scene& scene, const ShapePtr& shape, Int3 block)
      : scene_(&scene),
        shape_(shape.get()),
        block_(block),
        region_(region_around(scene.grid, Box::at(block), 0, 1)),
        near_(region_.grown(scene.frame.tolerance, sheet_reach)) {
    layers_.narrow({no_layer, {{shape_, 0}}}, near_);
    for (const Layers::Layer& layer : layers_.cut) faces_.add(*layer.shape, near_);
  }

  void add_pieces(int axis, const Scalar& density, std::vector<SurfacePiece>& pieces) const {
    if (!has_rim_across(axis))
      return add_pieces(axis, density, parts_of_a_block, Taken::all, pieces);
    add_pieces(axis, density, parts_of_a_block, Taken::slanting, pieces);
    add_pieces(axis, density, parts_at_a_rim, Taken::square, pieces);
  }

 private:
  enum class Taken { all, square, slanting };

  /// Whether the block holds a face across an axis, and another that is curved or tilted.
  bool has_rim_across(int axis) const {
    bool has_square = false;
    bool has_other = false;
    for (const auto& [face, primitive] : faces_.entries()) {
      const Interval heights = face.heights_in(near_);
      if (heights.lo > 0 || heights.hi < 0) continue;
      has_square = has_square || face.square_axis() == axis;
      has_other = has_other || !face.square_axis();
    }
    return has_square && has_other;
  }

  void add_pieces(int axis, const Scalar& density, int parts, Taken taken,
                  std::vector<SurfacePiece>& pieces) const {
    const Grid& grid = scene_->grid;
    const auto [a, b] = axes_across(axis);
    const double area =
        grid[a].width_towards(block_[a], true, 1) * grid[b].width_towards(block_[b], true, 1);
    const auto add_line = [&](const Ray& ray, double weight) {
      Vec3 point = ray.point;
      thread_local Intervals inside;
      trace(point, axis, inside);
      for (const Interval piece : inside) {
        const bool is_sheet = piece.hi - piece.lo <= scene_->frame.tolerance[axis];
        for (int end = 0; end < (is_sheet ? 1 : 2); ++end) {
          point[axis] = end == 0 ? piece.lo : piece.hi;
          if (!is_in_block(point, axis) || (!is_sheet && is_continued(point, axis)) ||
              scene_->electrode_containing(point) != no_electrode)
            continue;
          const Vec3 normal = normal_at(point, axis);
          point[axis] = region_.nearest_to(point)[axis];
          const double share = share_of_area(normal, axis);
          if (taken != Taken::all && (share == 1) != (taken == Taken::square)) continue;
          const double value = density.at(point);
          pieces.push_back({point, normal, value,
                            value * share * weight * area * width_for_a_metre(point, axis)});
        }
      }
    };
    thread_local Bundle bundle;
    bundle.for_each_ray(scene_->frame, layers_, region_, axis, add_line,
                        planes_that_part(scene_->stated.grid, region_, parts));
  }

  void trace(const Vec3& point, int axis, Intervals& inside) const {
    inside.clear();
    const double step = region_.width(axis);
    shape_->intersect(scene_->frame,
                      {point, axis, {region_.lo[axis] - step, region_.hi[axis] + step}}, inside);
  }

  /// A node plane belongs to the block above it, and the last one to that below.
  bool is_in_block(const Vec3& point, int axis) const {
    const double way = scene_->grid[axis].index(point[axis]) - block_[axis];
    return way >= 0 && (way < 1 || (way == 1 && block_[axis] + 2 == scene_->window.hi[axis]));
  }

  /// Whether a solid's face lies in a wall, other than one behind which there is empty space.
  bool is_continued(Vec3 point, int axis) const {
    const Axis& along = scene_->stated.grid[axis];
    const double index = along.index(point[axis]);
    if (index > 0 && index < along.cells()) return false;
    const Wall::Kind wall =
        scene_->stated.walls[index <= 0 ? lower_side(axis) : upper_side(axis)].kind;
    if (wall != Wall::Kind::periodic) return wall != Wall::Kind::free_space;
    point[axis] =
        index <= 0 ? along.end() - 10 * along.tolerance() : along.start() + 10 * along.tolerance();
    return shape_->contains(scene_->frame, point);
  }

  /// Of the crossing along `axis`, as the line moves along another.
  double slope(const Vec3& point, int axis, int across) const {
    if (scene_->stated.grid[across].is_flat()) return 0;
    thread_local Intervals inside;
    const double offset = offset_of_lines * region_.width(across);
    double least = infinity;
    for (const double sign : {1, -1}) {
      trace(moved_by(point, unit_vector(across), sign * offset), axis, inside);
      for (const Interval piece : inside) {
        for (const double rise : {piece.lo - point[axis], piece.hi - point[axis]})
          least = std::fabs(rise) < std::fabs(least) ? rise : least;
      }
      if (std::fabs(least) < steepest_slope * offset) return sign * least / offset;
    }
    return steepest_slope;
  }

  Vec3 normal_at(const Vec3& crossing, int axis) const {
    Vec3 normal = unit_vector(axis);
    for (const int across : axes_across(axis)) normal[across] = -slope(crossing, axis, across);
    return normalised(normal);
  }

  /// This axis's share of the area at a crossing, for each unit of the line's cross-section.
  static double share_of_area(const Vec3& normal, int axis) {
    const Vec3 squares{normal[0] * normal[0], normal[1] * normal[1], normal[2] * normal[2]};
    return squares[axis] * normal[axis] / dot(squares, squares);
  }

  /// How fast the width of a cell grows along an axis, which on a radius depends on the place.
  double width_for_a_metre(const Vec3& point, int axis) const {
    const Frame& frame = scene_->frame;
    return scene_->grid[axis].width_towards(block_[axis], true, 1) /
           (region_.width(axis) * scene_->metres()) *
           (frame.girth(axis, point[axis]) / frame.girth(axis, region_.centre()[axis]));
  }

  const Scene* scene_;
  const Shape* shape_;
  Int3 block_;
  Bounds region_, near_;
  Layers layers_;
  NearFaces faces_;
};

}  // namespace

std::vector<SurfacePiece> surface_pieces(const Scene& scene, const ShapePtr& shape,
                                         const Scalar& density, Int3 block) {
  std::vector<SurfacePiece> pieces;
  const SurfaceGauge gauge(scene, shape, block);
  for (int axis = 0; axis < 3; ++axis) {
    if (!scene.stated.grid[axis].is_flat()) gauge.add_pieces(axis, density, pieces);
  }
  return pieces;
}

}  // namespace poisson3d
