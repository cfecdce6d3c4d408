#pragma once

// A seeded family of problems with closed forms. Their sizes and offsets have nothing to do with
// any grid.

#include <string>
#include <vector>

#include "solver/backend/backend.hpp"

namespace poisson3d::test {

struct KnownProblem {
  /// By the name that `converge` gives it.
  struct Figure {
    std::string name;
    double value = 0;
  };

  std::string box;       ///< The grid's keys, but for its count.
  Vec3 proportions{};    ///< Of its counts of cells; 0 for a flat axis.
  std::string contents;  ///< The rest of the config.
  std::vector<Figure> figures;

  bool is_in_space() const { return proportions[1] > 0 && proportions[2] > 0; }
  /// With so many cells for a proportion of 1.
  std::string yaml(int cells) const;
  /// With no count.
  std::string yaml_for(double accuracy) const;
  /// Of the first figure, as a part of it. Throws if the solve fails, or misses Gauss's law.
  double error_on(Backend& backend, int cells,
                  const std::vector<std::string>& overrides = {}) const;
};

/// How the bars of `converge` fare against the closed forms.
struct BarTally {
  std::vector<double> misses;  ///< For each figure, its extrapolated value's error over its bar.
  std::vector<double> widths;  ///< Its bar over the finest grid's error.

  /// A study of three levels, of which the first has so many cells.
  void add(Backend& backend, const KnownProblem& problem, int cells);
  double median_width() const;
};

/// How searches for an accuracy fare against the closed forms.
struct SearchTally {
  int problems = 0;
  /// For each problem that met the accuracy, its worst figure's error over what that allows.
  std::vector<double> errors;
  std::vector<double> misses;  ///< For each figure of any problem, its error over its bar.

  /// A search may take a minute.
  void add(const std::string& backend, const KnownProblem& problem, double accuracy);
};

/// The part of some errors that are 1 or less.
double part_within_one(const std::vector<double>& errors);

std::vector<std::string> known_kinds();
/// Those, and the kinds that no even grid resolves.
std::vector<std::string> kinds_for_a_search();
KnownProblem known_problem(const std::string& kind, unsigned seed);

}  // namespace poisson3d::test
