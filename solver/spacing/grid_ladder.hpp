#pragma once

#include "solver/model/problem.hpp"
#include "solver/spacing/demands.hpp"

namespace poisson3d {

/// Into how many parts a grid's steps must be split before it sees the peaks and the layers of a
/// problem's expressions. Coarser grids may all miss one, and agree.
int parts_to_resolve_expressions(const Problem& problem, const Grid& grid);

/// The grids of a search. Each splits every step of one base grid into the same count of parts.
class GridLadder {
 public:
  struct Wishes {
    double accuracy = 0;
    std::array<bool, 3> is_open{};  ///< Whether an axis is to be chosen. The others stay as given.
    std::vector<Vec3> probes{};
    bool must_be_even = false;
  };

  GridLadder() = default;
  /// The problem's grid has the walls, and the axes that are given.
  GridLadder(const Problem& problem, const Wishes& wishes);
  /// Takes the base grid of an earlier search, which is not graded again.
  void take_up(Grid base) {
    base_ = std::move(base);
    regradings_left_ = 0;
  }

  const Grid& base() const { return base_; }
  Grid grid(int parts) const;
  /// With its sources as that grid is to sample them.
  Problem on_grid(Problem problem, int parts) const;
  int first_parts() const { return first_parts_; }
  /// With fewer, a grid that was given may miss what an expression holds.
  int least_parts() const { return least_parts_; }
  /// The counts of parts run 1, 2, 3, 4, 6, 8, 12, 16 and so on.
  static int parts_after(int parts);

  /// For each axis, an estimate of the error that each step of the base grid makes.
  using StepErrors = std::array<std::vector<double>, 3>;
  /// Whether `regrade` may still change anything.
  bool may_regrade() const { return regradings_left_ > 0; }
  /// Splits the steps that make most of the error, and returns true, if that saves more than it
  /// costs to start again.
  bool regrade(const StepErrors& errors);

 private:
  /// The least spacing rises until the grid is of a size to start with.
  Grid lay_out(const Demands& demands) const;
  Grid lay_out(const Demands& demands, double least_part, bool is_even) const;
  void choose_even_if_cheaper();

  Grid base_;
  int first_parts_ = 1;
  int least_parts_ = 1;
  int regradings_left_ = 0;
  std::array<bool, 3> is_open_{}, is_periodic_{};
  Demands demands_;
};

}  // namespace poisson3d
