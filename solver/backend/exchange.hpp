#pragma once

// Copies between fields and shared arrays. Within one GPU they make no trip to the host.

#include "solver/backend/field.hpp"
#include "solver/backend/shared_array.hpp"

namespace poisson3d {

/// The array's elements go onto the nodes of the box, both in their order.
inline void copy_in(Backend& backend, const SharedArray& array, const Box& box,
                    Field<double>& field) {
  if (array.gpu && array.gpu == backend.gpu_number())
    return backend.convert(array, box, field.view());
  if (const auto values = array.as_doubles()) return field.write(box, *values);
  HostArray<double> values(static_cast<std::size_t>(array.size()));
  array.read(values);
  field.write(box, values);
}

/// All of a field goes into a dense array of its type, from the element `start` on.
template <class T>
void copy_out(Backend& backend, const Field<T>& field, const SharedArray& array, Index start) {
  const Box& box = field.layout().box;
  if (array.gpu && !backend.is_gpu()) {
    const std::vector<T> values = field.read();
    return array.write(start, std::as_bytes(std::span(values)));
  }
  // CUDA tells from an address which memory it lies in.
  field.read(box,
             {reinterpret_cast<T*>(array.first) + start, static_cast<std::size_t>(box.size())});
}

}  // namespace poisson3d
