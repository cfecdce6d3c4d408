#include "io/hdf5/detail.hpp"

namespace poisson3d::io::hdf5 {
namespace {

void write_attribute(hid_t owner, const std::string& name, const Handle& type, const Shape& shape,
                     const void* values) {
  const Handle attribute(
      H5Acreate2(owner, name.c_str(), type.id(), space_of(shape).id(), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute.id(), type.id(), values));
}

Handle open_attribute(hid_t owner, const std::string& name) {
  if (check(H5Aexists(owner, name.c_str())) == 0)
    throw Failure("the attribute '" + name + "' is missing");
  return Handle(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
}

}  // namespace

void Object::set(const std::string& name, const std::string& text) const {
  const Lock lock;
  const char* pointer = text.c_str();
  write_attribute(id(), name, type_of(Type::text), {}, static_cast<const void*>(&pointer));
}

void Object::set(const std::string& name, const Texts& texts) const {
  const Lock lock;
  write_attribute(id(), name, type_of(Type::text), {texts.size()},
                  static_cast<const void*>(pointers_to(texts).data()));
}

void Object::set(const std::string& name, double number) const {
  const Lock lock;
  write_attribute(id(), name, type_of(Type::float64), {}, &number);
}
void Object::set(const std::string& name, std::int64_t number) const {
  const Lock lock;
  write_attribute(id(), name, type_of(Type::int64), {}, &number);
}

void Object::set(const std::string& name, const std::vector<double>& numbers) const {
  const Lock lock;
  write_attribute(id(), name, type_of(Type::float64), {numbers.size()}, numbers.data());
}

void Object::set(const std::string& name, const std::vector<std::int64_t>& numbers) const {
  const Lock lock;
  write_attribute(id(), name, type_of(Type::int64), {numbers.size()}, numbers.data());
}

void Object::set_fixed(const std::string& name, const std::string& text) const {
  const Lock lock;
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), text.size()));
  check(H5Tset_strpad(type.id(), H5T_STR_NULLPAD));
  write_attribute(id(), name, type, {}, text.data());
}

bool Object::has_attribute(const std::string& name) const {
  const Lock lock;
  return check(H5Aexists(id(), name.c_str())) > 0;
}

std::string Object::text(const std::string& name) const {
  const Texts all = texts(name);
  if (all.size() != 1) throw Failure("the attribute '" + name + "' is not one text");
  return all.front();
}

Texts Object::texts(const std::string& name) const {
  const Lock lock;
  const Handle attribute = open_attribute(id(), name);
  return read_strings(
      Handle(H5Aget_type(attribute.id())), element_count(Handle(H5Aget_space(attribute.id()))),
      [&](hid_t type, void* buffer) { return H5Aread(attribute.id(), type, buffer); });
}

std::vector<double> Object::numbers(const std::string& name, std::size_t count) const {
  const Lock lock;
  const Handle attribute = open_attribute(id(), name);
  if (element_count(Handle(H5Aget_space(attribute.id()))) != count)
    throw Failure("the attribute '" + name + "' has the wrong length");
  std::vector<double> values(count);
  check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, values.data()));
  return values;
}

std::vector<double> Object::numbers_if_any(const std::string& name) const {
  const Lock lock;
  if (!has_attribute(name)) return {};
  const Handle attribute = open_attribute(id(), name);
  const std::size_t count = element_count(Handle(H5Aget_space(attribute.id())));
  if (count == 0 || H5Tget_class(Handle(H5Aget_type(attribute.id())).id()) == H5T_STRING) return {};
  return numbers(name, count);
}

void Array::refer_to_scale(const Array& scale) const {
  const Lock lock;
  hobj_ref_t reference{};
  check(H5Rcreate(&reference, scale.id(), ".", H5R_OBJECT, -1));
  const hvl_t scales{1, &reference};
  write_attribute(id(), "DIMENSION_LIST", Handle(H5Tvlen_create(H5T_STD_REF_OBJ)), {1}, &scales);
}

}  // namespace poisson3d::io::hdf5
