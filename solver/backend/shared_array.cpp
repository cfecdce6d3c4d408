#include "solver/backend/shared_array.hpp"

#include <numeric>

#include "solver/backend/gpu_memory.hpp"
#include "solver/core/parallel.hpp"

namespace poisson3d {
namespace {

/// Calls `work(first, index)` with the first node of each row, and its linear index.
template <class Work>
void for_each_row_of(const Box& box, Work work) {
  if (box.empty()) return;
  const Index length = box.extent(0);
  parallel_for_blocks(box.size() / length, divide_up<Index>(1 << 14, length),
                      [&](Index /*block*/, Index first, Index end) {
                        for (Index row = first; row < end; ++row)
                          work(box.node(row * length), row * length);
                      });
}

}  // namespace

SharedArray::Shape SharedArray::dense_strides(const Shape& shape, Index bytes) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), bytes, std::multiplies{});
  return strides;
}

SharedArray SharedArray::allocate(ElementType type, const Shape& shape, std::optional<int> gpu) {
  SharedArray array{nullptr, type, shape, dense_strides(shape, type.bytes), gpu};
  const auto bytes = static_cast<std::size_t>(larger<Index>(array.size(), 1) * type.bytes);
  if (gpu) {
    const std::shared_ptr<void> memory = gpu::allocate_shared(*gpu, bytes);
    array.first = static_cast<unsigned char*>(memory.get());
    array.owner = memory;
  } else {
    const auto memory = std::make_shared<HostArray<unsigned char>>(bytes);
    array.first = memory->data();
    array.owner = memory;
  }
  return array;
}

SharedArray SharedArray::over(std::span<const double> values, Shape shape) {
  Shape strides = dense_strides(shape, sizeof(double));
  return {reinterpret_cast<unsigned char*>(const_cast<double*>(values.data())),
          ElementType::of<double>(), std::move(shape), std::move(strides)};
}

Index SharedArray::size() const {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
}

bool SharedArray::is_dense() const {
  const Shape dense = dense_strides(shape, type.bytes);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

std::optional<std::span<const double>> SharedArray::as_doubles() const {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(first) % alignof(double) == 0;
  if (gpu || type != ElementType::of<double>() || !is_aligned || !is_dense()) return std::nullopt;
  return std::span(reinterpret_cast<const double*>(first), static_cast<std::size_t>(size()));
}

SharedArray SharedArray::block(const Shape& start, const Shape& count) const {
  SharedArray part = *this;
  part.first += std::inner_product(start.begin(), start.end(), strides.begin(), Index{0});
  part.shape = count;
  return part;
}

void SharedArray::read(std::span<double> values) const {
  if (values.empty()) return;
  if (gpu) return gpu::read_shared(*this, values);
  if (type.kind == ElementType::real && type.bytes == 8) return read_unconverted(values.data());
  const StridedElements elements = StridedElements::of(*this);
  for_each_row_of(elements.box, [&](Int3 at, Index index) {
    for (; at[0] < elements.box.hi[0]; ++at[0]) values[index++] = elements[at];
  });
}

void SharedArray::read_unconverted(void* values) const {
  const StridedElements elements = StridedElements::of(*this);
  const Index bytes = type.bytes;
  for_each_row_of(elements.box, [&](Int3 at, Index index) {
    unsigned char* to = static_cast<unsigned char*>(values) + index * bytes;
    if (elements.strides[0] == bytes && !type.is_swapped) {
      std::copy_n(elements.address(at), bytes * elements.box.extent(0), to);
      return;
    }
    for (; at[0] < elements.box.hi[0]; ++at[0]) {
      const unsigned char* from = elements.address(at);
      to = type.is_swapped ? std::reverse_copy(from, from + bytes, to)
                           : std::copy_n(from, bytes, to);
    }
  });
}

void SharedArray::write(Index start, std::span<const std::byte> values) const {
  unsigned char* const to = first + start * type.bytes;
  if (values.empty()) return;
  if (gpu) return gpu::write_shared(*gpu, to, values);
  std::memcpy(to, values.data(), values.size());
}

StridedElements StridedElements::of(const SharedArray& array) {
  StridedElements elements{array.first, array.type, Box::of({1, 1, 1}), {}};
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    elements.box.hi.at(axis) = static_cast<int>(array.shape.rbegin()[static_cast<Index>(axis)]);
    elements.strides.at(axis) = array.strides.rbegin()[static_cast<Index>(axis)];
  }
  return elements;
}

}  // namespace poisson3d
