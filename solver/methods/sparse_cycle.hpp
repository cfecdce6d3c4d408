#pragma once

#include <functional>

#include "solver/methods/graph.hpp"

namespace poisson3d {

/// A level above the sparse ones, whose links are worked out each time that they are needed. It
/// does what the kernels of graph.hpp do on the others.
class UnstoredLevel {
 public:
  UnstoredLevel() = default;
  UnstoredLevel(const UnstoredLevel&) = delete;
  UnstoredLevel& operator=(const UnstoredLevel&) = delete;
  virtual ~UnstoredLevel() = default;

  virtual Layout layout() const = 0;
  virtual void sweep(double weight, View<const double> r, View<const double> z,
                     View<double> next) = 0;
  virtual StepProducts products(View<const double> r, View<const double> z, View<double> image) = 0;
  virtual void sum_defects(View<const double> r, View<const double> z, View<double> coarse) = 0;
  virtual void add_parents(View<const double> coarse, View<double> z) = 0;
};

/// Solves roughly on the sparse levels, which every process holds whole. The first few levels that
/// halve the count of unknowns take two steps of conjugate gradients, each with a cycle from there
/// down. This is the K-cycle of Notay and Vassilevski, Numer. Linear Algebra Appl. 15 (2008) 473.
class SparseCycle {
 public:
  /// `finer` is the count of unknowns on the level above the first, which is `unstored` if there is
  /// one.
  SparseCycle(Backend& backend, std::vector<SparseLevel> levels, Index finer,
              UnstoredLevel* unstored = nullptr);
  SparseCycle(const SparseCycle&) = delete;
  SparseCycle& operator=(const SparseCycle&) = delete;

  /// The first level's vectors.
  Field<double>& r() { return stages_.front().r; }
  const Field<double>& z() const { return stages_.front().z; }

  SparseMatrix& matrix() { return stages_.front().matrix; }

  /// On the first level: see `SparseProducts`.
  StepProducts products(View<const double> z, View<double> image) {
    return products(stages_.front(), z, image);
  }

  /// Finds z. It spoils r, unless `finer` was less than twice the first level's count.
  void solve() { solve(0); }

 private:
  struct Stage : SparseLevel {
    Field<double> r{}, z{}, spare{};
    /// Where it takes two steps: the first one's direction, and its product with the matrix.
    Field<double> direction{}, image{};
    UnstoredLevel* unstored = nullptr;  ///< In place of the matrices.
  };

  void solve(std::size_t depth);
  void cycle(std::size_t depth);
  void sweep(Stage& stage, double weight, View<const double> from, View<double> to);
  void sum_defects(Stage& stage, View<double> coarse);
  StepProducts products(Stage& stage, View<const double> z, View<double> image);

  Backend* backend_;
  std::vector<Stage> stages_;
  Field<double> inverse_;           ///< Of the last.
  std::size_t recorded_depth_ = 0;  ///< From here down, a cycle needs no word to the host.
  std::function<void()> recorded_;
};

}  // namespace poisson3d
