#pragma once

#include <string>
#include <variant>
#include <vector>

#include "io/result/history.hpp"
#include "io/result/summary.hpp"

namespace poisson3d::io {

struct Table {
  using Cell = std::variant<double, std::string>;

  std::vector<std::string> heading;
  std::vector<std::vector<Cell>> rows{};

  /// With all digits. No text can be taken for a formula by a spreadsheet.
  std::string delimited(char separator) const;
  /// In columns, for people.
  std::string aligned() const;
};

/// The values at one point: one for each quantity, and three for the field.
using PointValues = std::vector<std::pair<std::string, std::vector<double>>>;

Table conductors_table(const Summary& summary);
Table probes_table(const std::vector<NamedProbe>& probes);
Table capacitance_table(const Capacitance& capacitance);
Table history_table(const History& history);

}  // namespace poisson3d::io
