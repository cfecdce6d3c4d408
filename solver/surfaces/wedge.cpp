#include "solver/surfaces/wedge.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace poisson3d {

using std::numbers::pi;

// f is 0 on both faces, so its phase runs from 0 to pi. It gets further the larger the exponent is.
Wedge::Wedge(double start, const std::vector<Sector>& sectors) : start_(start) {
  double width = 0;
  for (const Sector& sector : sectors) width += sector.width;
  exponent_ = pi / width;
  if (std::fabs(trace(sectors) - pi) < 1e-12) return;
  double low = 0;
  double high = 2;
  while (high - low > 1e-10) {
    exponent_ = (low + high) / 2;
    (trace(sectors) < pi ? low : high) = exponent_;
  }
}

// From one sector to the next, f and permittivity times f' stay the same.
double Wedge::trace(const std::vector<Sector>& sectors) {
  pieces_.clear();
  Piece piece;
  double before = sectors.front().permittivity;
  for (const auto& [width, permittivity] : sectors) {
    const double turns = pi * std::floor(piece.phase / pi);
    const double sine = std::sin(piece.phase - turns);
    const double cosine = std::cos(piece.phase - turns) * before / permittivity;
    piece = {piece.to, piece.to + width, piece.amplitude * std::hypot(sine, cosine),
             turns + std::atan2(std::fabs(sine), cosine)};
    pieces_.push_back(piece);
    piece.phase += exponent_ * width;
    before = permittivity;
  }
  return piece.phase;
}

double Wedge::at(double x, double y) const {
  double angle = std::atan2(y, x) - start_;
  angle -= 2 * pi * std::floor(angle / (2 * pi));
  const auto piece = std::ranges::lower_bound(pieces_, angle, {}, &Piece::to);
  if (piece == pieces_.end()) return 0;
  const double f = piece->amplitude * std::sin(piece->phase + exponent_ * (angle - piece->from));
  return std::pow(x * x + y * y, exponent_ / 2) * std::max(f, 0.0);
}

}  // namespace poisson3d
