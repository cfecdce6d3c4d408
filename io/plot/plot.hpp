#pragma once

// Each function returns a whole SVG picture.

#include "io/result/history.hpp"
#include "io/result/reader.hpp"
#include "io/study/study.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {

struct HeatMap {
  Plane plane;
  std::optional<Plane> potential;  ///< For the equipotential lines.
  std::vector<ShapePtr> electrodes;
  Grid grid;
  std::string quantity, unit, length_unit;
  bool logarithmic = false;

  /// With no electrodes yet. `which` is as in `StoredFields::plane`.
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
