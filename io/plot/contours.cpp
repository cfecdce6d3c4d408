#include "io/plot/contours.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poisson3d::io {

// Marching squares. Where a cell has four crossings, either way of joining them will do.
std::string contour_path(const Plane& plane, double level, const Panel& panel) {
  constexpr std::array<std::array<std::size_t, 2>, 5> corners{
      {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}};
  std::string path;
  for (std::size_t j = 0; j + 1 < plane.rows; ++j) {
    for (std::size_t i = 0; i + 1 < plane.columns; ++i) {
      int crossings = 0;
      for (std::size_t edge = 0; edge < 4; ++edge) {
        const auto [di, dj] = corners.at(edge);
        const auto [ei, ej] = corners.at(edge + 1);
        const double from = plane.values[(j + dj) * plane.columns + i + di];
        const double to = plane.values[(j + ej) * plane.columns + i + ei];
        if ((from > level) == (to > level) || !std::isfinite(to - from)) continue;
        const double way = (level - from) / (to - from);
        const double x = std::lerp(static_cast<double>(i + di), static_cast<double>(i + ei), way) /
                         static_cast<double>(plane.columns - 1);
        const double y = std::lerp(static_cast<double>(j + dj), static_cast<double>(j + ej), way) /
                         static_cast<double>(plane.rows - 1);
        path += fmt::format("{}{:.1f} {:.1f}", crossings++ % 2 == 0 ? 'M' : 'L', panel.x(x),
                            panel.y(y));
      }
    }
  }
  return path;
}

Plane thinned(const Plane& plane, std::size_t most) {
  if (plane.columns <= most && plane.rows <= most) return plane;
  Plane small{plane.name,
              plane.axis,
              plane.position,
              std::min(plane.columns, most),
              std::min(plane.rows, most),
              {}};
  const auto locate = [](std::size_t index, std::size_t count, std::size_t original) {
    const double at = static_cast<double>(index * (original - 1)) / static_cast<double>(count - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(at), original - 2);
    return std::pair{below, at - static_cast<double>(below)};
  };
  for (std::size_t j = 0; j < small.rows; ++j) {
    for (std::size_t i = 0; i < small.columns; ++i) {
      const auto [row, up] = locate(j, small.rows, plane.rows);
      const auto [column, right] = locate(i, small.columns, plane.columns);
      const std::size_t low = row * plane.columns + column;
      const std::size_t high = low + plane.columns;
      small.values.push_back(std::lerp(std::lerp(plane.values[low], plane.values[low + 1], right),
                                       std::lerp(plane.values[high], plane.values[high + 1], right),
                                       up));
    }
  }
  return small;
}

}  // namespace poisson3d::io
