#pragma once

#include <string>
#include <vector>

#include "io/plot/canvas.hpp"
#include "io/result/reader.hpp"

namespace poisson3d::io {

/// The SVG path along which a plane that fills `panel` has the value `level`.
std::string contour_path(const Plane& plane, double level, const Panel& panel);

/// The plane with at most `most` values along each side, by linear interpolation.
Plane thinned(const Plane& plane, std::size_t most);

}  // namespace poisson3d::io
