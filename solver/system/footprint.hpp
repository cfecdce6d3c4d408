#pragma once

// Each part of a job states the memory that it will take, beside the code that takes it. `Plan`
// adds these up before any work is done.

#include "solver/core/chunks.hpp"
#include "solver/model/settings.hpp"
#include "solver/model/structure.hpp"

namespace poisson3d {

/// Bytes on one rank. On the CPU both kinds come from the same memory.
struct Memory {
  double backend = 0;
  double host = 0;

  Memory operator+(const Memory& other) const {
    return {backend + other.backend, host + other.host};
  }
};

/// The sizes that memory grows with, on one rank. The structure is on the grid that is solved on.
struct Footprint {
  Footprint(const Structure& of, const Settings& chosen, int ranks)
      : structure(&of),
        settings(&chosen),
        share(ranks == 1 ? 1 : 1.0 / ranks + 8.0 / of.grid[2].nodes()),
        nodes(share * static_cast<double>(Layout::padded(of.distinct_nodes().box()).size())),
        rows(share * of.grid[1].nodes() * of.grid[2].nodes()),
        chunk(std::min<double>(nodes, chunk_nodes)),
        real(chosen.precision == Precision::float32 ? sizeof(float) : sizeof(double)) {}

  const Structure* structure;
  const Settings* settings;
  double share;  ///< The part of the grid that a rank holds, with its ghost planes.
  double nodes;  ///< The elements of a field, with its padding.
  double rows;
  double chunk;  ///< The most nodes that the host works on at once.
  double real;   ///< The bytes of a number in the solve's precision.

  /// The bytes of one field in the solve's precision.
  double field() const { return real * nodes; }
  /// The nodes of a whole wall.
  double wall(int side) const {
    return static_cast<double>(structure->grid.box().face(side).size());
  }
};

/// What set-up adds to the peak. Its fields are freed before the iterate and one more vector, which
/// every method has, are made.
inline Memory before_the_vectors(const Footprint& size, Memory set_up) {
  return {larger(set_up.backend - 2 * size.field(), 0.0), set_up.host};
}

}  // namespace poisson3d
