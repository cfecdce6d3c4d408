#pragma once

#include <string>
#include <vector>

namespace mu {
class Parser;
}

namespace poisson3d::io {

/// The functions that expressions may call. muparser's own set lacks some, and differs from C's.
const std::vector<std::string>& function_names();
void define_function(mu::Parser& parser, const std::string& name);

}  // namespace poisson3d::io
