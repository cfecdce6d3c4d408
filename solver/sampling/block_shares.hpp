#pragma once

// Along each axis, a charge divides between the two nearest known potentials, each of which takes
// the more the less resistance lies in between. That is exact for layers in series.

#include <map>

#include "solver/sampling/medium.hpp"
#include "solver/sampling/surface_pieces.hpp"

namespace poisson3d {

/// A density's shape, less the electrodes in some region.
class ChargedBody {
 public:
  /// The layer of the stack that is charged. The electrodes follow it.
  static constexpr int charged_layer = 0;

  ChargedBody(const Scene& scene, const ShapePtr& shape, const Bounds& region);

  const ShapeList& stack() const { return stack_; }
  int electrode_of(int layer) const { return electrodes_[layer - 1]; }
  /// How much is charged of a region in which the stack comes to these layers.
  static Cover cover_of(const Layers& layers);

 private:
  std::vector<int> electrodes_;
  ShapeList stack_;
};

/// Charges over the volume of a whole cell.
struct BlockShares {
  std::array<double, 8> corners{};  ///< In (z, y, x) order.
  std::map<int, double> electrodes;
  /// What the links lack of a charged surface's energy, as a charge times a potential.
  double kink_energy = 0;
};

/// Shares out the charge between the eight nodes of which `block` is the lowest.
BlockShares share_block(const Scene& scene, const Medium& medium, const ChargedBody& body,
                        const Scalar& density, Int3 block);
/// The same for a charged surface.
BlockShares share_pieces(const Scene& scene, const Medium& medium, const ChargedBody& body,
                         std::span<const SurfacePiece> pieces, Int3 block);

}  // namespace poisson3d
