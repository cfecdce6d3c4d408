#pragma once

// Each function returns a whole SVG picture.

#include "io/config/config.hpp"
#include "io/result/history.hpp"
#include "io/result/reader.hpp"
#include "io/result/shapes.hpp"
#include "io/study/study.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {

/// What a heat map shows of its plane, and how.
struct Framing {
  /// The ranges along the plane's two axes, or along all three. Empty for the whole grid.
  std::vector<Interval> window;
  std::optional<Interval> range;  ///< Of the colours.
  /// The drawn length of a unit upwards over that of one sideways. Nothing fills the picture.
  std::optional<double> aspect = 1;

  /// The part of a grid that it shows of a plane across an axis. Throws an `InputError` if that is
  /// none.
  Bounds shown_of(const Grid& grid, int axis) const;
};

/// What the picture of a config has besides.
struct Sketch {
  struct Mark {
    Vec3 at{};
    std::string name;
  };

  Grid grid;  ///< Whose lines it shows.
  std::vector<ShapePtr> sources{};
  std::map<const Shape*, std::string> names{};
  std::vector<Mark> marks{};
};

struct HeatMap {
  Plane plane;
  std::optional<Plane> potential;  ///< For the equipotential lines.
  StoredShapes shapes;
  Grid grid;
  std::string quantity, unit, length_unit;
  bool logarithmic = false;
  Framing framing{};
  std::optional<Sketch> sketch{};

  /// A config's permittivity, shapes and grid lines on a plane, which needs no values yet.
  static HeatMap of(const Config& config, Plane plane, const Framing& framing);
  /// With no shapes yet. `which` is as in `StoredFields::plane`.
  static HeatMap of(const StoredFields& fields, const Summary& summary, const std::string& which,
                    Channel channel);
};

std::string draw_heat_map(const HeatMap& map);
std::string draw_line(const Line& line, const std::vector<double>& values, const std::string& label,
                      const std::string& length_unit, bool logarithmic);
std::string draw_history(const History& history, const Summary& summary);
/// The errors against `exact`; without it, or for a named `quantity`, the distance from the limit.
std::string draw_study(const Study& study, const std::string& quantity);

}  // namespace poisson3d::io
