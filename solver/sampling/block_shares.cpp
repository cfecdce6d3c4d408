#include "solver/sampling/block_shares.hpp"

#include "solver/geometry/face.hpp"
#include "solver/sampling/kinks.hpp"

namespace poisson3d {
namespace {

/// A surface that is tilted by less may cross too few node planes for the mean depth of its kink to
/// hold, and goes over into one that lies squarely.
constexpr double sine_of_whole_tilt = 0.2;

/// How a charge divides between the two ends of its line.
struct Division {
  std::array<double, 2> shares{};
  std::array<int, 2> ends{no_electrode, no_electrode};  ///< Or else the block's own faces.
  double resistance = 0;  ///< To both ends at once, where a step of vacuum has 1.

  double to_face(int end) const { return ends.at(end) == no_electrode ? shares.at(end) : 0; }
};

class BlockSharer {
 public:
  BlockSharer(const Scene& scene, const Medium& medium, const ChargedBody& body, Int3 block)
      : scene_(&scene),
        medium_(&medium),
        body_(&body),
        block_(block),
        region_(region_around(scene.grid, Box::at(block), 0, 1)),
        layers_(Layers::within(body.stack(), region_)),
        materials_(Layers::within(scene.material_shapes, region_)),
        is_one_medium_(materials_.cut.empty() && medium.constant(materials_.base)) {}

  BlockShares share(const Scalar& density) {
    const Grid& grid = scene_->grid;
    const Bundle::Planes faces{faces_along(0), faces_along(1), faces_along(2)};
    const double area =
        grid[1].width_towards(block_[1], true, 1) * grid[2].width_towards(block_[2], true, 1);
    const auto add_piece = [&](Vec3 point, double weight, double from, double to) {
      const auto width_to = [&](double place) {
        return grid[0].width_towards(block_[0], true, way_to(0, place));
      };
      point[0] = (from + to) / 2;
      add(divide(point), weight * area * (width_to(to) - width_to(from)) * density.at(point));
    };
    thread_local Bundle bundle;
    bundle.for_each_line(
        scene_->frame, layers_, region_, 0,
        [&](const Vec3& point, double weight, std::span<const Segment> segments) {
          for (const Segment& segment : segments) {
            if (segment.index != ChargedBody::charged_layer) continue;
            double from = segment.lo;
            for (const double face : faces[0]) {
              if (from < face && face < segment.hi)
                add_piece(point, weight, std::exchange(from, face), face);
            }
            add_piece(point, weight, from, segment.hi);
          }
        },
        faces);
    return std::move(shares_);
  }

  BlockShares share(std::span<const SurfacePiece> pieces) {
    for (const SurfacePiece& piece : pieces) add(piece);
    return std::move(shares_);
  }

 private:
  double way_to(int axis, double place) const {
    return (place - region_.lo[axis]) / region_.width(axis);
  }

  /// Calls `visit(range, electrode)` for the parts of a line that lie in electrodes.
  template <class Visit>
  void for_each_electrode_on(const Vec3& through, int axis, Visit&& visit) const {
    thread_local Intervals inside;
    for (const Layers::Layer& layer : layers_.cut) {
      if (layer.index == ChargedBody::charged_layer) continue;
      inside.clear();
      layer.shape->intersect(scene_->frame, {through, axis, {region_.lo[axis], region_.hi[axis]}},
                             inside);
      for (const Interval range : inside) visit(range, body_->electrode_of(layer.index));
    }
  }

  std::vector<Stretch> media_on(const Vec3& through, int axis) const {
    Int3 nearest = block_;
    for (const int across : axes_across(axis))
      nearest[across] += static_cast<int>(way_to(across, through[across]) > 0.5);
    return medium_->beside_link(materials_, nearest, axis, through);
  }

  /// Those of media and electrodes that the line through the block's centre meets, in order. A
  /// share is linear between flat ones.
  std::vector<double> faces_along(int axis) const {
    std::vector<double> faces;
    const auto note = [&](double place) {
      const double way = way_to(axis, place);
      if (way > snap_distance && way < 1 - snap_distance) faces.push_back(place);
    };
    if (!is_one_medium_) {
      for (const Stretch& stretch : media_on(region_.centre(), axis)) note(stretch.lo);
    }
    for_each_electrode_on(region_.centre(), axis, [&](Interval range, int) { note(range.lo); });
    std::ranges::sort(faces);
    return faces;
  }

  /// The resistance of a uniform medium from the block's lower face to a place, as a part of that
  /// to its upper face. On a radius it follows the logarithm to second order, and gives the nodes
  /// of a block that is charged throughout just their cells' charges.
  double resistance_to(int axis, double place) const {
    const double way = way_to(axis, place);
    const Axis& along = scene_->grid[axis];
    if (!along.is_radius()) return way;
    return way + way * (1 - way) * region_.width(axis) / (2 * region_.centre()[axis]);
  }

  Division divide(const Vec3& point, int axis) const {
    Division division{{0.5, 0.5}};
    if (scene_->lattice.count[axis] == 1) return division;
    std::array<double, 2> ends{region_.lo[axis], region_.hi[axis]};
    for_each_electrode_on(point, axis, [&](Interval range, int electrode) {
      const int end = range.lo + range.hi < 2 * point[axis] ? 0 : 1;
      const double face = end == 0 ? smaller(range.hi, point[axis]) : larger(range.lo, point[axis]);
      if (face < ends[0] || face > ends[1]) return;
      ends.at(end) = face;
      division.ends.at(end) = electrode;
    });
    double below = 0;
    double above = 0;
    const auto add_stretch = [&](const Stretch& stretch) {
      const auto between = [&](double from, double to) {
        const double length = resistance_to(axis, std::clamp(to, stretch.lo, stretch.hi)) -
                              resistance_to(axis, std::clamp(from, stretch.lo, stretch.hi));
        if (stretch.permittivity == 0) return length > snap_distance ? infinity : 0;
        return length / stretch.permittivity;
      };
      below += between(ends[0], point[axis]);
      above += between(point[axis], ends[1]);
    };
    if (is_one_medium_) {
      add_stretch({ends[0], ends[1], no_layer, 1});
    } else {
      std::ranges::for_each(media_on(point, axis), add_stretch);
    }
    if (below + above == 0 || smaller(below, above) == infinity) return division;
    division.shares = {1 / (1 + below / above), 1 / (1 + above / below)};
    division.resistance = 1 / (1 / below + 1 / above) /
                          (is_one_medium_ ? *medium_->along(axis).constant(materials_.base) : 1);
    return division;
  }

  std::array<Division, 3> divide(const Vec3& point) const {
    return {divide(point, 0), divide(point, 1), divide(point, 2)};
  }

  /// Those just behind and before a piece.
  std::array<double, 2> permittivities_beside(const SurfacePiece& piece) const {
    const auto beside = [&](double sign) {
      const double way = sign * 1e-3 * scene_->grid.least_step();
      return medium_->at_point(materials_,
                               region_.nearest_to(moved_by(piece.point, piece.normal, way)));
    };
    return {beside(-1), beside(1)};
  }

  void add(const SurfacePiece& piece) {
    const std::array<Division, 3> divisions = divide(piece.point);
    const auto add_kink = [&](double resistance) {
      if (std::isfinite(resistance))
        shares_.kink_energy += piece.charge * piece.density * resistance * scene_->metres() /
                               scene_->vacuum_permittivity() / 2;
    };
    const int axis = std::ranges::max(std::array{0, 1, 2}, {},
                                      [&](int a) { return std::fabs(piece.normal[a]); });
    const double if_square = divisions.at(axis).resistance * region_.width(axis);
    if (are_parallel(piece.normal, unit_vector(axis))) {
      add_kink(if_square);
      return add(divisions, piece.charge);
    }
    const auto [behind, before] = permittivities_beside(piece);
    if (depth_of_kink_ == 0)
      depth_of_kink_ = depth_of_kink(piece.normal, way_between(region_.lo, region_.hi));
    const double tilt = (1 - std::pow(piece.normal[axis], 2)) / std::pow(sine_of_whole_tilt, 2);
    add_kink(std::lerp(if_square, depth_of_kink_ / permittivity_of_kink(behind, before),
                       smaller(tilt, 1.0)));
    const bool meets_electrode = std::ranges::any_of(layers_.cut, [](const Layers::Layer& layer) {
      return layer.index != ChargedBody::charged_layer;
    });
    if (materials_.cut.empty() || meets_electrode || behind == 0 || before == 0)
      return add(divisions, piece.charge);
    std::array<double, 8> shares = corner_shares(divisions);
    centre_on_interface(offsets_from(piece.point), piece.normal, {behind, before}, shares);
    for (int corner = 0; corner < 8; ++corner)
      shares_.corners.at(corner) += shares.at(corner) * piece.charge;
  }

  /// To each corner. Nothing varies along a flat axis.
  std::array<Vec3, 8> offsets_from(const Vec3& point) const {
    std::array<Vec3, 8> offsets{};
    for (int corner = 0; corner < 8; ++corner) {
      for (int axis = 0; axis < 3; ++axis) {
        const Vec3& end = (corner >> axis) % 2 == 0 ? region_.lo : region_.hi;
        if (scene_->lattice.count[axis] > 1) offsets.at(corner)[axis] = end[axis] - point[axis];
      }
    }
    return offsets;
  }

  /// Each is the product of the three axes'.
  static std::array<double, 8> corner_shares(const std::array<Division, 3>& divisions) {
    std::array<double, 8> shares{};
    for (int corner = 0; corner < 8; ++corner)
      shares.at(corner) = divisions[0].to_face(corner % 2) * divisions[1].to_face(corner / 2 % 2) *
                          divisions[2].to_face(corner / 4);
    return shares;
  }

  /// What the corners leave goes to the electrodes.
  void add(const std::array<Division, 3>& divisions, double charge) {
    const std::array<double, 8> shares = corner_shares(divisions);
    double left = 1;
    for (int corner = 0; corner < 8; ++corner) {
      shares_.corners.at(corner) += shares.at(corner) * charge;
      left -= shares.at(corner);
    }
    double claimed = 0;
    for (const Division& division : divisions) {
      for (int end = 0; end < 2; ++end) claimed += division.shares.at(end) - division.to_face(end);
    }
    for (const Division& division : divisions) {
      for (int end = 0; end < 2 && claimed > 0; ++end) {
        if (division.ends.at(end) != no_electrode)
          shares_.electrodes[division.ends.at(end)] +=
              charge * left * division.shares.at(end) / claimed;
      }
    }
  }

  const Scene* scene_;
  const Medium* medium_;
  const ChargedBody* body_;
  Int3 block_;
  Bounds region_;
  Layers layers_, materials_;
  bool is_one_medium_;
  double depth_of_kink_ = 0;  ///< That of the first tilted piece serves for all.
  BlockShares shares_;
};

}  // namespace

ChargedBody::ChargedBody(const Scene& scene, const ShapePtr& shape, const Bounds& region)
    : electrodes_(scene.electrode_shapes.meeting(region)) {
  std::vector<ShapePtr> shapes{shape};
  for (const int electrode : electrodes_) shapes.push_back(scene.electrodes[electrode].shape);
  stack_ = ShapeList(std::move(shapes));
}

Cover ChargedBody::cover_of(const Layers& layers) {
  if (layers.base == charged_layer) return layers.cut.empty() ? Cover::all : Cover::part;
  return !layers.cut.empty() && layers.cut.front().index == charged_layer ? Cover::part
                                                                          : Cover::none;
}

BlockShares share_block(const Scene& scene, const Medium& medium, const ChargedBody& body,
                        const Scalar& density, Int3 block) {
  return BlockSharer(scene, medium, body, block).share(density);
}

BlockShares share_pieces(const Scene& scene, const Medium& medium, const ChargedBody& body,
                         std::span<const SurfacePiece> pieces, Int3 block) {
  return pieces.empty() ? BlockShares{} : BlockSharer(scene, medium, body, block).share(pieces);
}

}  // namespace poisson3d
