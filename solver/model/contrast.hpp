#pragma once

// The largest permittivity over the least, as far as that is known before assembly. Expressions are
// sampled.

#include "solver/model/structure.hpp"

namespace poisson3d {

/// Of the numbers and the expressions. A dataset is left out.
double contrast_of(const Structure& structure);

/// Likewise, but with a dataset it may be anything.
inline double contrast_to_plan_for(const Structure& structure) {
  return std::holds_alternative<Dataset>(structure.permittivity) ? infinity
                                                                 : contrast_of(structure);
}

/// That of some medium, and so above 0.
double some_permittivity(const Structure& structure);

/// Of the media that go on into free space, a dataset's too.
double contrast_in_free_space(const Structure& stated);

}  // namespace poisson3d
