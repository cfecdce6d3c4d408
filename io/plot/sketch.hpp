#pragma once

// What a heat map draws of its `Sketch`.

#include "io/plot/canvas.hpp"
#include "io/plot/plot.hpp"

namespace poisson3d::io {

void draw_grid_lines(Canvas& canvas, const Panel& panel, const HeatMap& map);
/// Those of the shapes, which lie at pixels, and the sketch's marks.
void draw_labels(Canvas& canvas, const Panel& panel, const HeatMap& map,
                 std::vector<Sketch::Mark> labels);

}  // namespace poisson3d::io
