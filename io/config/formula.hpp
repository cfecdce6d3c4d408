#pragma once

#include <memory>

#include "solver/model/values.hpp"

namespace mu {
class Parser;
}

namespace poisson3d::io {

/// The steps by which a parser has just evaluated its expression, whose x, y and z lie in `point`.
/// Null, if they nest too deeply for a back end.
std::shared_ptr<const Formula> formula_of(const mu::Parser& parser, const Vec3& point);

}  // namespace poisson3d::io
