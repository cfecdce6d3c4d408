#pragma once

#include <vector>

namespace poisson3d {

/// The free space around a straight edge, as sectors of different media. Near the edge the
/// potential, counted from the electrode's, is a multiple of r^exponent f(angle): see Meixner, IEEE
/// Trans. Antennas Propag. 20 (1972) 442. In one medium the exponent is 1/2 for a sheet, and 2/3
/// for a box.
class Wedge {
 public:
  struct Sector {
    double width = 0;
    double permittivity = 1;
  };

  Wedge() = default;
  /// The sectors follow each other counterclockwise, from the electrode's face at `start`.
  Wedge(double start, const std::vector<Sector>& sectors);

  double exponent() const { return exponent_; }
  /// That function, at a point of the cross-section. It is 0 in the electrode.
  double at(double x, double y) const;

 private:
  /// Within a sector f = amplitude sin(phase + exponent (angle - from)).
  struct Piece {
    double from = 0, to = 0;
    double amplitude = 1, phase = 0;
  };

  /// Sets the pieces for an exponent, and returns the phase on the far face.
  double trace(const std::vector<Sector>& sectors);

  double start_ = 0;
  double exponent_ = 1;
  std::vector<Piece> pieces_;
};

}  // namespace poisson3d
