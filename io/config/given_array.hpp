#pragma once

#include <map>
#include <string>

#include "solver/backend/shared_array.hpp"

namespace poisson3d::io {

/// An array that a calling program has given us, and goes on holding. We do not copy it, so we keep
/// a checksum of each stretch of one on the host, and notice if the program changes it.
class GivenArray {
 public:
  explicit GivenArray(SharedArray array);

  const SharedArray& array() const { return array_; }
  /// One on a GPU is taken to be unchanged.
  bool is_unchanged(const SharedArray::Shape& start, const SharedArray::Shape& count) const;
  bool is_unchanged() const {
    return is_unchanged(SharedArray::Shape(array_.shape.size()), array_.shape);
  }

 private:
  std::size_t checksum_of(Index stretch) const;

  SharedArray array_;
  StridedElements elements_{};
  Index rows_in_a_stretch_ = 1;
  std::vector<std::size_t> checksums_;
};

/// A config names one as `{array: NAME}`.
using GivenArrays = std::map<std::string, std::shared_ptr<const GivenArray>>;

}  // namespace poisson3d::io
