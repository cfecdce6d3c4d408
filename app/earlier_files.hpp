#pragma once

// What `run` does with the checkpoints and the results that it finds.

#include "app/commands.hpp"
#include "io/config/config.hpp"
#include "io/result/summary.hpp"

namespace poisson3d::app {

/// Refuses a file to resume from that is of another problem.
void accept_earlier_files(const JobOptions& options, const io::Config& config);

/// Once the result is written. The checkpoint stays if it is another problem's, or holds progress
/// that the result does not.
void remove_checkpoint(const io::Config& config, const std::string& datasets_digest,
                       const io::Summary& summary);

}  // namespace poisson3d::app
