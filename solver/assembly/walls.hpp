#pragma once

#include <vector>

#include "solver/assembly/coverage.hpp"
#include "solver/assembly/scales.hpp"

namespace poisson3d {

/// The terms of the derivative, Robin and open walls, laid out as `Faces` describes.
struct FaceTerms {
  Faces faces;
  std::vector<FaceTerm> terms;

  const FaceTerm& at(Int3 node, int side) const { return terms[faces.place(node, side)]; }
};

/// Throws an `InputError` for a wall that makes the problem indefinite.
FaceTerms assemble_faces(const Problem& problem, const Scales& scales, const Coverage& coverage);

/// The point that an open wall measures r from.
Vec3 open_center(const Problem& problem, int side);

/// The fixed walls that a node lies on.
unsigned fixed_walls_at(const Problem& problem, Int3 at);
/// The potential of a node on a fixed wall: the mean, where several meet.
double fixed_value(const Problem& problem, Int3 at);

}  // namespace poisson3d
