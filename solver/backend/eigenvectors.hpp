#pragma once

#include <string>
#include <vector>

namespace poisson3d {

/// The orthonormal eigenvectors of a symmetric tridiagonal matrix, one after another, from LAPACK.
std::vector<double> tridiagonal_eigenvectors(std::vector<double> diagonal,
                                             std::vector<double> beside);

/// Why that cannot be used on this machine; empty if it can.
std::string eigenvector_obstacle();

}  // namespace poisson3d
