#pragma once

// Sources as charges on the distinct nodes, in the scaling of `Scales`.

#include <span>
#include <vector>

#include "solver/assembly/coverage.hpp"
#include "solver/assembly/scales.hpp"

namespace poisson3d {

/// Sums over charges: of q, of |q|, and of |q| times each index and its square.
struct Moments {
  double net = 0;
  double absolute = 0;
  Vec3 first{};
  Vec3 second{};

  void add(double charge, const Vec3& index);
  void merge(const Moments& other);
};

/// Adds to the last term if that is this node's, and else starts a new one.
inline void append_term(std::vector<PointTerm>& terms, Int3 at, double value) {
  if (terms.empty() || terms.back().at != at) terms.push_back({at, 0});
  terms.back().value += value;
}

/// The point charges' trilinear shares, with one term for each node, in (z, y, x) order. Throws an
/// `InputError` for a charge outside the grid.
std::vector<PointTerm> spread_charges(const Problem& problem, const Scales& scales,
                                      Moments& moments);

/// Whether a density is one number everywhere, so that it needs no field.
bool is_background(const Density& density);
/// The sum of those densities, as the charge of a whole cell.
double background_charge(const Problem& problem, const Scales& scales);

/// Sets `charges` to what all other densities put on the nodes of `box`, outside the electrodes.
void sample_densities(const Problem& problem, const Scales& scales, const Coverage& coverage,
                      const Box& box, std::span<double> charges, Moments& moments);

/// Whether the right-hand side of a uniform system needs a whole field.
bool needs_dense_load(const Problem& problem);

}  // namespace poisson3d
