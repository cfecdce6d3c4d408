#pragma once

#include <vector>

#include "solver/core/portability.hpp"

namespace poisson3d::test {

/// Between the entries of two lists of one length. A NaN makes it infinite.
template <class T>
double largest_difference(const std::vector<T>& first, const std::vector<T>& second) {
  double largest = 0;
  for (std::size_t i = 0; i < first.size(); ++i)
    largest = larger<double>(largest, magnitude(first[i] - second[i]));
  return largest;
}

}  // namespace poisson3d::test
