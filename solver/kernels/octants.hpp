#pragma once

// The eight octants around a node. Where some hold a permittivity of 0, the others may fall into
// groups that share no face. Each group is an unknown of its own.

#include <cstdint>

#include "solver/core/box.hpp"

namespace poisson3d {

/// A set of them. Bit `axis` of an octant's number says that it lies above the node on that axis.
struct Octants {
  static constexpr int most_groups = 4;

  std::uint8_t bits = 0;

  POISSON_HD bool has(int octant) const { return (bits >> octant & 1) != 0; }
  static POISSON_HD bool lies_on(int octant, int side) {
    return ((octant >> axis_of(side) & 1) != 0) == is_upper(side);
  }
  /// The same cell, as the node at the other end of its link along an axis sees it.
  static POISSON_HD int across(int octant, int axis) { return octant ^ 1 << axis; }
  static POISSON_HD Int3 cell_of(Int3 node, int octant) {
    return shifted(node, {(octant & 1) - 1, (octant >> 1 & 1) - 1, (octant >> 2) - 1});
  }

  /// Groups are numbered in the order of their lowest octants.
  POISSON_HD Octants group(int number) const {
    Octants rest = *this;
    for (; number > 0; --number) rest = rest.without_first_group();
    return rest.first_group();
  }
  POISSON_HD int count_groups() const {
    int count = 0;
    for (Octants rest = *this; rest.bits != 0; rest = rest.without_first_group()) ++count;
    return count;
  }
  /// For an octant of the set.
  POISSON_HD int group_of(int octant) const {
    int number = 0;
    for (Octants rest = without_first_group(); rest.has(octant); rest = rest.without_first_group())
      ++number;
    return number;
  }
  POISSON_HD bool is_one_group() const { return first_group().bits == bits; }

 private:
  POISSON_HD Octants first_group() const {
    if (bits == 0xFF) return *this;
    unsigned found = bits & (0U - bits);
    for (unsigned before = 0; found != before;) {
      before = found;
      found |= bits & ((found & 0x55) << 1 | (found & 0xAA) >> 1 | (found & 0x33) << 2 |
                       (found & 0xCC) >> 2 | found << 4 | found >> 4);
    }
    return {static_cast<std::uint8_t>(found)};
  }
  POISSON_HD Octants without_first_group() const {
    return {static_cast<std::uint8_t>(bits ^ first_group().bits)};
  }
};

}  // namespace poisson3d
