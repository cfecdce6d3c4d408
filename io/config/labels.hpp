#pragma once

#include "io/config/value.hpp"
#include "solver/kernels/sampling.hpp"

namespace poisson3d::io {

/// A dataset's `values`.
struct Labels {
  std::vector<Label> list;  ///< In rising order.

  /// A permittivity or a conductivity `is_medium`, and so cannot be below 0.
  static Labels read(const Value& value, bool is_medium);

  /// NaN, for a value that is not listed.
  double meaning(double value) const {
    return meaning_of(value, static_cast<int>(list.size()), [&](int i) { return list[i]; });
  }
};

/// "3", or "0..127".
std::string label_text(const Label& label);

}  // namespace poisson3d::io
