#pragma once

#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "solver/backend/backend.hpp"
#include "solver/core/host_array.hpp"

namespace poisson3d {

enum class Contents { zeros, unset };

/// An array in a back end's memory. It shows no pointer: kernels reach it through views, and the
/// host through copies. The back end must outlive it.
template <class T>
class Field {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// An empty field, whose views are empty too.
  Field() = default;

  Field(Backend& backend, const Layout& layout, Contents contents = Contents::zeros)
      : Field() {  // So that the memory is released if the clearing is interrupted.
    backend_ = &backend;
    layout_ = layout;
    if (bytes() == 0) return;
    data_ = static_cast<T*>(backend.acquire(bytes()));
    if (contents == Contents::zeros) clear();
  }

  /// A list with a copy of `values`.
  template <class Allocator = std::allocator<T>>
  Field(Backend& backend, const std::vector<T, Allocator>& values)
      : Field(backend, Layout::list(static_cast<Index>(values.size())), Contents::unset) {
    write(layout_.box, values);
  }

  Field(Field&& other) noexcept { swap(*this, other); }
  Field& operator=(Field&& other) noexcept {
    Field taken(std::move(other));
    swap(*this, taken);
    return *this;
  }
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  ~Field() {
    if (data_ != nullptr) backend_->release(data_, bytes());
  }

  friend void swap(Field& a, Field& b) noexcept {
    std::swap(a.backend_, b.backend_);
    std::swap(a.layout_, b.layout_);
    std::swap(a.data_, b.data_);
  }

  explicit operator bool() const { return data_ != nullptr; }
  const Layout& layout() const { return layout_; }
  std::size_t bytes() const { return static_cast<std::size_t>(layout_.size()) * sizeof(T); }

  View<T> view() & { return {data_, layout_}; }
  View<const T> view() const& { return {data_, layout_}; }
  /// The view would outlive the memory.
  void view() && = delete;

  void clear() {
    if (data_ != nullptr) backend_->clear(data_, bytes());
  }

  void copy_from(const Field& other) {
    if (other.layout_.box != layout_.box || other.bytes() != bytes()) {
      throw std::logic_error("copy between fields of different layouts");
    }
    if (data_ != nullptr) backend_->copy(data_, other.data_, bytes());
  }

  /// Copies a box of the field from, or to, host values in (z, y, x) order.
  void write(const Box& box, std::span<const T> values) {
    if (check(box, values.size())) backend_->upload(region(box), values.data());
  }
  void read(const Box& box, std::span<T> values) const {
    if (check(box, values.size())) backend_->download(values.data(), region(box));
  }
  std::vector<T> read(const Box& box) const {
    std::vector<T> values;
    reserve_in_huge_pages(values, static_cast<std::size_t>(box.size()));
    values.resize(static_cast<std::size_t>(box.size()));
    read(box, values);
    return values;
  }
  std::vector<T> read() const { return read(layout_.box); }

 private:
  /// Returns whether there is anything to copy.
  bool check(const Box& box, std::size_t count) const {
    if (static_cast<Index>(count) != box.size() ||
        box.intersection(layout_.box).size() != box.size()) {
      throw std::logic_error("copy of a box that does not match its field or its values");
    }
    return count > 0;
  }

  Backend::Region region(const Box& box) const {
    const auto size = [](Index count) { return static_cast<std::size_t>(count) * sizeof(T); };
    return {data_ + layout_.offset(box.lo),
            size(box.extent(0)),
            size(layout_.pitch),
            size(layout_.plane),
            box.extent(1),
            box.extent(2)};
  }

  Backend* backend_ = nullptr;
  Layout layout_;
  T* data_ = nullptr;
};

}  // namespace poisson3d
