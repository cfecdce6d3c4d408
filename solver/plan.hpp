#pragma once

// What can be said of a job before any work: its method, its memory and its rough cost.

#include <string>

#include "solver/model/problem.hpp"
#include "solver/system/footprint.hpp"

namespace poisson3d {

class Backend;

struct MethodChoice {
  Method method;
  std::string reason;
};
/// Throws an `InputError` if the settings name a method that cannot solve for this structure.
MethodChoice choose_method(const Structure& structure, const Settings& settings, int ranks);

/// Whether a float32 right-hand side keeps what rounding leaves out of it. Jacobi's loop in a
/// uniform medium does without, so that it keeps to three fields.
inline bool keeps_remainder(const Structure& structure, const Settings& settings) {
  return settings.method != Method::jacobi || !structure.has_constant_stencil();
}

/// What a job does besides its main solve, as far as that takes time or memory.
struct Workload {
  int unit_solves = 0;        ///< For capacitances and unit potentials.
  double sampled_values = 0;  ///< The most of the potential or the field that it reads at once.
  double sampled_inputs = 0;  ///< Likewise of the permittivity, the density or `exact`.
  double cache_bytes = 0;     ///< What the host keeps of files that it compresses.
  bool returns_potential = false;  ///< Whether the host is to hold all of it.
  bool solves_again = false;       ///< Whether it is a `Solver`'s, which keeps the space charge.
  bool keeps_starts = false;       ///< Whether the host keeps each answer, for the next grid.
  bool has_block = false;          ///< Whether a capacitance matrix may be solved as a block.
};

struct Plan {
  Settings settings{};     ///< With the method chosen.
  std::string reason{};    ///< For that method.
  Memory memory{};         ///< The peak, on each rank.
  double cpu_seconds = 0;  ///< On one core, to a factor of a few.

  static Plan of(const Problem& problem, const Settings& settings, const Workload& workload = {},
                 int ranks = 1);
  /// As `of`, heeding what the back end offers. Throws an `InputError` for a job that the memory
  /// cannot hold.
  static Plan on(Backend& backend, const Problem& problem, const Settings& settings,
                 const Workload& workload = {});

  /// Whether the CPU would be done with it so many times before a GPU has started.
  bool is_small(int times = 1) const;
};

}  // namespace poisson3d
