#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace poisson3d::io {

/// A PNG whose pixels, listed from the top row down, index 256 colours of even lightness steps:
/// dark to light, or if `diverging` blue through near white to red.
std::string colour_image(const std::vector<std::uint8_t>& pixels, std::size_t width,
                         bool diverging);

}  // namespace poisson3d::io
