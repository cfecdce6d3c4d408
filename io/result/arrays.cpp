#include "io/result/arrays.hpp"

#include <fmt/format.h>

#include <numeric>

#include "solver/backend/host.hpp"
#include "solver/core/chunks.hpp"

namespace poisson3d::io {
namespace {

constexpr const char* given_group = "arrays";

struct TypePair {
  hdf5::Type stored;
  ElementType held;
};
constexpr std::array type_pairs{TypePair{hdf5::Type::float64, ElementType::of<double>()},
                                TypePair{hdf5::Type::float32, ElementType::of<float>()},
                                TypePair{hdf5::Type::uint8, ElementType::of<std::uint8_t>()},
                                TypePair{hdf5::Type::int32, ElementType::of<std::int32_t>()}};

template <class Key>
TypePair pair_with(Key key, Key TypePair::*member) {
  const auto found = std::ranges::find(type_pairs, key, member);
  return found == type_pairs.end() ? type_pairs.front() : *found;
}

}  // namespace

// Each axis gets a scale, which netCDF's readers need.
std::string write_given_array(const hdf5::Group& root, const SharedArray& array) {
  const hdf5::Group all =
      root.has(given_group) ? root.group(given_group) : root.create_group(given_group);
  const std::string name = fmt::format("array_{}", all.children().size());
  const hdf5::Group group = all.create_group(name);
  const hdf5::Shape shape(array.shape.begin(), array.shape.end());
  const hdf5::Array stored =
      group.create_array("values", pair_with(array.type, &TypePair::held).stored, shape);
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    std::vector<double> indices(shape[axis]);
    std::iota(indices.begin(), indices.end(), 0);
    stored.attach_scale(
        axis, group.create_scale(fmt::format("axis_{}", axis), indices, hdf5::Type::int32));
  }
  std::vector<double> values;
  for (const Box& chunk : chunks_of(StridedElements::of(array).box)) {
    const auto last_axes = [&](const hdf5::Shape& three) {
      return hdf5::Shape(three.end() - std::ssize(shape), three.end());
    };
    const hdf5::Shape start = last_axes(hdf5::start_of(chunk));
    const hdf5::Shape count = last_axes(hdf5::count_of(chunk));
    values.resize(static_cast<std::size_t>(chunk.size()));
    array.block({start.begin(), start.end()}, {count.begin(), count.end()}).read(values);
    stored.write(start, count, hdf5::Type::float64, values.data());
  }
  return fmt::format("{}/{}/values", given_group, name);
}

bool holds_given_array(const hdf5::Group& root, const std::string& dataset) {
  return dataset.starts_with(fmt::format("{}/array_", given_group)) && root.has(dataset);
}

SharedArray read_whole(const hdf5::Array& array) {
  const hdf5::Shape shape = array.shape();
  const bool is_int32 = array.is_integer() && array.element_bytes() == 4;
  const TypePair type =
      pair_with(is_int32 ? hdf5::Type::int32 : array.narrowest_type(), &TypePair::stored);
  const double bytes =
      std::accumulate(shape.begin(), shape.end(), 1.0 * type.held.bytes, std::multiplies<double>{});
  if (bytes > static_cast<double>(available_host_bytes()))
    throw hdf5::Failure("an array does not fit the memory");
  SharedArray whole = SharedArray::allocate(type.held, {shape.begin(), shape.end()});
  array.read(hdf5::Shape(shape.size()), shape, type.stored, whole.first);
  return whole;
}

}  // namespace poisson3d::io
