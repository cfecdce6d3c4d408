#pragma once

#include <vector>

#include "solver/methods/monitor.hpp"

namespace poisson3d::io {

/// A row for each check. A history that is full drops every other row, and from then on keeps
/// half as many, so a run of any length has at most `most_rows` and its last check.
struct History {
  static constexpr std::size_t most_rows = 1 << 18;

  std::vector<Check> rows;
  Index checks = 0;
  Index stride = 1;

  void add(const Check& check) {
    if (checks % stride != 0) rows.pop_back();  // It was kept only for being the last.
    if (rows.size() == most_rows) {
      for (std::size_t i = 0; i < most_rows / 2; ++i) rows[i] = rows[2 * i + 1];
      rows.resize(most_rows / 2);
      stride *= 2;
    }
    rows.push_back(check);
    ++checks;
  }
};

}  // namespace poisson3d::io
