#pragma once

#include "io/plot/canvas.hpp"
#include "solver/geometry/shape.hpp"

namespace poisson3d::io {

/// A shape's outline on a plane, in the pixels of a panel.
struct Outline {
  using Line = std::vector<Vec3>;

  /// The plane lies across `axis` at `position`, and the grid fills the panel.
  Outline(const Shape& shape, const Grid& grid, int axis, double position, const Panel& panel);

  /// Adds its lines to an SVG path, as long as that stays within so many bytes.
  void add_to(std::string& path, std::size_t most_bytes) const;

  std::vector<Line> lines;
  /// A pixel for its name: within it and near its middle, or above it if a name would hide it.
  std::optional<Vec3> label_place;
};

}  // namespace poisson3d::io
