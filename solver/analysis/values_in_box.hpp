#pragma once

#include "solver/analysis/results.hpp"
#include "solver/core/chunks.hpp"

namespace poisson3d {

/// A quantity on all the nodes of a box, in (z, y, x) order. In a team, only the root gets any.
inline std::vector<double> values_in_box(Solution& solution, Quantity quantity, const Box& box) {
  std::vector<double> values;
  reserve_in_huge_pages(values, static_cast<std::size_t>(box.size()));
  Samples samples;
  for (const Box& chunk : chunks_of(Box::of(box.extents()))) {
    solution.sample(quantity, {chunk.moved(box.lo)}, samples);
    std::visit([&](const auto& part) { values.insert(values.end(), part.begin(), part.end()); },
               samples);
  }
  return values;
}

}  // namespace poisson3d
