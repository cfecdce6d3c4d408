#pragma once

#include "io/config/config.hpp"
#include "io/result/summary.hpp"

namespace poisson3d::app {

/// Where a run's main solve fell short, and what to do about it.
std::vector<std::string> outcome_warnings(const io::Summary& summary, const io::Config& config);

}  // namespace poisson3d::app
