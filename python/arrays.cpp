#include "python/arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>

#include "solver/backend/gpu_memory.hpp"
#include "solver/backend/shared_array.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::python {
namespace {

namespace nb = nanobind;
using nb::dlpack::dtype_code;

/// By `ElementType::Kind`: NumPy's letters, and DLPack's codes.
constexpr std::string_view kind_letters = "uif";
constexpr std::array kind_codes{dtype_code::UInt, dtype_code::Int, dtype_code::Float,
                                dtype_code::Bfloat};

/// Keeps a Python object alive. Any thread may let go of it.
std::shared_ptr<const void> holder_of(nb::object object) {
  return {object.release().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire lock;
            nb::handle(held).dec_ref();
          }};
}

/// From the parts of NumPy's array interface, which alone covers every order of bytes and strides.
SharedArray from_interface(std::uintptr_t address, const std::string& type,
                           SharedArray::Shape shape, SharedArray::Shape strides, nb::object owner) {
  const auto kind = static_cast<ElementType::Kind>(type[1] == 'b' ? 0 : kind_letters.find(type[1]));
  return {std::bit_cast<unsigned char*>(address),
          {kind, static_cast<std::uint8_t>(type[2] - '0'), type[0] == '>'},
          std::move(shape),
          std::move(strides),
          std::nullopt,
          holder_of(std::move(owner))};
}

ElementType type_of(const nb::dlpack::dtype& type, const std::string& place) {
  const auto code = static_cast<dtype_code>(type.code);
  const auto* const kind =
      std::ranges::find(kind_codes, code == dtype_code::Bool ? dtype_code::UInt : code);
  if (kind == kind_codes.end() || type.lanes != 1 || type.bits < 8 || type.bits > 64)
    throw InputError(place, "the array does not hold real numbers", "convert it to float64");
  return {static_cast<ElementType::Kind>(kind - kind_codes.begin()),
          static_cast<std::uint8_t>(type.bits / 8)};
}

/// From a capsule that its maker has readied for the default stream.
SharedArray from_capsule(const nb::ndarray<nb::ro>& tensor, const std::string& place) {
  SharedArray array{static_cast<unsigned char*>(const_cast<void*>(tensor.data())),
                    type_of(tensor.dtype(), place),
                    {},
                    {},
                    std::nullopt,
                    std::make_shared<const nb::ndarray<nb::ro>>(tensor)};
  for (std::size_t axis = 0; axis < tensor.ndim(); ++axis) {
    array.shape.push_back(static_cast<Index>(tensor.shape(axis)));
    array.strides.push_back(tensor.stride(axis) * array.type.bytes);
  }
  const int device = tensor.device_type();
  if (device != nb::device::cuda::value && device != nb::device::cuda_managed::value) return array;
  array.gpu = tensor.device_id();
  const nb::gil_scoped_release others_may_run;
  gpu::wait_for_default_stream(tensor.device_id());
  gpu::restore_current_device();
  return array;
}

/// These two are for our own arrays, which are dense.
nb::dict interface_of(const SharedArray& array) {
  nb::dict parts;
  parts["version"] = 3;
  parts["shape"] = nb::tuple(nb::cast(array.shape));
  parts["typestr"] =
      std::string{'<', kind_letters.at(array.type.kind)} + std::to_string(array.type.bytes);
  parts["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(array.first), false);
  return parts;
}

nb::ndarray<> capsule_of(const SharedArray& array) {
  const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
  return {array.first,
          shape.size(),
          shape.data(),
          nb::find(array),
          nullptr,
          {static_cast<std::uint8_t>(kind_codes.at(array.type.kind)),
           static_cast<std::uint8_t>(8 * array.type.bytes), 1},
          array.gpu ? int{nb::device::cuda::value} : int{nb::device::cpu::value},
          array.gpu.value_or(0)};
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::class_<SharedArray>(module, "Array")
      .def_static("from_interface", from_interface)
      .def_static("from_capsule", from_capsule)
      .def_ro("shape", &SharedArray::shape)
      .def_ro("gpu", &SharedArray::gpu)
      .def_prop_ro("__array_interface__", interface_of)
      .def("capsule", capsule_of, nb::rv_policy::reference);
}

}  // namespace poisson3d::python
