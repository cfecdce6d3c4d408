#pragma once

#include <functional>
#include <memory>
#include <span>

#include "solver/analysis/results.hpp"
#include "solver/methods/monitor.hpp"
#include "solver/plan.hpp"

namespace poisson3d {

/// A problem assembled on a back end, which must outlive it.
class Simulation {
 public:
  /// Throws an `InputError` for a problem that cannot be solved as stated.
  static std::unique_ptr<Simulation> create(Backend& backend, const Problem& problem,
                                            Settings settings);

  Simulation() = default;
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  virtual ~Simulation() = default;

  virtual const std::vector<std::string>& warnings() const = 0;

  /// The free nodes that this process holds.
  virtual Box own_nodes() const = 0;
  /// Sets the iterate from an earlier run: its potential on those, box by box, and then the rest.
  virtual void restore_potential(const Box& box, std::span<const double> values) = 0;
  virtual void restore_state(const std::vector<double>& electrode_potentials,
                             const Progress& progress) = 0;

  virtual Outcome solve(Monitor& monitor) = 0;
  /// The present iterate. It may be asked for while the monitor is paused.
  virtual Solution& solution() = 0;

  /// Solves with one electrode at 1, the other driven ones, wall values and sources at 0, and the
  /// floating ones uncharged, or at 0 if `pinned`. Hands the answer to `use`.
  virtual Outcome solve_unit(int electrode, bool pinned, Monitor& monitor,
                             const std::function<void(Solution&)>& use) = 0;
};

/// Checks a problem of any size as `Simulation::create` does, without memory for its fields, and
/// returns its warnings.
std::vector<std::string> validate(const Problem& problem, const Settings& settings);

}  // namespace poisson3d
