#pragma once

#include "solver/model/structure.hpp"

namespace poisson3d {

struct PointCharge {
  Vec3 at{};
  double charge = 0;
};

/// Point charges on the host. Its copies share them.
class ChargeList : public std::span<const PointCharge> {
 public:
  ChargeList() = default;
  ChargeList(HostArray<PointCharge> own) {
    const auto kept = std::make_shared<const HostArray<PointCharge>>(std::move(own));
    *this = {*kept, kept};
  }
  ChargeList(std::span<const PointCharge> charges, std::shared_ptr<const void> owner)
      : std::span<const PointCharge>(charges), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

struct Charges {
  ChargeList points;
  std::string place{};
};

/// Point charges that the back end takes from a program's array, with no work on the host. They
/// draw no warning on a conductor, and are in no output of the density and in no study.
struct ChargeTable {
  SharedArray rows;  ///< Each is x, y, z and the charge.
  std::string place{};
};

struct Density {
  Distribution value;
  ShapePtr shape{};            ///< Without one, it fills the grid.
  std::string label{};         ///< What messages call it.
  bool is_on_surface = false;  ///< Whether it is for each unit of the shape's area.

  /// Whether it is one number everywhere, so that it needs no field.
  bool is_background() const { return constant_of(value) && !shape; }
};

/// The charge that lies in the volume. It may be large, so sources share it.
struct SpaceCharge {
  std::vector<Charges> charges;
  std::vector<Density> densities;
  std::vector<ChargeTable> tables{};
};

/// What is given on an electrode.
struct Drive {
  double value = 0;
  bool is_charge = false;  ///< Otherwise it is a potential. Only a floating one may have a charge.
  /// A potential that varies, for an `Electrode` that may have one. `value` is then 0.
  Scalar pattern{};

  double potential_at(const Vec3& point) const {
    return pattern.varies() ? pattern.at(point) : value;
  }
};

/// What makes the right-hand side, for one `Structure`.
struct Sources {
  std::array<Scalar, side_count> walls{};  ///< See `Wall::Kind`.
  std::vector<Drive> electrodes;
  std::vector<std::shared_ptr<const SpaceCharge>> space_charges{};  ///< They add up.
  bool neutralize = false;
  std::string place{};

  /// One electrode at a potential of 1, and all else at 0. The other floating electrodes have no
  /// charge, or with `grounds_floating` no potential.
  static Sources unit(const Structure& structure, int electrode, bool grounds_floating) {
    Sources sources;
    for (const Electrode& other : structure.electrodes)
      sources.electrodes.push_back({0, other.floats && !grounds_floating});
    sources.electrodes[electrode] = {1, false};
    return sources;
  }

  /// The potential of a node on a fixed wall: the mean, where several meet.
  double fixed_value(const Structure& structure, Int3 at) const;
};

}  // namespace poisson3d
