#include "solver/model/values.hpp"

#include <vector>

#include "solver/core/errors.hpp"
#include "solver/model/text.hpp"

namespace poisson3d {

double Scalar::at(const Vec3& point) const {
  const double value = varies() ? function(point) : constant;
  if (std::isfinite(value)) return value;
  throw InputError(place, "the value is " + number_text(value) + " at " + point_text(point),
                   "keep it finite on the whole grid, for example with 'condition ? a : b'");
}

Dataset Dataset::held_in(const std::vector<double>& values, const Grid& grid, Centering centering) {
  Dataset dataset{grid, centering, {}};
  dataset.read = [&values, whole = Box::of(dataset.counts())](const Box& box,
                                                              std::span<double> out) {
    for_each_node(box.with(0, box.lo[0], box.lo[0] + 1), [&](Int3 first) {
      std::copy_n(values.begin() + whole.linear_index(first), box.extent(0),
                  out.begin() + box.linear_index(first));
    });
  };
  return dataset;
}

StoredValues Dataset::stored_in(const Box& box) const {
  if (read_stored) return read_stored(box);
  HostArray<double> values(static_cast<std::size_t>(box.size()));
  read(box, values);
  return {std::move(values)};
}

const std::string& place_of(const Distribution& distribution) {
  return std::visit([](const auto& value) -> const std::string& { return value.place; },
                    distribution);
}

std::optional<double> constant_of(const Distribution& distribution) {
  const auto* scalar = std::get_if<Scalar>(&distribution);
  if (scalar == nullptr || scalar->varies()) return std::nullopt;
  return scalar->constant;
}

}  // namespace poisson3d
