#pragma once

#include <functional>
#include <memory>

#include "solver/analysis/limits.hpp"
#include "solver/analysis/results.hpp"
#include "solver/model/sources.hpp"

namespace poisson3d {

class Backend;

/// Writes a starting point over the zeros that a solve would start from. It may be empty.
using Guess = std::function<void(Iterate&)>;

/// A monitor that may also look at the iterate.
class Watcher : public Monitor {
 public:
  /// Called once the right-hand side is made and the guess is in. At any later pause,
  /// `present()` gives the iterate.
  virtual void started(const std::function<Solution&()>& /*present*/) {}
};

/// A column of the capacitance matrix, from a block of them.
struct BlockColumn {
  Outcome outcome;
  std::vector<double> charges;  ///< On the block's electrodes, up to and with its own.
};

/// An earlier solution of the same solver, as a term of a sum.
struct Term {
  const Solution* solution;
  double factor;
  double error;  ///< The most by which any of its potentials is off.
};

// The library's public class has the plain name, and is a thin layer over this one.
namespace engine {

/// A structure, assembled once on a back end, that solves for any sources. The back end must
/// outlive it.
class Solver {
 public:
  /// Throws an `InputError` for a structure that cannot be solved as stated. Where a
  /// permittivity is 0, the back end leaves its team.
  static std::unique_ptr<Solver> create(Backend& backend, const Structure& structure,
                                        const Settings& settings);

  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// Throws an `InputError` for sources that have no solution. The method's tables are built by the
  /// first solve.
  virtual std::unique_ptr<Solution> solve(const Sources& sources, const Guess& guess,
                                          Watcher& watcher) = 0;

  /// For sources that are the sum of the terms' sources. If the sum of the terms meets the
  /// tolerance on `max_error`, it is the solution; else the solve starts from it.
  virtual std::unique_ptr<Solution> superpose(const Sources& sources,
                                              const std::vector<Term>& terms, Watcher& watcher) = 0;
  /// Takes a stored solution as it is.
  virtual std::unique_ptr<Solution> adopt(const Sources& sources, const Guess& stored) = 0;
  /// Frees the method's tables. The next solve builds them again.
  virtual void drop_tables() = 0;

  /// The most columns that `solve_block` takes. It may be 0.
  virtual int block_size() const = 0;
  /// Solves for these electrodes' columns of the capacitance matrix, in half the time of a `solve`
  /// for each. It ends early if `watch(electrode)` gives a watcher that wants to stop.
  virtual std::vector<BlockColumn> solve_block(const std::vector<int>& electrodes,
                                               const std::function<Watcher&(int)>& watch) = 0;

  /// Keeps this space charge on the nodes, for later sources that list it first.
  virtual void keep(std::shared_ptr<const SpaceCharge> space_charge) = 0;
  /// Checks sources as `solve` does, and returns the warnings of their solution.
  virtual std::vector<std::string> check(const Sources& sources) = 0;
  /// Throws an `InputError` where a known solution is not finite outside the electrodes.
  virtual void check(const Scalar& exact) const = 0;
  virtual Limits limits(const Sources& sources, const std::vector<Vec3>& probes) const = 0;
  /// Whether the structure holds something that is too fine for the grid to see.
  virtual bool misses_a_part() const = 0;
  /// About the entries of a capacitance matrix that have no limit.
  virtual std::vector<std::string> capacitance_warnings() const = 0;
};

}  // namespace engine
}  // namespace poisson3d
