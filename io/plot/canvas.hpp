#pragma once

#include <string>

#include "io/plot/scale.hpp"

namespace poisson3d::io {

/// A rectangle of the picture, in pixels from its top left.
struct Panel {
  double left = 0, top = 0, width = 0, height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
  /// From 0 to 1, rightwards and upwards.
  double x(double position) const { return left + position * width; }
  double y(double position) const { return bottom() - position * height; }
};

/// An SVG picture that refers to nothing outside itself.
class Canvas {
 public:
  Canvas(double width, double height, const std::string& title);

  void text(double x, double y, const std::string& words, const std::string& anchor,
            bool upright = false);
  /// Centred, and with a light rim, so that it shows on any colour.
  void label(double x, double y, const std::string& words);
  /// `style` holds the path's SVG attributes.
  void path(const std::string& data, const std::string& style);
  void line(double x0, double y0, double x1, double y1, const std::string& style);
  void dot(double x, double y, const std::string& colour);
  void image(const Panel& panel, const std::string& png);
  /// What is drawn between these two calls is cut off at the panel's edges.
  void begin_clip(const Panel& panel);
  void end_clip();

  void frame(const Panel& panel);
  void horizontal_axis(const Panel& panel, const Scale& scale, const std::string& label, bool grid);
  void vertical_axis(const Panel& panel, const Scale& scale, const std::string& label, bool grid,
                     bool on_right = false);

  std::string finish() const { return svg_ + "</svg>\n"; }

 private:
  std::string svg_;
};

/// "name [unit]", or the name alone for a pure number.
std::string axis_label(const std::string& name, const std::string& unit);

}  // namespace poisson3d::io
