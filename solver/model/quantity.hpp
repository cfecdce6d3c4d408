#pragma once

#include <array>
#include <cstddef>

namespace poisson3d {

/// What a result can hold at each node.
enum class Quantity { potential, field, permittivity, density, conductor };

struct QuantityTraits {
  Quantity quantity;
  const char* name;
  const char* long_name;
  const char* unit;  ///< In SI.
  int components;
  bool is_solved;  ///< Whether it follows from the iterate, and not from the problem alone.
};

/// In the order of `Quantity`.
inline constexpr std::array quantity_table{
    QuantityTraits{Quantity::potential, "potential", "potential", "V", 1, true},
    QuantityTraits{Quantity::field, "field", "electric field", "V/m", 3, true},
    QuantityTraits{Quantity::permittivity, "permittivity", "relative permittivity", "1", 1, false},
    QuantityTraits{Quantity::density, "density", "charge density", "C/m^3", 1, false},
    QuantityTraits{Quantity::conductor, "conductor", "conductor number", "1", 1, false}};

constexpr const QuantityTraits& traits_of(Quantity quantity) {
  return quantity_table.at(static_cast<std::size_t>(quantity));
}

constexpr auto names_of(Quantity /*kind*/) {
  std::array<const char*, quantity_table.size()> names{};
  for (std::size_t i = 0; i < names.size(); ++i) names.at(i) = quantity_table.at(i).name;
  return names;
}

}  // namespace poisson3d
