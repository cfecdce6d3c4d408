#include "solver/core/host_array.hpp"

namespace poisson3d {

void prepare_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t small_page = 4096;
  ask_for_huge_pages(memory, bytes);
  if (bytes <= 8 * huge_page) return;
#pragma omp parallel for schedule(static)
  for (std::size_t offset = 0; offset < bytes; offset += small_page)
    static_cast<volatile char*>(memory)[offset] = 0;
}

}  // namespace poisson3d
