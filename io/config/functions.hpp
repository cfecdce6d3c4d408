#pragma once

#include <string>
#include <vector>

#include "solver/kernels/formula.hpp"

namespace mu {
class Parser;
struct SToken;
}  // namespace mu

namespace poisson3d::io {

/// The functions that expressions may call. muparser's own set lacks some, and differs from C's.
const std::vector<std::string>& function_names();
void define_function(mu::Parser& parser, const std::string& name);
/// The signs that may stand before a value.
void define_signs(mu::Parser& parser);

/// Appends what muparser's call of one of those comes to.
void append_call(const mu::SToken& call, std::vector<Instruction>& instructions);

}  // namespace poisson3d::io
