#pragma once

// Small arrays along one scale, and checked reading of what a file holds.

#include <algorithm>

#include "io/hdf5/hdf5.hpp"

namespace poisson3d::io {

template <class Row, class Pick>
auto column_of(const std::vector<Row>& rows, Pick pick) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Pick, const Row&>>> values(rows.size());
  std::ranges::transform(rows, values.begin(), pick);
  return values;
}

inline hdf5::Array write_column(const hdf5::Group& group, const hdf5::Array& scale,
                                const std::string& name, const std::vector<double>& values,
                                const std::string& units) {
  hdf5::Array array = group.create_array(name, values, {values.size()});
  array.attach_scale(0, scale);
  array.set("units", units);
  return array;
}

template <class Enum>
Enum read_keyword(const hdf5::Object& root, const std::string& name) {
  const auto names = names_of(Enum{});
  const auto found = std::ranges::find(names, root.text(name));
  if (found == names.end())
    throw hdf5::Failure("the attribute '" + name + "' has an unknown value");
  return static_cast<Enum>(found - names.begin());
}

/// Reads an array that must have `count` values.
inline std::vector<double> read_column(const hdf5::Group& group, const std::string& name,
                                       std::size_t count) {
  std::vector<double> values = group.array(name).read();
  if (values.size() != count) throw hdf5::Failure("the array '" + name + "' has the wrong length");
  return values;
}

inline Index to_count(double value) {
  if (value >= 0 && value < 4e18 && value == std::floor(value)) return static_cast<Index>(value);
  throw hdf5::Failure("a count is not a whole number");
}

}  // namespace poisson3d::io
