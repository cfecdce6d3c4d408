#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace poisson3d {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// For memory that is not yet touched. Faulting small pages in takes longer than filling them.
inline void ask_for_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    madvise(memory, bytes, MADV_HUGEPAGE);
}

/// Likewise, and has all threads fault a large block in, so that the one that fills it need not.
void prepare_pages(void* memory, std::size_t bytes);

/// As memcpy and memset.
void copy_on_all_threads(void* to, const void* from, std::size_t bytes);
void clear_on_all_threads(void* memory, std::size_t bytes);

/// Empties the list.
template <class T>
void reserve_in_huge_pages(std::vector<T>& list, std::size_t count) {
  list = std::vector<T>();
  list.reserve(count);
  prepare_pages(list.data(), count * sizeof(T));
}

/// For large arrays that are about to be filled. It does not clear them first.
template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}
  bool operator==(const BulkAllocator&) const = default;

  T* allocate(std::size_t count) {
    T* const memory = std::allocator<T>().allocate(count);
    prepare_pages(memory, count * sizeof(T));
    return memory;
  }
  void deallocate(T* memory, std::size_t count) { std::allocator<T>().deallocate(memory, count); }

  /// Copies are made as usual.
  void construct(T* /*place*/) { static_assert(std::is_trivially_copyable_v<T>); }
};

/// A vector whose new elements hold no values yet.
template <class T>
using HostArray = std::vector<T, BulkAllocator<T>>;

}  // namespace poisson3d
