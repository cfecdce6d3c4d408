#pragma once

#include <hdf5.h>

#include <mutex>

#include "io/hdf5/hdf5.hpp"

namespace poisson3d::io::hdf5 {

/// Every use of HDF5 is made under one of these, since the library is mostly built without locks.
/// It also keeps HDF5 from printing its errors, and then leaves that setting as it found it.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  static inline std::recursive_mutex mutex_;
  static inline int depth_ = 0;

  std::scoped_lock<std::recursive_mutex> lock_{mutex_};
  bool restores_ = false;
  H5E_auto2_t handler_ = nullptr;
  void* handler_data_ = nullptr;
};

/// Throws the cause at the bottom of HDF5's error stack if `status` is negative.
std::int64_t check(std::int64_t status);

Handle type_of(Type type);
Handle space_of(const Shape& shape);
std::size_t element_count(const Handle& space);

/// Calls `read(memory_type, buffer)` for `count` strings of any length, or one of a fixed length.
template <class Read>
Texts read_strings(const Handle& stored_type, std::size_t count, Read&& read) {
  const Handle type(H5Tcopy(stored_type.id()));
  if (check(H5Tis_variable_str(type.id())) == 0) {
    if (H5Tget_class(type.id()) != H5T_STRING || count != 1 ||
        H5Tget_size(type.id()) > largest_table)
      throw Failure("a text is not stored as one");
    std::string text(H5Tget_size(type.id()), '\0');
    check(read(type.id(), text.data()));
    return {text.substr(0, text.find('\0'))};
  }
  std::vector<char*> pointers(count);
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
