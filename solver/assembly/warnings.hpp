#pragma once

// What can be solved, but is likely not what the user meant or not what the grid can resolve.

#include <string>
#include <vector>

#include "solver/assembly/blueprint.hpp"
#include "solver/assembly/sources.hpp"

namespace poisson3d {

std::vector<std::string> geometry_warnings(const Blueprint& blueprint);
std::vector<std::string> source_warnings(const Blueprint& blueprint, const Moments& moments);

}  // namespace poisson3d
