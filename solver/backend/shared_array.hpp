#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "solver/core/box.hpp"
#include "solver/core/element.hpp"

namespace poisson3d {

/// An array that we share with a calling program, on the host or on a GPU. Kernels never see one:
/// `exchange.hpp` copies between it and a field.
struct SharedArray {
  using Shape = std::vector<Index>;

  unsigned char* first = nullptr;
  ElementType type;
  Shape shape;    ///< The slowest axis comes first.
  Shape strides;  ///< In bytes. They may be 0 or negative.
  std::optional<int> gpu{};
  std::shared_ptr<const void> owner{};

  /// A dense one of our own, whose elements are not set.
  static SharedArray allocate(ElementType type, const Shape& shape, std::optional<int> gpu = {});
  /// The values must outlive it.
  static SharedArray over(std::span<const double> values, Shape shape);

  static Shape dense_strides(const Shape& shape, Index bytes);

  Index size() const;
  /// Whether its elements follow each other in order, with no gaps.
  bool is_dense() const;
  /// Its elements, if the host can use them as they are.
  std::optional<std::span<const double>> as_doubles() const;

  SharedArray block(const Shape& start, const Shape& count) const;
  /// Of a table: so many rows, from `start` on.
  SharedArray rows(Index start, Index count) const { return block({start, 0}, {count, shape[1]}); }

  /// Copies all of its elements to the host, in order. It may have up to three axes.
  void read(std::span<double> values) const;
  /// Likewise for one on the host, in its own type and this machine's order of bytes.
  void read_unconverted(void* values) const;
  /// For a dense one: copies values of its type from the host, from the element `start` on.
  void write(Index start, std::span<const std::byte> values) const;
};

/// A `SharedArray` of up to three axes, as the loop that reads it takes it.
struct StridedElements {
  const unsigned char* first;
  ElementType type;
  Box box;
  std::array<Index, 3> strides;  ///< Along x, y and z.

  static StridedElements of(const SharedArray& array);

  POISSON_HD const unsigned char* address(Int3 at) const {
    return first + at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
  }
  POISSON_HD double operator[](Int3 at) const { return type.value_at(address(at)); }
};

}  // namespace poisson3d
