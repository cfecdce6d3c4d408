#pragma once

#include <numeric>
#include <vector>

namespace poisson3d {

/// A union-find on the host, over the numbers below a count.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int root_of(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(int first, int second) { parents_[root_of(first)] = root_of(second); }

  /// The members of each set in rising order, and the sets in that of their first members.
  std::vector<std::vector<int>> sets() {
    std::vector<std::vector<int>> all;
    std::vector<int> places(parents_.size(), -1);
    for (int member = 0; member < std::ssize(parents_); ++member) {
      int& place = places[root_of(member)];
      if (place < 0) place = static_cast<int>(all.size());
      if (place == std::ssize(all)) all.emplace_back();
      all[place].push_back(member);
    }
    return all;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace poisson3d
