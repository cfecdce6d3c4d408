#pragma once

#include <map>

#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// Where the sheets of two driven electrodes touch, and which lie in a fixed wall.
class Seams {
 public:
  using Pair = std::array<int, 2>;  ///< Of electrodes, in rising order.
  /// A seam counts as closed where it is open by so much of a step.
  static constexpr double widest_crack = 4e-3;

  Seams() = default;
  explicit Seams(const Scene& scene);

  /// For each two that share an edge, points all along it.
  const std::map<Pair, std::vector<Vec3>>& edges() const { return edges_; }
  bool joins(int first, int second) const {
    return edges_.contains({smaller(first, second), larger(first, second)});
  }
  /// Whether two may meet at a point: they share an edge, or have a corner there.
  bool allows(int first, int second, const Vec3& point) const;
  /// Whether an electrode shares an edge with any other.
  bool has_partner(int electrode) const { return has_partner_[electrode]; }

  struct WallSheet {
    int electrode = 0;
    int side = 0;
    Bounds bounds;
  };
  const std::vector<WallSheet>& in_walls() const { return in_walls_; }

 private:
  void find_wall_sheets(const Scene& scene, int electrode);
  void find_edges(const Scene& scene, const std::vector<bool>& has_sheet);

  std::map<Pair, std::vector<Vec3>> edges_, corners_;
  std::vector<bool> has_partner_;
  std::vector<WallSheet> in_walls_;
  double nearness_ = 0;
};

}  // namespace poisson3d
