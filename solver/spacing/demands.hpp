#pragma once

// What a problem asks of the grid that `accuracy` chooses for it. The demands give a base grid,
// which is too coarse to be solved on. The grids of a search split each of its steps into 2, 3, 4
// and more parts, so all of them follow one map, and their errors fall smoothly.

#include <vector>

#include "solver/core/grid.hpp"
#include "solver/geometry/intervals.hpp"
#include "solver/model/knots.hpp"

namespace poisson3d {

struct AxisDemands {
  /// A stretch, or a single place, where the base grid's steps are to be about `spacing`.
  struct Zone {
    Interval range;
    double spacing = 0;
  };

  std::vector<Zone> zones;
  /// Where nodes are wanted. One that lies very near an earlier one is left out.
  std::vector<double> planes;
  /// Those planes across which an expression jumps, in order.
  std::vector<double> jumps;

  void add_zone(double place, double spacing) { zones.push_back({{place, place}, spacing}); }
};

using Demands = std::array<AxisDemands, 3>;

/// The spacing that some zones leave along an axis. Away from a zone it grows at a fixed slope.
class SpacingProfile {
 public:
  /// `outline` has the axis's two ends. No spacing is under `least` or over `largest`.
  SpacingProfile(const Axis& outline, bool is_periodic, const std::vector<AxisDemands::Zone>& zones,
                 double least, double largest);

  double at(double place) const;
  double least() const;
  /// With a node on each of those planes that the spacing has room for.
  Axis axis(const std::vector<double>& planes) const;

 private:
  /// All but the first.
  void add_nodes(double from, double to, std::vector<double>& nodes) const;

  double least_;
  std::vector<Knot> knots_;  ///< The ends of the zones.
};

}  // namespace poisson3d
