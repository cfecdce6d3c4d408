#include "io/result/quantity_array.hpp"

#include <algorithm>

#include "io/result/tables.hpp"

namespace poisson3d::io {

using hdf5::Array;
using hdf5::Group;

Array write_axis(const Group& group, const Config& config, int axis) {
  Array scale =
      group.create_scale(axis_names.at(axis), config.problem.structure.grid[axis].coordinates());
  scale.set("units", config.length_unit);
  return scale;
}

void mark_plottable(const Group& group, const std::vector<Quantity>& quantities, hdf5::Texts axes) {
  if (quantities.empty()) return;
  const Quantity signal = std::ranges::min(quantities);
  if (traits_of(signal).components > 1) axes.emplace_back(".");
  group.set("NX_class", std::string("NXdata"));
  group.set("signal", name_of(signal));
  group.set("axes", axes);
}

QuantityArray::QuantityArray(const Group& group, const std::string& name, Quantity quantity,
                             std::vector<const Array*> scales, const Config& config, bool is_unit)
    : is_vector_(traits_of(quantity).components > 1), is_kept_(config.output.is_kept) {
  Array component;
  if (is_vector_) {
    component =
        group.has("component")
            ? group.array("component")
            : group.create_scale("component", hdf5::Texts(axis_names.begin(), axis_names.end()));
    scales.push_back(&component);
  }
  hdf5::Shape shape(scales.size());
  std::ranges::transform(scales, shape.begin(),
                         [](const Array* scale) { return scale->shape().front(); });
  hdf5::Shape chunk = shape;
  for (std::uint64_t& extent : chunk) extent = std::min<std::uint64_t>(extent, 256);
  if (scales.size() - (is_vector_ ? 1 : 0) == 3) chunk.front() = 1;
  const hdf5::Type real =
      config.settings.precision == Precision::float32 ? hdf5::Type::float32 : hdf5::Type::float64;
  array_ = group.create_array(name, quantity == Quantity::conductor ? hdf5::Type::int32 : real,
                              shape, config.output.compression, chunk);
  for (unsigned axis = 0; axis < scales.size(); ++axis) array_.attach_scale(axis, *scales[axis]);
  describe(array_, unit_of(quantity, {config.length_unit}, is_unit), traits_of(quantity).long_name);
}

void QuantityArray::write(hdf5::Shape start, hdf5::Shape count, const Samples& samples) const {
  if (!is_kept_) return;
  if (is_vector_) {
    start.push_back(0);
    count.push_back(3);
  }
  constexpr std::array types{hdf5::Type::float64, hdf5::Type::float32, hdf5::Type::int32};
  array_.write(
      start, count, types.at(samples.index()),
      std::visit([](const auto& values) -> const void* { return values.data(); }, samples));
}

}  // namespace poisson3d::io
