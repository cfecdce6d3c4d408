#pragma once

#include <span>
#include <string>
#include <vector>

namespace poisson3d::io {

/// Maps a range of values onto 0 to 1.
class Scale {
 public:
  struct Tick {
    double value;
    std::string label;
  };

  /// Covers the finite values. A logarithmic scale over both signs is linear near zero.
  static Scale covering(std::span<const double> values, bool logarithmic);
  /// For colours: as `covering`, but with zero in the middle if both signs matter, and with at
  /// most six decades.
  static Scale for_colours(std::span<const double> values, bool logarithmic);

  /// From one value to a higher one. A logarithmic scale that reaches 0 has six decades.
  static Scale over(double lo, double hi, bool logarithmic);

  /// With a margin of this part of the range at each end.
  Scale padded(double part) const;
  /// Whether 0 lies in its middle.
  bool is_signed() const { return lo_ == -hi_ && kind_ != Kind::logarithmic; }
  bool shows(double value) const;
  double position(double value) const;
  /// At round values, and about `count` of them.
  std::vector<Tick> ticks(int count) const;

 private:
  enum class Kind { linear, logarithmic, symmetric };

  static Scale between(double lo, double hi, double least_size, bool logarithmic);
  double warp(double value) const;
  double value_at(double position) const;
  std::vector<Tick> linear_ticks(int count) const;

  Kind kind_ = Kind::linear;
  double lo_ = 0, hi_ = 1;  ///< Warped.
  double sign_ = 1;         ///< Of the values on a logarithmic scale.
  double knee_ = 1;         ///< Where a symmetric scale turns from linear to logarithmic.
};

}  // namespace poisson3d::io
