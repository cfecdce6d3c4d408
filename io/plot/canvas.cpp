#include "io/plot/canvas.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include <algorithm>

#include "io/text.hpp"

namespace poisson3d::io {
namespace {

constexpr const char* ink = R"(stroke="#222")";
constexpr const char* faint = R"(stroke="#e4e4e4")";

std::string base64(const std::string& bytes) {
  return YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string rectangle(const Panel& panel) {
  return fmt::format(R"(x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}")", panel.left,
                     panel.top, panel.width, panel.height);
}

}  // namespace

Canvas::Canvas(double width, double height, const std::string& title)
    : svg_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
          R"(width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" font-family="sans-serif" font-size="13">)"
          "\n<title>{2}</title>\n"
          R"(<rect width="100%" height="100%" fill="white"/>)"
          "\n"
          R"(<text x="{3:.0f}" y="26" text-anchor="middle" font-size="15">{2}</text>)"
          "\n",
          width, height, xml_text(title), width / 2)) {}

void Canvas::text(double x, double y, const std::string& words, const std::string& anchor,
                  bool upright) {
  const std::string turn =
      upright ? fmt::format(R"svg( transform="rotate(-90 {:.1f} {:.1f})")svg", x, y) : "";
  svg_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor,
                      turn, xml_text(words)) +
          "\n";
}

void Canvas::label(double x, double y, const std::string& words) {
  svg_ += R"(<g stroke="white" stroke-width="3" stroke-linejoin="round" paint-order="stroke">)";
  text(x, y, words, "middle");
  svg_ += "</g>\n";
}

void Canvas::path(const std::string& data, const std::string& style) {
  if (!data.empty())
    svg_ += fmt::format(
                R"(<path fill="none" stroke-linecap="round" stroke-linejoin="round" {} d="{}"/>)",
                style, data) +
            "\n";
}

void Canvas::line(double x0, double y0, double x1, double y1, const std::string& style) {
  path(fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x0, y0, x1, y1), style);
}

void Canvas::dot(double x, double y, const std::string& colour) {
  svg_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"/>)", x, y, colour) + "\n";
}

void Canvas::image(const Panel& panel, const std::string& png) {
  svg_ +=
      fmt::format(
          R"(<image {} preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" )"
          R"(xlink:href="data:image/png;base64,{}"/>)",
          rectangle(panel), base64(png)) +
      "\n";
}

void Canvas::begin_clip(const Panel& panel) {
  svg_ += fmt::format(
              R"svg(<clipPath id="clip{0}"><rect {1}/></clipPath><g clip-path="url(#clip{0})">)svg",
              svg_.size(), rectangle(panel)) +
          "\n";
}

void Canvas::end_clip() { svg_ += "</g>\n"; }

void Canvas::frame(const Panel& panel) {
  svg_ += fmt::format(R"(<rect {} fill="none" {}/>)", rectangle(panel), ink) + "\n";
}

void Canvas::horizontal_axis(const Panel& panel, const Scale& scale, const std::string& label,
                             bool grid) {
  for (const Scale::Tick& tick : scale.ticks(static_cast<int>(panel.width / 90))) {
    const double x = panel.x(scale.position(tick.value));
    if (grid) line(x, panel.top, x, panel.bottom(), faint);
    line(x, panel.bottom(), x, panel.bottom() + 5, ink);
    text(x, panel.bottom() + 20, tick.label, "middle");
    if (panel.width < 60) break;
  }
  text(panel.x(0.5), panel.bottom() + 42, label, "middle");
}

void Canvas::vertical_axis(const Panel& panel, const Scale& scale, const std::string& label,
                           bool grid, bool on_right) {
  const double edge = on_right ? panel.right() : panel.left;
  const double outward = on_right ? 1 : -1;
  std::size_t longest = 0;
  for (const Scale::Tick& tick : scale.ticks(static_cast<int>(panel.height / 60))) {
    const double y = panel.y(scale.position(tick.value));
    if (grid) line(panel.left, y, panel.right(), y, faint);
    line(edge, y, edge + 5 * outward, y, ink);
    text(edge + 9 * outward, y + 4.5, tick.label, on_right ? "start" : "end");
    longest = std::max(longest, tick.label.size());
    if (panel.height < 20) break;
  }
  const double reach = std::min(8.0 * static_cast<double>(longest), 64.0) + (on_right ? 30 : 20);
  text(edge + reach * outward, panel.y(0.5), label, "middle", true);
}

std::string axis_label(const std::string& name, const std::string& unit) {
  return unit == "1" ? name : name + " [" + unit + "]";
}

}  // namespace poisson3d::io
