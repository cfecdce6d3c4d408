#pragma once

#include "solver/core/view.hpp"

namespace poisson3d {

/// The back ends' key to nodes and pointers. Nothing outside `solver/backend` may include this.
struct BackendAccess {
  template <class T>
  static POISSON_HD T* data(const View<T>& view) {
    return view.data_;
  }

  template <class T>
  static POISSON_HD const Layout& layout(const View<T>& view) {
    return view.layout_;
  }

  /// Any node of a domain.
  static POISSON_HD Node node(const Domain& domain, Int3 at) {
    const unsigned sides = domain.sides(0, at[0]) | domain.sides(1, at[1]) | domain.sides(2, at[2]);
    const bool irregular = (sides & domain.irregular_sides) != 0 || domain.irregular.contains(at);
    return {at, domain.layout.offset(at), steps(domain, at), sides, irregular};
  }

  /// The node `distance` after `first` in its row. It must be regular and at neither end of the
  /// row; the compiler then sees constant neighbours, and can vectorise.
  static POISSON_HD Node inner_node(const Node& first, int distance) {
    const auto& steps = first.steps_;
    return {{first.at_[0] + distance, first.at_[1], first.at_[2]},
            first.offset_ + distance,
            {-1, 1, steps[2], steps[3], steps[4], steps[5]},
            first.sides_ & ~axis_bits(0),
            false};
  }

  /// The node `distance` planes above `first`. It must be regular and at neither end of its column,
  /// and a plane's size must fit an int; the compiler then needs one instruction for an address.
  static POISSON_HD Node column_node(const Node& first, int distance, int plane) {
    const auto step = [&](int side) -> Index { return static_cast<int>(first.steps_[side]); };
    return {{first.at_[0], first.at_[1], first.at_[2] + distance},
            first.offset_ + Index{distance} * plane,
            {step(0), step(1), step(2), step(3), -plane, plane},
            first.sides_ & ~axis_bits(2),
            false};
  }

  /// For tuned kernels, which address lists and other fields by position alone.
  static POISSON_HD Node any_node() { return {{}, 0, {}, 0, true}; }

 private:
  static POISSON_HD std::array<Index, side_count> steps(const Domain& domain, Int3 at) {
    const Index pitch = domain.layout.pitch;
    const Index plane = domain.layout.plane;
    return {domain.step(0, at[0]),         domain.step(1, at[0]),
            domain.step(2, at[1]) * pitch, domain.step(3, at[1]) * pitch,
            domain.step(4, at[2]) * plane, domain.step(5, at[2]) * plane};
  }
};

}  // namespace poisson3d
