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

#include "solver/kernels/cut_cells.hpp"
#include "solver/sampling/coverage.hpp"
#include "solver/sampling/scales.hpp"
#include "solver/surfaces/laminate.hpp"

namespace poisson3d {

/// For each axis, the permittivities of a cell's four links along it. Bit i of a link's number says
/// that it lies at the upper end of the i-th of `axes_across`.
using CellLinks = std::array<std::array<double, 4>, 3>;

/// Sets the weights of the cell, and of a tap for each node of its patch, in (z, y, x) order.
CellLinks weigh_cut_cell(const Scene& scene, const Scales& scales, const Coverage& coverage,
                         const Laminate& layers, Int3 at, CutCell& cell, std::span<Tap> taps);

}  // namespace poisson3d
