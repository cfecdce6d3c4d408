#include "solver/geometry/column_index.hpp"

#include <functional>
#include <numeric>

namespace poisson3d {

// A leaf flips its bit where it starts and behind its end, and the flips are then summed up.
[[gnu::flatten]] void ColumnIndex::fill(const BoundsTree& tree, const Bounds& column, int axis) {
  across_ = axes_across(axis);
  for (int width = 0; width < 2; ++width) {
    start_[width] = column.lo[across_[width]];
    strips_in_a_length_[width] = strips / column.width(across_[width]);
  }
  numbers_.clear();
  words_.clear();
  tree.while_leaves_meet(column, [&](int number, const Bounds& own) {
    const std::size_t place = numbers_.size() % leaves_in_a_word;
    if (place == 0) words_.emplace_back();
    numbers_.push_back(number);
    for (int width = 0; width < 2; ++width) {
      words_.back()[width][strip_of(own.lo, width)] ^= Word{1} << place;
      words_.back()[width][strip_of(own.hi, width) + 1] ^= Word{1} << place;
    }
    return true;
  });
  for (auto& widths : words_) {
    for (auto& flips : widths)
      std::partial_sum(flips.begin(), flips.end(), flips.begin(), std::bit_xor<>());
  }
}

}  // namespace poisson3d
