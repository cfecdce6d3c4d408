#pragma once

// What `inspect` and `plot` share.

#include "app/commands.hpp"
#include "io/result/reader.hpp"

namespace poisson3d::app {

/// Reads "X,Y,Z".
Vec3 parse_point(const std::string& option, const std::string& text);
io::Line line_of(const ViewOptions& options, const Grid& grid);
io::Channel channel_of(const ViewOptions& options);

}  // namespace poisson3d::app
