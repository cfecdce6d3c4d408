#pragma once

// What `inspect` and `plot` share.

#include "app/commands.hpp"
#include "io/plot/plot.hpp"

namespace poisson3d::app {

/// Reads "X,Y,Z".
Vec3 parse_point(const std::string& option, const std::string& text);
io::Framing framing_of(const ViewOptions& options);
io::Line line_of(const ViewOptions& options, const Grid& grid);
/// The one that --quantity names, or else the first that is stored.
io::Channel channel_of(const ViewOptions& options, const io::StoredFields& fields,
                       const std::string& slice = {});

/// The options that only some views heed.
struct Heeded {
  bool quantity = false;
  bool unit_potential = false;
  bool format = false;
};

/// These two throw an `InputError` for an option that only the other kind of file has a use for.
void refuse_axis(const ViewOptions& options);
void refuse_results_options(const ViewOptions& options);

/// Throws an `InputError` for an option that `view` would ignore.
void refuse_unheeded(const ViewOptions& options, const std::string& view, Heeded heeded);

}  // namespace poisson3d::app
