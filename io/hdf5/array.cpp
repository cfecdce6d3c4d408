#include <hdf5_hl.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "io/hdf5/detail.hpp"

namespace poisson3d::io::hdf5 {
namespace {

std::vector<hsize_t> sizes(const Shape& shape) { return {shape.begin(), shape.end()}; }

Shape reversed(Int3 values) { return {values.rbegin(), values.rend()}; }

Handle selection(hid_t array, const Shape& start, const Shape& count) {
  Handle space(H5Dget_space(array));
  if (std::cmp_not_equal(check(H5Sget_simple_extent_ndims(space.id())), count.size()))
    throw Failure("an array has the wrong number of axes");
  if (!count.empty()) {
    check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, sizes(start).data(), nullptr,
                              sizes(count).data(), nullptr));
  }
  return space;
}

H5T_class_t class_of(hid_t array) { return H5Tget_class(Handle(H5Dget_type(array)).id()); }

}  // namespace

Shape start_of(const Box& box) { return reversed(box.lo); }
Shape count_of(const Box& box) { return reversed(box.extents()); }

Handle type_of(Type type) {
  const std::array ids{H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT,  H5T_NATIVE_INT32,
                       H5T_NATIVE_INT64,  H5T_NATIVE_INT8,   H5T_NATIVE_UINT8,
                       H5T_NATIVE_INT16,  H5T_NATIVE_UINT16, H5T_C_S1};
  Handle handle(H5Tcopy(ids.at(static_cast<std::size_t>(type))));
  if (type == Type::text) {
    check(H5Tset_size(handle.id(), H5T_VARIABLE));
    check(H5Tset_cset(handle.id(), H5T_CSET_UTF8));
  }
  return handle;
}

Handle space_of(const Shape& shape) {
  return Handle(shape.empty() ? H5Screate(H5S_SCALAR)
                              : H5Screate_simple(static_cast<int>(shape.size()),
                                                 sizes(shape).data(), nullptr));
}

std::size_t element_count(const Handle& space) {
  const auto count = static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space.id())));
  if (count > largest_table) throw Failure("a table is too long");
  return count;
}

std::vector<const char*> pointers_to(const Texts& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

Shape Array::shape() const {
  const Lock lock;
  const Handle space(H5Dget_space(id()));
  std::vector<hsize_t> extents(
      static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space.id()))));
  check(H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

// h5py stores bool as an enumeration.
bool Array::is_integer() const {
  const Lock lock;
  return class_of(id()) == H5T_INTEGER || class_of(id()) == H5T_ENUM;
}
bool Array::is_numeric() const {
  const Lock lock;
  return is_integer() || class_of(id()) == H5T_FLOAT;
}

std::size_t Array::element_bytes() const {
  const Lock lock;
  return H5Tget_size(Handle(H5Dget_type(id())).id());
}

Type Array::narrowest_type() const {
  const Lock lock;
  const Handle type(H5Dget_type(id()));
  const std::size_t bytes = H5Tget_size(type.id());
  if (!is_integer()) return bytes == sizeof(float) ? Type::float32 : Type::float64;
  const bool is_signed = H5Tget_sign(type.id()) != H5T_SGN_NONE;
  if (bytes == 1) return is_signed ? Type::int8 : Type::uint8;
  return bytes != 2 ? Type::float64 : is_signed ? Type::int16 : Type::uint16;
}

void Array::read(const Shape& start, const Shape& count, Type type, void* values) const {
  const Lock lock;
  if (std::ranges::count(count, 0) > 0) return;
  check(H5Dread(id(), type_of(type).id(), space_of(count).id(), selection(id(), start, count).id(),
                H5P_DEFAULT, values));
}

void Array::read(const Shape& start, const Shape& count, std::span<double> values) const {
  if (std::accumulate(count.begin(), count.end(), std::uint64_t{1}, std::multiplies{}) !=
      values.size())
    throw Failure("an array has the wrong size");
  read(start, count, Type::float64, values.data());
}

std::vector<double> Array::read() const {
  const Lock lock;
  std::vector<double> values(element_count(Handle(H5Dget_space(id()))));
  const Shape count = shape();
  read(Shape(count.size()), count, values);
  return values;
}

Texts Array::read_texts() const {
  const Lock lock;
  return read_strings(Handle(H5Dget_type(id())), element_count(Handle(H5Dget_space(id()))),
                      [&](hid_t type, void* buffer) {
                        return H5Dread(id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
                      });
}

void Array::write(const Shape& start, const Shape& count, Type type, const void* values) const {
  const Lock lock;
  if (std::ranges::count(count, 0) > 0) return;
  check(H5Dwrite(id(), type_of(type).id(), space_of(count).id(), selection(id(), start, count).id(),
                 H5P_DEFAULT, values));
}

void Array::write(const Texts& texts) const {
  const Shape count = shape();
  write(Shape(count.size()), count, Type::text,
        static_cast<const void*>(pointers_to(texts).data()));
}

void Array::make_scale(const std::string& name) const {
  const Lock lock;
  check(H5DSset_scale(id(), name.c_str()));
}
void Array::attach_scale(unsigned axis, const Array& scale) const {
  const Lock lock;
  check(H5DSattach_scale(id(), scale.id(), axis));
}

Array Group::create_array(const std::string& name, Type type, const Shape& shape, int compression,
                          const Shape& chunk) const {
  const Lock lock;
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_attr_creation_order(creation.id(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  check(H5Pset_obj_track_times(creation.id(), false));
  if (compression > 0) {
    check(H5Pset_chunk(creation.id(), static_cast<int>(chunk.size()), sizes(chunk).data()));
    check(H5Pset_shuffle(creation.id()));
    check(H5Pset_deflate(creation.id(), static_cast<unsigned>(compression)));
  }
  return Array(Handle(H5Dcreate2(id(), name.c_str(), type_of(type).id(), space_of(shape).id(),
                                 H5P_DEFAULT, creation.id(), H5P_DEFAULT)));
}

Array Group::create_array(const std::string& name, const std::vector<double>& values,
                          const Shape& shape) const {
  Array array = create_array(name, Type::float64, shape);
  array.write(Shape(shape.size()), shape, Type::float64, values.data());
  return array;
}

Array Group::create_scale(const std::string& name, const std::vector<double>& values,
                          Type type) const {
  Array scale = create_array(name, type, {values.size()});
  scale.write({0}, {values.size()}, Type::float64, values.data());
  scale.make_scale(name);
  return scale;
}

Array Group::create_scale(const std::string& name, const Texts& texts) const {
  Array scale = create_array(name, Type::text, {texts.size()});
  scale.write(texts);
  scale.make_scale(name);
  return scale;
}

}  // namespace poisson3d::io::hdf5
