#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "solver/core/box.hpp"

namespace poisson3d {

/// Some of the cells within a box. It takes time and memory for those and for the box's rows alone.
class CellSet {
 public:
  /// `entries` are in (z, y, x) order of `cell_of(entry)`. Those outside the box are left out.
  template <class Entries, class CellOf>
  CellSet(const Box& box, const Entries& entries, CellOf cell_of) : box_(box) {
    const auto plane = [&](const auto& entry) { return std::invoke(cell_of, entry)[2]; };
    const auto end = std::ranges::lower_bound(entries, box.hi[2], {}, plane);
    for (auto entry = std::ranges::lower_bound(entries, box.lo[2], {}, plane); entry < end;
         ++entry) {
      const Int3 cell = std::invoke(cell_of, *entry);
      if (!box.contains(cell)) continue;
      row_starts_.resize(row_of(cell[1], cell[2]) + 1, members_.size());
      members_.push_back({cell[0], static_cast<int>(entry - entries.begin())});
    }
    row_starts_.push_back(members_.size());
  }

  bool empty() const { return members_.empty(); }

  /// Calls `visit(cell, place)` for those within `part`, with their places among the entries, for
  /// as long as it returns true. Returns whether it always did.
  template <class Visit>
  bool while_within(Box part, Visit&& visit) const {
    if (empty()) return true;
    part = part.intersection(box_);
    for (int k = part.lo[2]; k < part.hi[2]; ++k) {
      for (int j = part.lo[1]; j < part.hi[1] && row_of(j, k) + 1 < row_starts_.size(); ++j) {
        const Member* const end = members_.data() + row_starts_[row_of(j, k) + 1];
        const Member* member = std::ranges::lower_bound(members_.data() + row_starts_[row_of(j, k)],
                                                        end, part.lo[0], {}, &Member::column);
        for (; member < end && member->column < part.hi[0]; ++member) {
          if (!visit(Int3{member->column, j, k}, member->place)) return false;
        }
      }
    }
    return true;
  }

  bool meets(const Box& part) const {
    return !while_within(part, [](Int3 /*cell*/, int /*place*/) { return false; });
  }

 private:
  struct Member {
    int column;
    int place;
  };

  std::size_t row_of(int j, int k) const {
    return static_cast<std::size_t>(k - box_.lo[2]) * box_.extent(1) + (j - box_.lo[1]);
  }

  Box box_;
  std::vector<Member> members_;
  std::vector<std::size_t> row_starts_;  ///< Up to the last row that has a member, and its end.
};

}  // namespace poisson3d
