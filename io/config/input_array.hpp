#pragma once

#include <memory>
#include <span>

#include "io/config/value.hpp"
#include "io/hdf5/hdf5.hpp"
#include "solver/model/values.hpp"

namespace poisson3d::io {

/// An array in a user's HDF5 file, with the conventions of netCDF and xarray, which HDF5 itself
/// ignores: values may be packed, and some may be marked as missing.
class InputArray {
 public:
  /// Opens the `file` and `dataset` of a section. Throws an `InputError` unless all of the array is
  /// there to be read.
  explicit InputArray(const Keys& section);

  const std::string& place() const { return place_; }
  /// "dataset 'k'".
  const std::string& name() const { return name_; }
  const hdf5::Shape& shape() const { return shape_; }
  /// Whether it holds integers that stand for themselves, and so may be labels.
  bool holds_integers() const { return array_.is_integer() && !is_packed(); }

  /// Reads a block of unpacked values. One that is marked as missing becomes NaN.
  void read(const hdf5::Shape& start, const hdf5::Shape& count, std::span<double> values) const;
  /// What `read` makes of each value of an integer type of one or two bytes, in the order of their
  /// bits. For any other type it is empty.
  std::vector<double> meanings() const;
  /// Whether `read_narrow` may be called: for those types, and for floats that stand for
  /// themselves.
  bool is_narrow() const;
  /// A block in the array's own type. Its integers are still to be given their meanings.
  StoredValues read_narrow(const hdf5::Shape& start, const hdf5::Shape& count) const;
  /// Takes this value for data after all, where the config gives it a meaning.
  void accept(double value);
  /// What marks a value as missing, such as "_FillValue -9999"; empty if nothing does.
  std::string missing_marks() const;

  /// Reads all of it, and may do so beside a thread that reads it too. Equal arrays give equal
  /// digests, in every version.
  std::uint64_t digest() const;

 private:
  struct MissingMark {
    std::string attribute;
    double value = 0;  ///< As it is stored.
  };
  struct Version {
    std::filesystem::path file;
    std::uint64_t inode = 0;
    std::filesystem::file_time_type written;
  };

  bool is_packed() const { return scale_ != 1 || offset_ != 0; }
  double unpacked(double stored) const;
  void read_conventions();
  /// Each value of an integer type of one or two bytes, in the order of their bits.
  std::vector<double> all_integers() const;
  void read_stored(const hdf5::Shape& start, const hdf5::Shape& count, hdf5::Type type,
                   void* values) const;
  StoredValues read_in_own_type(const hdf5::Shape& start, const hdf5::Shape& count) const;
  template <class Real>
  void mark_missing(std::span<Real> values) const;
  void unpack(std::span<double> values) const;

  std::string place_, name_;
  hdf5::Array array_;
  hdf5::Shape shape_;
  hdf5::Type type_ = hdf5::Type::float64;
  std::vector<Version> versions_;  ///< Of each of its files, when it was opened.
  double scale_ = 1, offset_ = 0;
  double unsigned_shift_ = 0;  ///< Added to a negative integer that stands for an unsigned one.
  std::vector<MissingMark> missing_;
};

}  // namespace poisson3d::io
