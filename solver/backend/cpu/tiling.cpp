#include "solver/backend/cpu/tiling.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace poisson3d::cpu {
namespace {

constexpr int narrowest_band = 12;

/// What a thread's planes in flight may take: most of a core's second-level cache. Where that is
/// small, the halos of narrow bands would cost more than using the third.
Index cache_bytes() {
  static const Index bytes =
      std::clamp<Index>(sysconf(_SC_LEVEL2_CACHE_SIZE) / 5 * 4, 640 << 10, largest_cache_bytes);
  return bytes;
}

/// An odd number of cache lines keeps rows from looking alike to the cache.
Index ring_pitch(const Layout& layout, std::size_t element_bytes) {
  const auto line = static_cast<Index>(64 / element_bytes);
  return (divide_up(layout.pitch, line) | 1) * line;
}

/// The rows of a band whose planes in flight fit the cache.
Index band_rows(const Layout& layout, std::size_t element_bytes, int depth) {
  const Index row_bytes = ring_pitch(layout, element_bytes) * static_cast<Index>(element_bytes);
  return cache_bytes() / row_bytes / (2 * depth + 1) - Index{2} * (depth - 1);
}

}  // namespace

int Tiling::depth_for(const Domain& domain, std::size_t element_bytes) {
  // Two fields that fit the threads' caches gain nothing from depth, and lose its halos.
  const Index field_bytes = domain.box.size() * static_cast<Index>(element_bytes);
  if (2 * field_bytes <= cache_bytes() * omp_get_max_threads()) return 1;
  int depth = best_depth;
  while (depth > 1 &&
         band_rows(domain.layout, element_bytes, depth) < narrowest_band + 2 * (depth - 1))
    --depth;
  return depth;
}

Tiling Tiling::of(const Layout& layout, const Box& box, std::size_t element_bytes, int depth) {
  const int threads = omp_get_max_threads();
  const auto widest =
      static_cast<int>(std::max<Index>(band_rows(layout, element_bytes, depth), narrowest_band));
  int bands = divide_up(box.extent(1), widest);
  int chunks = threads / std::gcd(threads, bands);
  if (box.extent(2) < 4 * depth * chunks) {
    chunks = std::clamp(box.extent(2) / (2 * depth), 1, threads);
    bands = round_up(bands, divide_up(threads, chunks));
  }
  return {depth, divide_up(box.extent(1), bands), divide_up(box.extent(2), chunks),
          ring_pitch(layout, element_bytes)};
}

}  // namespace poisson3d::cpu
