#include "io/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text.hpp"

namespace poisson3d::io {
namespace {

std::string inert(std::string text, char separator) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(std::string("\"\n;,") + separator) == std::string::npos) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char c) { return c >> 6 != 2; }));
}

std::string for_people(const Table::Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  return std::isnan(std::get<double>(cell)) ? "-"
                                            : fmt::format("{:.8g}", std::get<double>(cell) + 0.0);
}

}  // namespace

std::string Table::delimited(char separator) const {
  std::string text;
  const auto add = [&](const std::vector<Cell>& cells) {
    for (const Cell& cell : cells) {
      const auto* number = std::get_if<double>(&cell);
      text += (number != nullptr ? fmt::format("{}", *number)
                                 : inert(std::get<std::string>(cell), separator)) +
              separator;
    }
    if (!cells.empty()) text.back() = '\n';
  };
  add({heading.begin(), heading.end()});
  for (const std::vector<Cell>& row : rows) add(row);
  return text;
}

std::string Table::aligned() const {
  std::vector<std::vector<std::string>> lines;
  if (!heading.empty()) lines.push_back(heading);
  for (const std::vector<Cell>& row : rows)
    std::ranges::transform(row, std::back_inserter(lines.emplace_back()), for_people);
  std::vector<std::size_t> widths;
  for (const auto& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], width_of(line[i]));
  }
  std::string text;
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      text += line[i] + std::string(widths[i] - width_of(line[i]) + 2, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

Table conductors_table(const Summary& summary) {
  Table table{{"conductor", "potential", "charge"}};
  for (const Conductor& c : summary.analysis.conductors)
    table.rows.push_back({c.name, c.potential.value_or(not_a_number), c.charge});
  return table;
}

Table probes_table(const std::vector<NamedProbe>& probes) {
  Table table{{"probe", "x", "y", "z", "potential", "field_x", "field_y", "field_z"}};
  for (const auto& [name, at, value] : probes) {
    table.rows.push_back({name, at[0], at[1], at[2], value.potential, value.field[0],
                          value.field[1], value.field[2]});
  }
  return table;
}

Table capacitance_table(const Capacitance& capacitance) {
  Table table{{"capacitance"}};
  auto entry = capacitance.matrix.begin();
  for (const std::string& name : capacitance.names) {
    table.heading.push_back(name);
    std::vector<Table::Cell>& row = table.rows.emplace_back(1, name);
    row.insert(row.end(), entry, entry + std::ssize(capacitance.names));
    entry += std::ssize(capacitance.names);
  }
  return table;
}

Table history_table(const History& history) {
  Table table{{"iteration", "max_change", "max_error", "residual"}};
  for (const Check& c : history.rows)
    table.rows.push_back({static_cast<double>(c.iteration), c.max_change, c.max_error, c.residual});
  return table;
}

}  // namespace poisson3d::io
