#include "io/plot/colours.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

/// From lightness, chroma and hue in degrees in Ottosson's Oklab (2020), to sRGB.
void append_colour(std::vector<std::uint8_t>& palette, double lightness, double chroma,
                   double hue) {
  const double a = chroma * std::cos(hue * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.39634 * a + 0.21580 * b, 3);
  const double m = std::pow(lightness - 0.10556 * a - 0.06385 * b, 3);
  const double s = std::pow(lightness - 0.08948 * a - 1.29149 * b, 3);
  for (const double channel :
       {4.07674 * l - 3.30771 * m + 0.23097 * s, -1.26844 * l + 2.60976 * m - 0.34132 * s,
        -0.00420 * l - 0.70342 * m + 1.70761 * s}) {
    const double linear = std::clamp(channel, 0.0, 1.0);
    const double encoded =
        linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    palette.push_back(static_cast<std::uint8_t>(std::lround(255 * encoded)));
  }
}

std::vector<std::uint8_t> palette_of(bool diverging) {
  std::vector<std::uint8_t> palette;
  for (int i = 0; i < shades; ++i) {
    const double t = i / (shades - 1.0);
    const double away = std::fabs(2 * t - 1);
    if (diverging) {
      append_colour(palette, 0.97 - 0.52 * away, 0.17 * std::sin(0.55 * std::numbers::pi * away),
                    t < 0.5 ? 258 : 27);
    } else {
      append_colour(palette, 0.28 + 0.64 * t, 0.12 - 0.16 * t + 0.22 * t * t, 305 - 203 * t);
    }
  }
  append_colour(palette, 0.78, 0, 0);
  return palette;
}

}  // namespace

std::string colour_image(const std::vector<std::uint8_t>& pixels, std::size_t width,
                         bool diverging) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(pixels.size() / width);
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.colormap_entries = 256;
  png_alloc_size_t size = 2 * pixels.size() + 4096;
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0,
                                palette_of(diverging).data()) == 0) {
    throw MachineError(std::string("cannot encode the picture: ") +
                       static_cast<const char*>(image.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace poisson3d::io
