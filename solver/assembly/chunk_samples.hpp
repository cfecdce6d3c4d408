#pragma once

// Brings the model's values onto a back end, a chunk of the grid at a time.

#include <functional>

#include "solver/backend/field.hpp"
#include "solver/sampling/scene.hpp"
#include "solver/system/footprint.hpp"

namespace poisson3d {

/// The pieces of a box that set-up works on, in (z, y, x) order. A large box has a few dozen.
std::vector<Box> set_up_chunks(const Box& box);
/// The most nodes of one of those, with the planes on both sides of it.
double set_up_chunk_nodes(const Footprint& size);

/// Owns the `AxisTables` of a box of the grid's nodes.
class ChunkTables {
 public:
  ChunkTables(Backend& backend, const Scene& scene, const Box& box);
  /// For the longest axis that a chunk of this grid may have.
  static Memory memory(const Footprint& size);

  AxisTables view() const { return {{axes_[0].view(), axes_[1].view(), axes_[2].view()}, cells_}; }

 private:
  std::array<Field<double>, 3> axes_;
  Int3 cells_;
};

/// A number or an expression, where `coordinate(axis, index)` says that a box's indices lie.
Field<double> evaluate_on(Backend& backend, const Scalar& value, const Box& box,
                          const std::function<double(int, int)>& coordinate);

/// A box of a dataset's nodes or cells. Past the end of an axis its start repeats. A value that is
/// missing is NaN; so may one be whose label has no meaning, which `Dataset::read` refuses.
Field<double> read_onto(Backend& backend, const Dataset& data, const Box& box);

/// The way from a box of repeated nodes to the distinct ones that they stand for.
inline Int3 shift_to_distinct(const Lattice& lattice, const Box& image) {
  const Int3 first = lattice.wrapped(image.lo);
  return {first[0] - image.lo[0], first[1] - image.lo[1], first[2] - image.lo[2]};
}

}  // namespace poisson3d
