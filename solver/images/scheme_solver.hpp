#pragma once

#include "solver/images/block_level.hpp"
#include "solver/images/image.hpp"
#include "solver/methods/monitor.hpp"
#include "solver/methods/site_graph.hpp"
#include "solver/methods/sparse_cg.hpp"

namespace poisson3d {

/// One scheme on an image whose ends are given, with a potential for each axis that it is driven
/// along.
template <class Scheme>
class SchemeSolver {
 public:
  struct Found {
    Status status = Status::converged;
    double power = 0;  ///< That a fall of 1 takes. It is never too small.
    double error = 0;  ///< By how much it may be too large.
  };

  /// Throws an `InputError` at `place` if the back end's memory cannot hold it.
  SchemeSolver(Backend& backend, const VoxelGrid& grid, const std::vector<int>& axes,
               const ImageSettings& settings, const std::string& place);

  /// The unknowns in the pieces that conduct along an axis.
  double connected(int axis) const { return connected_.at(axis); }
  Found solve(int axis, const ImageSettings& settings, Monitor& monitor);
  /// Once both are solved for: the sum over the links of the conductance times both drops.
  double mutual_power(int first, int second) const;

  const Scheme& scheme() const { return scheme_; }
  Driven potential(int axis) const { return {axis, potentials_.at(axis).view()}; }

 private:
  void start(const std::vector<int>& axes);
  void start_along(int axis, const Pieces& pieces, const Field<float>& levels);

  Backend* backend_;
  Domain sites_;
  Field<int> firsts_;
  Field<Octants> octants_;
  Scheme scheme_;
  std::optional<BlockLevel<Scheme>>
      unstored_;  ///< If there is one, the graph is of its aggregates.
  Graph graph_;
  std::optional<SparseCg> cg_;
  std::array<Field<double>, 3> potentials_;
  std::array<double, 3> connected_{};
};

/// About what a scheme takes on a back end, if its graph has so many `vertices`: all of its
/// unknowns, or their aggregates.
double scheme_bytes(double voxels, double unknowns, double vertices, int axes);
/// Throws an `InputError` at `place` unless so many more bytes fit.
void require_room_for_image(Backend& backend, double bytes, const std::string& place);

}  // namespace poisson3d
