#pragma once

#include "solver/solver.hpp"

namespace poisson3d {

/// The equation is linear. So where solves differ only in the potentials and the charges of their
/// conductors, as in a sweep, a sum of a few earlier solutions is the next one.
class Superposition {
 public:
  using Ordinary = std::function<std::unique_ptr<Solution>()>;

  /// It keeps up to so many solutions.
  explicit Superposition(std::size_t most_kept) : most_kept_(most_kept) {}

  /// By a sum where there is one, and else by `ordinary`.
  std::shared_ptr<Solution> solve(engine::Solver& solver, const Sources& sources, Watcher& watcher,
                                  const Ordinary& ordinary);

 private:
  struct Kept {
    std::vector<double> drives;
    std::shared_ptr<const Solution> solution;
    double error;
  };

  /// The factors of the kept solutions whose drives sum to these, if there are any.
  std::optional<std::vector<double>> factors_for(const std::vector<double>& drives) const;

  std::size_t most_kept_;
  std::optional<Sources> last_;
  int solves_alike_ = 0;
  std::vector<Kept> kept_;
};

}  // namespace poisson3d
