// Point charges are sorted by their cells, and the first of each cell adds up the shares of all.
// Atomic additions would give other sums on each run.

#include <bit>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "solver/backend/access.hpp"
#include "solver/backend/cuda/context.cuh"

namespace poisson3d::gpu {
namespace {

constexpr int threads = 256;
using Key = std::uint64_t;
using Shares = std::array<double, 8>;

struct SortedCharges {
  const PlacedCharge* charges;
  int count;
  const Key* keys;
  /// For each block of charges that all lie in one cell, the sums of their shares. With those, no
  /// thread has a long way to go, however crowded a cell is.
  Shares* block_shares;

  __device__ PlacedCharge operator[](int place) const { return charges[place]; }
  __device__ bool starts_whole_block(int place) const {
    return place % threads == 0 && place + threads <= count &&
           keys[place] == keys[place + threads - 1];
  }
};

__device__ int own_place() { return static_cast<int>(blockIdx.x * threads + threadIdx.x); }

__global__ void list_cells(const PlacedCharge* charges, int count, Box nodes, Key* keys,
                           int* order) {
  const int place = own_place();
  if (place >= count) return;
  keys[place] = static_cast<Key>(nodes.linear_index(charges[place].node));
  order[place] = place;
}

/// They are read nine times, so they are put in order first.
__global__ void put_in_order(const PlacedCharge* charges, int count, const int* order,
                             PlacedCharge* sorted) {
  if (own_place() < count) sorted[own_place()] = charges[order[own_place()]];
}

__global__ void sum_whole_blocks(SortedCharges sorted) {
  if (!sorted.starts_whole_block(static_cast<int>(blockIdx.x) * threads)) return;
  using Reduce = cub::BlockReduce<double, threads>;
  __shared__ typename Reduce::TempStorage storage[8];
  const PlacedCharge own = sorted[own_place()];
#pragma unroll
  for (int corner = 0; corner < 8; ++corner) {
    const double sum = Reduce(storage[corner]).Sum(own.share(corner));
    if (threadIdx.x == 0) sorted.block_shares[blockIdx.x][corner] = sum;
  }
}

/// No two cells have the same node at the same corner.
__global__ void add_to_corner(SortedCharges sorted, Lattice lattice, int corner, double* field,
                              Layout layout) {
  const int first = own_place();
  if (first >= sorted.count || (first > 0 && sorted.keys[first - 1] == sorted.keys[first])) return;
  const Int3 at = sorted[first].corner(lattice, corner);
  if (!layout.box.contains(at)) return;
  double total = field[layout.offset(at)];
  for (int place = first; place < sorted.count && sorted.keys[place] == sorted.keys[first];) {
    const bool is_block = sorted.starts_whole_block(place);
    const double share =
        is_block ? sorted.block_shares[place / threads][corner] : sorted[place].share(corner);
    total = zero_if_cancelled(total + share, share);
    place += is_block ? threads : 1;
  }
  field[layout.offset(at)] = total;
}

}  // namespace

void spread(Context& context, const Spreading& spreading) {
  const PlacedCharge* const charges = BackendAccess::data(spreading.charges);
  const int count = spreading.count;
  const int blocks = divide_up(count, threads);
  const Box nodes = spreading.lattice.box();
  const cudaStream_t stream = context.stream();

  cub::DoubleBuffer<Key> keys;
  cub::DoubleBuffer<int> order;
  std::size_t sort_bytes = 0;
  const auto sort = [&](void* scratch) {
    const auto bits = static_cast<int>(std::bit_width(static_cast<Key>(nodes.size())));
    check(cub::DeviceRadixSort::SortPairs(scratch, sort_bytes, keys, order, count, 0, bits, stream),
          "sorting charges");
  };
  sort(nullptr);
  const std::size_t room = static_cast<std::size_t>(blocks) * threads;
  auto* const first_keys = static_cast<Key*>(
      context.scratch(room * (2 * sizeof(Key) + 2 * sizeof(int) + sizeof(PlacedCharge)) +
                      blocks * sizeof(Shares) + sort_bytes));
  auto* const first_order = reinterpret_cast<int*>(first_keys + 2 * room);
  auto* const in_order = reinterpret_cast<PlacedCharge*>(first_order + 2 * room);
  auto* const block_shares = reinterpret_cast<Shares*>(in_order + room);
  keys = {first_keys, first_keys + room};
  order = {first_order, first_order + room};

  list_cells<<<blocks, threads, 0, stream>>>(charges, count, nodes, first_keys, first_order);
  sort(block_shares + blocks);
  put_in_order<<<blocks, threads, 0, stream>>>(charges, count, order.Current(), in_order);
  const SortedCharges sorted{in_order, count, keys.Current(), block_shares};
  sum_whole_blocks<<<blocks, threads, 0, stream>>>(sorted);
  for (int corner = 0; corner < 8; ++corner) {
    add_to_corner<<<blocks, threads, 0, stream>>>(sorted, spreading.lattice, corner,
                                                  BackendAccess::data(spreading.field),
                                                  BackendAccess::layout(spreading.field));
  }
  check(cudaGetLastError(), "spreading charges");
}

}  // namespace poisson3d::gpu
