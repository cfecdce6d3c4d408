#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace poisson3d::io {

inline constexpr int shades = 255;
/// Grey, which is none of the shades.
inline constexpr std::uint8_t no_value_colour = 255;

/// A PNG whose pixels, listed from the top row down, index that or the shades, of even lightness
/// steps: dark to light, or if `diverging` blue through near white to red.
std::string colour_image(const std::vector<std::uint8_t>& pixels, std::size_t width,
                         bool diverging);

}  // namespace poisson3d::io
