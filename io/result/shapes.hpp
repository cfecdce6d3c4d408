#pragma once

#include "io/hdf5/hdf5.hpp"
#include "solver/model/structure.hpp"

namespace poisson3d::io {

/// The shapes that a result stores, so that a picture can outline them on any cut.
struct StoredShapes {
  std::vector<ShapePtr> electrodes, materials;

  static StoredShapes of(const Structure& structure);
  /// `file` names the result in messages.
  static StoredShapes read(const hdf5::Group& root, const std::string& file);
  void write(const hdf5::Group& root) const;
};

}  // namespace poisson3d::io
