#pragma once

// Sorting long lists on all threads. No result depends on their count.

#include <functional>
#include <utility>

#include "solver/core/parallel.hpp"

namespace poisson3d {

/// More would cost each block of a list more counts than it has entries.
inline constexpr int most_buckets = 1024;

/// A stable counting sort of the numbers below `count`. It calls `place(i, position)` for each, and
/// returns the position at which each bucket starts, and then the count.
template <class BucketOf, class Place>
std::vector<Index> sort_into_buckets(Index count, int buckets, BucketOf&& bucket_of,
                                     Place&& place) {
  const Index length = larger<Index>(1 << 13, count / 256);
  std::vector<std::vector<Index>> next(static_cast<std::size_t>(divide_up(count, length)),
                                       std::vector<Index>(buckets));
  parallel_for_blocks(count, length, [&](Index block, Index first, Index end) {
    for (Index i = first; i < end; ++i) ++next[block][bucket_of(i)];
  });
  std::vector<Index> starts;
  Index total = 0;
  for (int bucket = 0; bucket < buckets; ++bucket) {
    starts.push_back(total);
    for (std::vector<Index>& counts : next) total += std::exchange(counts[bucket], total);
  }
  starts.push_back(total);
  parallel_for_blocks(count, length, [&](Index block, Index first, Index end) {
    for (Index i = first; i < end; ++i) place(i, next[block][bucket_of(i)]++);
  });
  return starts;
}

/// A stable sort by `key_of(entry)`: a tuple that starts with a number below `leads`, such as a
/// plane.
template <class Entry, class Allocator, class KeyOf>
void parallel_sort(std::vector<Entry, Allocator>& entries, int leads, KeyOf&& key_of) {
  constexpr std::size_t fewest_for_threads = 1 << 13;
  if (entries.size() < fewest_for_threads) {
    std::ranges::stable_sort(entries, {}, key_of);
    return;
  }
  const int leads_in_a_bucket = divide_up(leads, most_buckets);
  HostArray<Entry> sorted(entries.size());
  const std::vector<Index> starts = sort_into_buckets(
      std::ssize(entries), divide_up(leads, leads_in_a_bucket),
      [&](Index i) { return std::get<0>(key_of(entries[i])) / leads_in_a_bucket; },
      [&](Index i, Index position) { sorted[position] = entries[i]; });
  parallel_for(std::ssize(starts) - 1, [&](Index bucket) {
    const auto first = sorted.begin() + starts[bucket];
    const auto end = sorted.begin() + starts[bucket + 1];
    std::ranges::stable_sort(first, end, {}, key_of);
    std::copy(first, end, entries.begin() + starts[bucket]);
  });
}

}  // namespace poisson3d
