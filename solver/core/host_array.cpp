#include "solver/core/host_array.hpp"

#include <algorithm>
#include <cstring>

namespace poisson3d {
namespace {

/// Calls `work(offset, bytes)` for the pieces of a block.
template <class Work>
void for_each_piece(std::size_t bytes, Work work) {
  constexpr std::size_t piece = std::size_t{1} << 15;
#pragma omp parallel for schedule(static) if (bytes > 8 * piece)
  for (std::size_t offset = 0; offset < bytes; offset += piece) {
    work(offset, std::min(piece, bytes - offset));
  }
}

}  // namespace

void copy_on_all_threads(void* to, const void* from, std::size_t bytes) {
  for_each_piece(bytes, [&](std::size_t offset, std::size_t size) {
    std::memcpy(static_cast<char*>(to) + offset, static_cast<const char*>(from) + offset, size);
  });
}

void clear_on_all_threads(void* memory, std::size_t bytes) {
  for_each_piece(bytes, [&](std::size_t offset, std::size_t size) {
    std::memset(static_cast<char*>(memory) + offset, 0, size);
  });
}

void prepare_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t small_page = 4096;
  ask_for_huge_pages(memory, bytes);
  if (bytes <= 8 * huge_page) return;
#pragma omp parallel for schedule(static)
  for (std::size_t offset = 0; offset < bytes; offset += small_page)
    static_cast<volatile char*>(memory)[offset] = 0;
}

}  // namespace poisson3d
