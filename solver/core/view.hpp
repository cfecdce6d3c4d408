#pragma once

#include <type_traits>

#include "solver/core/node.hpp"

namespace poisson3d {

/// A kernel's handle on a `Field`. It shows no pointer, and only a field makes a full one, so a
/// host pointer cannot reach a kernel.
///
/// Nothing may write to the elements of a `View<const T>` while a kernel reads through it: the
/// GPU then uses its read-only cache, and may move loads ahead of stores.
template <class T>
class View {
 public:
  using Element = std::conditional_t<std::is_const_v<T>, std::remove_const_t<T>, T&>;

  /// An empty view, for an optional argument.
  View() = default;

  template <class U>
  requires std::is_same_v<const U, T> POISSON_HD View(const View<U>& other)
      : data_(other.data_), layout_(other.layout_) {}

  POISSON_HD explicit operator bool() const { return data_ != nullptr; }
  POISSON_HD const Box& box() const { return layout_.box; }

  /// The same elements, for a domain whose layout starts at a later plane.
  View from_plane(int plane) const {
    const Box& all = layout_.box;
    return {data_ + (plane - all.lo[2]) * layout_.plane,
            {all.with(2, plane, all.hi[2]), layout_.pitch, layout_.plane}};
  }

  /// The node's own element, and its neighbour's. The field must have the domain's layout.
  POISSON_HD Element operator[](const Node& n) const { return element(n.offset_); }
  POISSON_HD Element beside(const Node& n, int side) const {
    return element(n.offset_, n.steps_[side]);
  }

  /// The same for the node that lies some planes below, in a field that may have fewer planes.
  POISSON_HD Element lowered(const Node& n, int planes) const {
    return element(n.offset_ - planes * layout_.plane);
  }
  POISSON_HD Element lowered_beside(const Node& n, int planes, int side) const {
    return element(n.offset_ - planes * layout_.plane, n.steps_[side]);
  }

  /// Any element of a field of any layout; the node shows that the caller is a kernel.
  POISSON_HD Element at(const Node& /*caller*/, Int3 node) const {
    return element(layout_.offset(node));
  }
  POISSON_HD Element item(const Node& /*caller*/, Index index) const { return element(index); }

  /// A GPU thread walks along z, and would wait for memory at each plane. This starts the element
  /// that it will need two planes further up on its way to the cache.
  POISSON_HD void prefetch(const Node& n) const { prefetch_after(n.offset_); }
  POISSON_HD void prefetch(const Node& /*caller*/, Int3 node) const {
    prefetch_after(layout_.offset(node));
  }
  /// A CPU thread that goes through a list of indices would wait for each element. This starts one
  /// that is listed some way after `place`.
  POISSON_HD void prefetch_listed([[maybe_unused]] const View<const int>& list,
                                  [[maybe_unused]] Index place) const {
#ifndef __CUDA_ARCH__
    constexpr int entries_ahead = 256;
    __builtin_prefetch(data_ +
                       list.data_[smaller<Index>(place + entries_ahead, list.box().hi[0] - 1)]);
#endif
  }

 private:
  friend struct BackendAccess;
  template <class U>
  friend class View;
  template <class U>
  friend class Field;

  View(T* data, const Layout& layout) : data_(data), layout_(layout) {}

  POISSON_HD Element element(Index offset, Index step = 0) const {
    T* const address = (data_ + offset) + step;
#ifdef __CUDA_ARCH__
    if constexpr (std::is_const_v<T> && std::is_arithmetic_v<T>) {
      return __ldg(address);
    } else {
      return *address;
    }
#else
    return *address;
#endif
  }

  POISSON_HD void prefetch_after([[maybe_unused]] Index offset) const {
#ifdef __CUDA_ARCH__
    constexpr int planes_ahead = 2;  // More would crowd each other out of the cache.
    if (data_ == nullptr) return;
    // The address may lie outside the field: a prefetch never faults.
    asm("prefetch.global.L2 [%0];" ::"l"(data_ + offset + planes_ahead * layout_.plane));
#endif
  }

  T* data_ = nullptr;
  Layout layout_;
};

template <class... T>
POISSON_HD void prefetch(const Node& n, const View<T>&... views) {
  (views.prefetch(n), ...);
}

}  // namespace poisson3d
