#pragma once

#include <hdf5.h>

#include "io/hdf5/hdf5.hpp"

namespace poisson3d::io::hdf5 {

/// Throws the cause at the bottom of HDF5's error stack if `status` is negative.
std::int64_t check(std::int64_t status);

Handle type_of(Type type);
Handle space_of(const Shape& shape);
std::size_t element_count(const Handle& space);

/// Calls `read(memory_type, buffer)` for `count` variable-length strings.
template <class Read>
Texts read_strings(const Handle& stored_type, std::size_t count, Read&& read) {
  if (check(H5Tis_variable_str(stored_type.id())) == 0)
    throw Failure("a text is not stored as one");
  std::vector<char*> pointers(count);
  const Handle type(H5Tcopy(stored_type.id()));
  if (count > 0) check(read(type.id(), static_cast<void*>(pointers.data())));
  Texts texts;
  for (char* pointer : pointers) {
    texts.emplace_back(pointer == nullptr ? "" : pointer);
    H5free_memory(pointer);
  }
  return texts;
}

std::vector<const char*> pointers_to(const Texts& texts);

}  // namespace poisson3d::io::hdf5
