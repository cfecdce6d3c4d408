#pragma once

#include <type_traits>

#include "solver/core/node.hpp"

namespace poisson3d {

template <class K>
using TallyOf = std::invoke_result_t<const K&, const Node&>;

template <class K>
inline constexpr bool tallies = !std::is_void_v<TallyOf<K>>;

/// A kernel with a `z_order` of 1 or -1 sees each column's nodes in that order, and may read what
/// it wrote at the one before. All others must not care about order.
template <class K>
inline constexpr int z_order_of = 0;
template <class K>
requires requires { K::z_order; }
inline constexpr int z_order_of<K> = K::z_order;

/// A kernel that says `is_scalar` has too many branches to vectorise. The CPU compiles it once, in
/// a sixth of the time.
template <class K>
inline constexpr bool is_scalar = requires {
  K::is_scalar;
};

/// Which of a kernel's optional views are there, if it says. The CPU compiles a loop for each case:
/// otherwise it would make masked loads from a null address, at a hundred cycles each.
template <class K>
POISSON_HD auto options_of(const K& kernel) {
  if constexpr (requires { kernel.options(); }) {
    return kernel.options();
  } else {
    return std::array<bool, 0>{};
  }
}

}  // namespace poisson3d
