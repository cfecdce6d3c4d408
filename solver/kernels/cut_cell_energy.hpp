#pragma once

// The share of u'Au of a cell that a laminate cuts. With b the basis of laminate_fit.hpp, P its
// fitted slopes, V the volume and <> a mean over the cell, it is
//
//   V <eps> |G_t|^2 + V <1/eps> G_n^2 + sum over the twelve links of g (du - db.P)^2
//
// G_t is the mean slope along the layers, and G_n the mean flux across them. Both come from the
// values on the cell's faces by Gauss's theorem, and the two cells of a face agree on those. That
// makes the scheme exact for flat layers at any tilt. The last sum holds down what the fit misses.
// It is the idea of virtual elements: Beirao da Veiga et al., Math. Models Methods Appl. Sci. 23
// (2013) 199.
//
// g is a quarter of the link's conductance, by the harmonic mean along its very line. The network
// holds the terms g du^2, so that multigrid on it preconditions the whole. With M the sum of
// g db db', Q the slopes that the links alone would fit, and M = L L', what remains is
//
//   V <eps> |G_t|^2 + V <1/eps> G_n^2 + |L'(P - Q)|^2 - |L'Q|^2

#include "solver/kernels/cut_cell_grid.hpp"
#include "solver/kernels/cut_cells.hpp"
#include "solver/kernels/laminate_fit.hpp"

namespace poisson3d {

class CellEnergy {
 public:
  /// The terms G, and the terms L'(P - Q): each node's weight in each of them.
  using Terms = std::array<Vec3, most_patch_nodes>;

  POISSON_HD CellEnergy(const Node& n, const CutCellGrid& grid, const LaminatePatch& patch, Int3 at)
      : grid_(&grid),
        patch_(&patch),
        corners_(Box{at, shifted(at, {2, 2, 2})}.intersection(patch.box)),
        fit_(patch, corners_, patch.box) {
    for (int axis = 0; axis < 3; ++axis) {
      PatchNode& link = links_[axis] = grid.node(n, axis, at[axis]);
      if (grid.is_flat[axis]) link.halves = {link.halves[0] + link.halves[1], 0.0};
    }
  }

  /// The corner in the best conductor.
  POISSON_HD int reference() const {
    int best = patch_->index_of(corners_.lo);
    for_each_node(corners_, [&](Int3 at) {
      const int node = patch_->index_of(at);
      if (patch_->permittivities[node] > patch_->permittivities[best]) best = node;
    });
    return best;
  }

  // G is P, plus what Gauss's theorem gives for the rest: u less the fit, less the corners' mean.
  POISSON_HD void find_mean_terms(Terms& terms) const {
    const auto size = static_cast<int>(patch_->box.size());
    for (int node = 0; node < size; ++node) terms[node] = {};
    for (int side = 0; side < side_count; ++side) {
      if (!grid_->is_flat[axis_of(side)]) add_face(side, terms);
    }
    Vec3 of_constant{};
    for (int node = 0; node < size; ++node) of_constant = moved_by(of_constant, terms[node], 1);
    for_each_corner(corners_, 0, true, [&](Int3 at, double weight) {
      Vec3& term = terms[patch_->index_of(at)];
      term = moved_by(term, of_constant, -weight);
    });

    const LayerMeans means = means_between(corners_);
    const Vec3 mean{means.permittivity, means.permittivity, means.resistivity};
    std::array<Vec3, 3> lacking{};
    Vec3 factors{};
    for_each_node(patch_->box, [&](Int3 at) {
      const Vec3 basis = fit_.basis_at(at);
      for (int k = 0; k < 3; ++k)
        lacking[k] = moved_by(lacking[k], basis, -terms[patch_->index_of(at)][k]);
    });
    for (int k = 0; k < 3; ++k) {
      lacking[k][k] += mean[k];
      factors[k] = std::sqrt(volume() / mean[k]);
    }
    fit_.for_each_weight(lacking, [&](int node, const Vec3& weights) {
      for (int k = 0; k < 3; ++k) terms[node][k] = (terms[node][k] + weights[k]) * factors[k];
    });
  }

  /// Also gives the cell's corners their weights in L'Q, and returns the links' permittivities.
  POISSON_HD CellLinks find_link_terms(Terms& terms, CutCell& cell) const {
    CellLinks links{};
    Cholesky<3>::Matrix matrix{};
    std::array<Vec3, 8> pulls{};  // For each corner, its weight in the sum of g db du.
    Vec3 floor{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto [a, b] = axes_across(axis);
      const std::array<bool, 3>& is_flat = grid_->is_flat;
      const double whole = grid_->gap_scale[axis] * links_[axis].conductance;
      for (int number = 0; number < 4 && !is_flat[axis]; ++number) {
        Int3 from = corners_.lo;
        from[a] += is_flat[a] ? 0 : number % 2;
        from[b] += is_flat[b] ? 0 : number / 2;
        Int3 to = from;
        ++to[axis];
        links[axis][number] = 1 / means_between({from, shifted(to, {1, 1, 1})}).resistivity;
        if ((is_flat[a] && number % 2 == 1) || (is_flat[b] && number / 2 == 1)) continue;
        const double conductance = links[axis][number] * whole * area_at(from, axis);
        const Vec3 change = way_between(fit_.basis_at(from), fit_.basis_at(to));
        Cholesky<3>::add_square(matrix, conductance, change);
        Vec3& lower = pulls[corners_.linear_index(from)];
        Vec3& upper = pulls[corners_.linear_index(to)];
        lower = moved_by(lower, change, -conductance);
        upper = moved_by(upper, change, conductance);
        for (int k = 0; k < 3; ++k) floor[k] += conductance * patch_->sizes[k] * patch_->sizes[k];
      }
    }
    const Cholesky<3> factor(matrix, floor);
    fit_.for_each_weight({factor.column(0), factor.column(1), factor.column(2)},
                         [&](int node, const Vec3& weights) { terms[node] = weights; });
    for_each_node(corners_, [&](Int3 at) {
      const Vec3 own = factor.solve_lower(pulls[corners_.linear_index(at)]);
      CutCell::Corner& corner = cell.corners[corners_.linear_index(at)];
      corner.tap = patch_->index_of(at);
      for (int k = 0; k < 3; ++k) corner.weight[k] = static_cast<float>(own[k]);
      terms[corner.tap] = way_between(own, terms[corner.tap]);
    });
    return links;
  }

  // A good conductor may have too few nodes nearby for a fit: where its pole just pokes through a
  // plane of them, or in a cleft between two holes. The fit then ties poor conductors together, and
  // each such cell would cost CG an iteration.
  POISSON_HD bool is_too_stiff(const Terms& terms) const {
    // Of a term, over that of the strongest link in its nodes' own media. Sound fits stay under it.
    constexpr double most_stiffness = 100;
    Vec3 stiffness{};
    for (int node = 0; node < patch_->box.size(); ++node) {
      const double inverse = over_diagonal(1.0, patch_->permittivities[node]);
      for (int k = 0; k < 3; ++k) stiffness[k] += terms[node][k] * terms[node][k] * inverse;
    }
    const double strongest_link = volume() / (patch_->sizes[0] * patch_->sizes[0]);
    return larger(stiffness[0], larger(stiffness[1], stiffness[2])) >
           most_stiffness * strongest_link;
  }

 private:
  POISSON_HD LayerMeans means_between(const Box& nodes) const {
    return LayerQuadrature::means_over(*patch_->layers, grid_->is_axial, patch_->place_of(nodes.lo),
                                       patch_->place_of(nodes.last()));
  }
  /// In the scaling in which a link conducts its permittivity times this over its step squared.
  POISSON_HD double volume() const {
    double product = grid_->leak_scale;
    for (const PatchNode& link : links_) product *= link.halves[0] + link.halves[1];
    return product;
  }
  /// The part of the cell's section across an axis that belongs to a corner.
  POISSON_HD double area_at(Int3 at, int axis) const {
    const auto [a, b] = axes_across(axis);
    return links_[a].halves[at[a] - corners_.lo[a]] * links_[b].halves[at[b] - corners_.lo[b]];
  }

  /// Calls `visit(node, weight)` for the mean over some corners, each by its area across an axis
  /// and, if so asked, by its permittivity.
  template <class Visit>
  POISSON_HD void for_each_corner(const Box& corners, int axis, bool by_permittivity,
                                  Visit&& visit) const {
    const auto weight = [&](Int3 at) {
      return area_at(at, axis) *
             (by_permittivity ? patch_->permittivities[patch_->index_of(at)] : 1);
    };
    double total = 0;
    for_each_node(corners, [&](Int3 at) { total += weight(at); });
    for_each_node(corners, [&](Int3 at) { visit(at, weight(at) / total); });
  }

  /// The layers on both sides of a face. On a fixed wall, its values must follow from its own
  /// plane.
  POISSON_HD Box nodes_for(int side) const {
    const int axis = axis_of(side);
    const int plane = corners_.face(side).lo[axis];
    const bool is_on_wall = plane == (is_upper(side) ? grid_->cells[axis] : 0);
    const int reach = is_on_wall && has_side(grid_->fixed_sides, side) ? 0 : 1;
    return patch_->box.intersection(patch_->box.with(axis, plane - reach, plane + reach + 1));
  }

  // A cut face's value is its own fit, plus the mean of what that leaves at its corners. An uncut
  // one's is the corners' mean, as it is for the 7-point stencil.
  POISSON_HD void add_face(int side, Terms& terms) const {
    const int axis = axis_of(side);
    const Box corners = corners_.face(side);
    const LayerMeans means = means_between(corners);
    const double outward = (is_upper(side) ? 1 : -1) / links_[axis].step;
    Vec3 factors{};
    for (int k = 0; k < 3; ++k)
      factors[k] = outward * fit_.directions()[k][axis] * (k < 2 ? means.permittivity : 1);
    for_each_corner(corners, axis, means.is_cut, [&](Int3 at, double weight) {
      Vec3& term = terms[patch_->index_of(at)];
      term = moved_by(term, factors, weight);
    });
    if (!means.is_cut) return;

    const LaminateFit own(*patch_, corners, nodes_for(side));
    Vec3 at_corners{};
    for_each_corner(corners, axis, true, [&](Int3 at, double weight) {
      at_corners = moved_by(at_corners, own.basis_at(at), weight);
    });
    const Vec3 plain = way_between(at_corners, own.basis(means.place, means.resistance));
    const Vec3 weighted =
        way_between(at_corners, own.basis(means.weighted_place, means.weighted_resistance));
    own.for_each_weight(
        {scaled(weighted, factors[0]), scaled(weighted, factors[1]), scaled(plain, factors[2])},
        [&](int node, const Vec3& weights) { terms[node] = moved_by(terms[node], weights, 1); });
  }

  const CutCellGrid* grid_;
  const LaminatePatch* patch_;
  Box corners_;
  LaminateFit fit_;
  std::array<PatchNode, 3> links_;  ///< From the lowest corner up each axis.
};

}  // namespace poisson3d
