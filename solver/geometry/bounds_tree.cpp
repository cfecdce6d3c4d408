#include "solver/geometry/bounds_tree.hpp"

#include <algorithm>

namespace poisson3d {

struct BoundsTree::Builder {
  /// Smaller branches are not worth a thread.
  static constexpr std::size_t leaves_of_a_task = 20'000;

  struct Member {
    Vec3 centre;
    int leaf;
  };

  const std::vector<Leaf>* leaves;
  std::vector<Branch>* branches;

  // The members are halved along the axis on which their centres spread the most.
  void add(std::span<Member> members, std::size_t place) const {
    if (members.size() == 1) {
      const Leaf& leaf = (*leaves)[members.front().leaf];
      (*branches)[place] = {leaf.bounds, 1, leaf.number};
      return;
    }
    Bounds centres = Bounds::nowhere();
    for (const Member& member : members) centres = centres.hull(Bounds::at(member.centre));
    const int axis =
        std::ranges::max(std::array{0, 1, 2}, {}, [&](int a) { return centres.width(a); });
    const std::size_t half = members.size() / 2;
    std::ranges::nth_element(members, members.begin() + std::ssize(members) / 2, {},
                             [axis](const Member& member) { return member.centre[axis]; });
    if (half > leaves_of_a_task) {
#pragma omp task
      add(members.first(half), place + 1);
      add(members.subspan(half), place + 2 * half);
#pragma omp taskwait
    } else {
      add(members.first(half), place + 1);
      add(members.subspan(half), place + 2 * half);
    }
    (*branches)[place] = {(*branches)[place + 1].bounds.hull((*branches)[place + 2 * half].bounds),
                          2 * static_cast<int>(members.size()) - 1};
  }
};

BoundsTree::BoundsTree(const std::vector<Leaf>& leaves) {
  if (leaves.empty()) return;
  std::vector<Builder::Member> members;
  members.reserve(leaves.size());
  for (const Leaf& leaf : leaves) {
    Vec3 centre = leaf.bounds.centre();
    std::ranges::replace_if(
        centre, [](double x) { return !std::isfinite(x); }, 0);
    members.push_back({centre, static_cast<int>(members.size())});
  }
  branches_.resize(2 * leaves.size() - 1);
  const Builder builder{&leaves, &branches_};
  if (leaves.size() <= 2 * Builder::leaves_of_a_task) {
    builder.add(members, 0);
    return;
  }
#pragma omp parallel
#pragma omp single
  builder.add(members, 0);
}

std::vector<int> BoundsTree::common_labels(std::span<const int> labels) const {
  std::vector<int> common(branches_.size());
  for (std::size_t place = branches_.size(); place-- > 0;) {
    if (branches_[place].size == 1) {
      common[place] = labels[branches_[place].number];
    } else {
      const int first = common[place + 1];
      common[place] = first == common[place + 1 + branches_[place + 1].size] ? first : -1;
    }
  }
  return common;
}

}  // namespace poisson3d
