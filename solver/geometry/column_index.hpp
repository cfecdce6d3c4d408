#pragma once

#include <bit>
#include <cstdint>

#include "solver/geometry/bounds_tree.hpp"

namespace poisson3d {

/// The leaves of a tree that meet a column along an axis, kept so that those on one line are found
/// at once. Each of the column's two widths is cut into strips, and each strip has a bit for each
/// leaf that reaches into it.
class ColumnIndex {
 public:
  /// It keeps its memory from one column to the next.
  void fill(const BoundsTree& tree, const Bounds& column, int axis);

  /// Calls `visit(number)` for each leaf that the line through a point meets, and for some that it
  /// narrowly misses.
  template <class Visit>
  void for_each_near(const Vec3& point, Visit&& visit) const {
    const int first = strip_of(point, 0);
    const int second = strip_of(point, 1);
    for (std::size_t i = 0; i < words_.size(); ++i) {
      for (Word both = words_[i][0][first] & words_[i][1][second]; both != 0; both &= both - 1)
        visit(numbers_[i * leaves_in_a_word + std::countr_zero(both)]);
    }
  }

 private:
  using Word = std::uint64_t;
  static constexpr int leaves_in_a_word = 64, strips = 31;

  /// Rounding keeps the order of two places, so a leaf is in the strip of each point that it holds.
  int strip_of(const Vec3& point, int width) const {
    const double place = (point[across_[width]] - start_[width]) * strips_in_a_length_[width];
    return place > 0 ? static_cast<int>(smaller(place, strips - 1.0)) : 0;
  }

  std::array<int, 2> across_{};
  std::array<double, 2> start_{}, strips_in_a_length_{};
  std::vector<int> numbers_;
  /// For each 64 leaves, each width and each strip, and for one more strip beyond the last.
  std::vector<std::array<std::array<Word, strips + 1>, 2>> words_;
};

}  // namespace poisson3d
