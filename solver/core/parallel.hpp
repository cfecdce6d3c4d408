#pragma once

// Walking boxes of nodes on the host.

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

#include "solver/core/chunks.hpp"
#include "solver/core/host_array.hpp"
#include "solver/core/lattice.hpp"
#include "solver/core/stage.hpp"

namespace poisson3d {

/// Calls `work(i)` for each i below `count`, on all threads. Of several exceptions the one with
/// the least i is thrown, so a message does not depend on timing.
template <class Work>
void parallel_for(Index count, Work&& work) {
  std::exception_ptr error;
  std::atomic<Index> failed_at = count;
  const Index chunk = std::max<Index>(count / 1024, 1);
#pragma omp parallel for schedule(dynamic, chunk) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    if (i > failed_at.load(std::memory_order_relaxed)) continue;
    try {
      work(i);
      if (i % chunk == 0) Stage::report(static_cast<double>(i) / static_cast<double>(count));
    } catch (...) {
#pragma omp critical(parallel_for_error)
      if (i < failed_at) {
        failed_at = i;
        error = std::current_exception();
      }
    }
  }
  if (error) std::rethrow_exception(error);
}

/// Calls `work(block, first, end)` for runs of `length` numbers below `count`, on all threads.
template <class Work>
void parallel_for_blocks(Index count, Index length, Work&& work) {
  parallel_for(divide_up(count, length), [&](Index block) {
    work(block, block * length, std::min(block * length + length, count));
  });
}

/// The lists, one after another. It clears them.
template <class T>
HostArray<T> concatenated(std::vector<std::vector<T>>& lists) {
  constexpr std::size_t fewest_for_threads = 1 << 13;
  std::vector<std::size_t> starts{0};
  for (const std::vector<T>& list : lists) starts.push_back(starts.back() + list.size());
  HostArray<T> all(starts.back());
#pragma omp parallel for schedule(dynamic) if (all.size() >= fewest_for_threads)
  for (std::size_t i = 0; i < lists.size(); ++i)
    std::ranges::copy(std::exchange(lists[i], {}), all.data() + starts[i]);
  lists.clear();
  return all;
}

/// What `work(i, found)` appends for each i below `count`, in that order and in several lists. It
/// runs on all threads.
template <class T, class Work>
std::vector<std::vector<T>> collect_in_lists(Index count, Work&& work) {
  const Index length = std::max<Index>(count / 256, 256);
  std::vector<std::vector<T>> lists(static_cast<std::size_t>(divide_up(count, length)));
  parallel_for_blocks(count, length, [&](Index block, Index first, Index end) {
    std::vector<T> found;
    for (Index i = first; i < end; ++i) work(i, found);
    lists[block] = std::move(found);
  });
  return lists;
}

/// The same as one list.
template <class T, class Work>
HostArray<T> parallel_collect(Index count, Work&& work) {
  std::vector<std::vector<T>> lists = collect_in_lists<T>(count, work);
  return concatenated(lists);
}

/// A value for each thread of a `parallel_for`.
template <class T>
class PerThread {
 public:
  T& own() { return slots_[omp_get_thread_num()].value; }

  template <class Visit>
  void for_each(Visit&& visit) {
    for (Slot& slot : slots_) visit(slot.value);
  }

 private:
  struct alignas(128) Slot {  // No two share a line of the cache.
    T value;
  };

  std::vector<Slot> slots_{static_cast<std::size_t>(omp_get_max_threads())};
};

/// Calls `visit(node, index)` for each node of a box and its linear index, on all threads.
template <class Visit>
void parallel_for_each_node(const Box& box, Visit&& visit) {
  if (box.empty()) return;
  parallel_for(box.size() / box.extent(0), [&](Index row) {
    Index index = row * box.extent(0);
    for (Int3 at = box.node(index); at[0] < box.hi[0]; ++at[0]) visit(at, index++);
  });
}

/// Assembly sees a periodic axis as two walls with half a cell each, and adds the halves up. This
/// calls `visit(image)` for `box` itself, and for each box of repeated nodes that adds to it.
template <class Visit>
void for_each_image(const Lattice& lattice, const Box& box, Visit&& visit) {
  for_each_node(Box::of({2, 2, 2}), [&](Int3 repeated) {
    Box image = box;
    for (int axis = 0; axis < 3; ++axis) {
      if (repeated[axis] == 0) continue;
      if (!lattice.periodic[axis] || box.lo[axis] > 0) return;
      image = image.with(axis, lattice.count[axis], lattice.count[axis] + 1);
    }
    visit(image);
  });
}

/// Calls `visit(source, target)` for the parts of `box`: the one within `count`, which is its own
/// source, and those that reach past it, which repeat the start of an axis.
template <class Visit>
void for_each_repeat(Int3 count, const Box& box, Visit&& visit) {
  for_each_node(Box::of({2, 2, 2}), [&](Int3 repeated) {
    Box source = box.intersection(Box::of(count));
    Box target = source;
    for (int axis = 0; axis < 3; ++axis) {
      if (repeated[axis] == 0) continue;
      source = source.with(axis, 0, box.hi[axis] - count[axis]);
      target = target.with(axis, count[axis], box.hi[axis]);
    }
    if (!source.empty()) visit(source, target);
  });
}

}  // namespace poisson3d
