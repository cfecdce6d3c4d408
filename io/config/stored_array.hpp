#pragma once

// The places that a config's arrays may come from.

#include <functional>

#include "io/config/given_array.hpp"
#include "io/config/value.hpp"
#include "io/hdf5/hdf5.hpp"

namespace poisson3d::io {

/// The conventions of netCDF and xarray, which HDF5 itself ignores: values may be packed, and some
/// may be marked as missing.
struct Conventions {
  struct MissingMark {
    std::string attribute;
    double value = 0;  ///< As it is stored.
  };

  double scale = 1, offset = 0;
  double unsigned_shift = 0;  ///< Added to a negative integer that stands for an unsigned one.
  std::vector<MissingMark> missing;
};

struct StoredArray {
  std::string place;
  std::string name;  ///< For messages: "dataset 'k'".
  hdf5::Shape shape;
  bool is_integer = false;
  /// The narrowest type that holds its elements as they are, or else float64.
  hdf5::Type type = hdf5::Type::float64;
  /// Reads a block, in that type or as float64. Any thread may call it. Throws an `InputError`.
  std::function<void(const hdf5::Shape& start, const hdf5::Shape& count, hdf5::Type, void*)> read{};
  Conventions conventions{};
  bool is_image = false;  ///< Whether its values are voxels, unless the config says otherwise.
  std::shared_ptr<const GivenArray> given{};  ///< If a calling program holds it.
};

/// The keys of a section that say where its array is, and then some more.
std::vector<std::string> with_array_keys(const std::vector<std::string>& more);
/// Whichever a section names. Its file's name tells the format.
StoredArray open_stored_array(const Keys& section);

StoredArray open_hdf5_array(const Keys& section);
StoredArray open_given_array(const Keys& section);
StoredArray as_stored(std::shared_ptr<const GivenArray> given, std::string place);

/// Reads from memory that stays as it is. `check` is called before each block, and may throw.
StoredArray over_memory(
    const SharedArray& array, std::string place, std::string name,
    std::function<void(const SharedArray::Shape& start, const SharedArray::Shape& count)> check);

}  // namespace poisson3d::io
