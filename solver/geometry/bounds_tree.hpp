#pragma once

#include <span>
#include <vector>

#include "solver/geometry/bounds.hpp"

namespace poisson3d {

/// A bounding-volume tree over numbered boxes, so that finding those near a place costs the
/// logarithm of their number.
class BoundsTree {
 public:
  struct Leaf {
    Bounds bounds;
    int number = 0;
  };

  BoundsTree() = default;
  explicit BoundsTree(const std::vector<Leaf>& leaves);

  Bounds bounds() const { return branches_.empty() ? Bounds::nowhere() : branches_[0].bounds; }

  /// For each branch, the label that all of its leaves have, or else -1. `labels` goes by their
  /// numbers.
  std::vector<int> common_labels(std::span<const int> labels) const;

  /// Calls `visit(number)` for each leaf that passes `test(bounds, branch)`, as do all branches
  /// above it, in no set order, until it returns false.
  template <class Test, class Visit>
  void while_branches_pass(Test&& test, Visit&& visit) const {
    for (std::size_t next = 0; next < branches_.size();) {
      const Branch& branch = branches_[next];
      const bool passes = test(branch.bounds, next);
      if (passes && branch.size == 1 && !visit(branch.number)) return;
      next += passes ? 1 : branch.size;
    }
  }
  /// The same with `test(bounds)`. Bounds that hold others must pass if those do.
  template <class Test, class Visit>
  void while_passing(Test&& test, Visit&& visit) const {
    while_branches_pass([&](const Bounds& bounds, std::size_t) { return test(bounds); }, visit);
  }
  template <class Visit>
  void while_meeting(const Bounds& region, Visit&& visit) const {
    while_passing([&](const Bounds& bounds) { return bounds.meets(region); }, visit);
  }
  /// The same with `visit(number, bounds)`.
  template <class Visit>
  void while_leaves_meet(const Bounds& region, Visit&& visit) const {
    const Bounds* tested = nullptr;
    while_passing([&](const Bounds& bounds) { return (tested = &bounds)->meets(region); },
                  [&](int number) { return visit(number, *tested); });
  }
  template <class Visit>
  void for_each_meeting(const Bounds& region, Visit&& visit) const {
    while_meeting(region, [&](int number) { return visit(number), true; });
  }

 private:
  /// The tree is stored depth first: a branch is followed by all that it holds.
  struct Branch {
    Bounds bounds;
    int size = 1;    ///< The branches in it, itself included; 1 for a leaf.
    int number = 0;  ///< Of that leaf.
  };
  struct Builder;

  std::vector<Branch> branches_;
};

}  // namespace poisson3d
