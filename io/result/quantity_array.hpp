#pragma once

#include "io/config/config.hpp"
#include "io/hdf5/hdf5.hpp"

namespace poisson3d::io {

/// Writes the nodes' coordinates along an axis, as a dimension scale.
hdf5::Array write_axis(const hdf5::Group& group, const Config& config, int axis);

/// Sets NeXus's attributes, by which H5Web knows what to draw.
void mark_plottable(const hdf5::Group& group, const std::vector<Quantity>& quantities,
                    hdf5::Texts axes);

/// An array of one quantity, whose axes are given by their scales.
class QuantityArray {
 public:
  QuantityArray(const hdf5::Group& group, const std::string& name, Quantity quantity,
                std::vector<const hdf5::Array*> scales, const Config& config, bool is_unit);

  void write(hdf5::Shape start, hdf5::Shape count, const Samples& samples) const;

 private:
  bool is_vector_, is_kept_;
  hdf5::Array array_;
};

}  // namespace poisson3d::io
