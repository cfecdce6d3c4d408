#pragma once

#include <memory>
#include <span>

#include "io/config/labels.hpp"
#include "io/config/stored_array.hpp"
#include "solver/model/values.hpp"

namespace poisson3d::io {

/// A stored array, read by its conventions.
class InputArray {
 public:
  /// Opens the one that a section names. Throws an `InputError` unless all of it is there to be
  /// read.
  explicit InputArray(const Keys& section);
  explicit InputArray(StoredArray stored) : stored_(std::move(stored)) {}

  const std::string& place() const { return stored_.place; }
  const std::string& name() const { return stored_.name; }
  const hdf5::Shape& shape() const { return stored_.shape; }
  bool is_image() const { return stored_.is_image; }
  const GivenArray* given() const { return stored_.given.get(); }
  /// Whether it holds integers that stand for themselves, and so may be labels.
  bool holds_integers() const { return stored_.is_integer && !is_packed(); }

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
  /// Takes a value that is marked as missing for data after all, where it is a label by itself.
  void accept(const Labels& labels);
  /// What marks a value as missing, such as "_FillValue -9999"; empty if nothing does.
  std::string missing_marks() const;

  /// Reads all of it, and may do so beside a thread that reads it too. Equal arrays give equal
  /// digests, in every version.
  std::uint64_t digest() const;

 private:
  bool is_packed() const {
    return stored_.conventions.scale != 1 || stored_.conventions.offset != 0;
  }
  double unpacked(double stored) const;
  /// Each value of an integer type of one or two bytes, in the order of their bits.
  std::vector<double> all_integers() const;
  StoredValues read_in_own_type(const hdf5::Shape& start, const hdf5::Shape& count) const;
  template <class Real>
  void mark_missing(std::span<Real> values) const;
  void unpack(std::span<double> values) const;

  StoredArray stored_;
};

std::uint64_t mix_into_digest(std::uint64_t state, double value);

/// Throws for a value that `values` does not list.
[[noreturn]] void refuse_label(const InputArray& source, double label, Int3 at);

}  // namespace poisson3d::io
