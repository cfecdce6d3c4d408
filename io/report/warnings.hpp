#pragma once

#include "io/config/config.hpp"
#include "io/result/summary.hpp"
#include "solver/machine.hpp"

namespace poisson3d::io {

/// Adds each warning that `all` does not hold yet.
void add_warnings(std::vector<std::string>& all, const std::vector<std::string>& more,
                  bool prints = true);

/// About Gauss's law in the main solve.
std::vector<std::string> charge_warnings(const Summary& summary);
/// About how that solve ended, with those.
std::vector<std::string> outcome_warnings(const Summary& summary, const Config& config);

/// On the command line, says why "auto" took no GPU.
void note_machine(const Machine& machine);

}  // namespace poisson3d::io
