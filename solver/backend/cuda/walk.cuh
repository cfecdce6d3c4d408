#pragma once

// Tuned kernels of one pass. A thread walks along z with 16 bytes of a row in registers. It gets
// its x neighbours by shuffle and its y neighbours from the cache, so warps never wait for each
// other.

#include <algorithm>

#include "solver/backend/access.hpp"
#include "solver/backend/cuda/sweep.cuh"

namespace poisson3d::gpu {

/// Which threads take which nodes. Rows must be whole vectors.
template <class Real>
struct Walk {
  static constexpr int lanes = 32;
  static constexpr int rows = 8;
  static constexpr int threads = lanes * rows;
  /// Shorter rows would leave most of a warp idle.
  static constexpr int narrowest = 3 * lanes;

  Domain domain;
  int vectors;  ///< In a row.
  int planes;   ///< For each thread.

  static Walk over(const Domain& domain, int most_planes) {
    constexpr int most_chunks = 65535;
    const Box& box = domain.box;
    return {domain, divide_up(box.hi[0], Vector<Real>::size),
            larger(static_cast<int>(std::clamp<Index>(box.size() >> 19, 2, most_planes)),
                   divide_up(box.extent(2), most_chunks))};
  }

  dim3 blocks() const {
    return dim3(divide_up(vectors, lanes) * divide_up(domain.box.extent(1), rows),
                divide_up(domain.box.extent(2), planes));
  }
};

template <class T>
__device__ Vector<T> load_vector(const View<const T>& field, Index at) {
  const float4 bits = __ldg(reinterpret_cast<const float4*>(BackendAccess::data(field) + at));
  Vector<T> vector;
  memcpy(&vector, &bits, sizeof vector);
  return vector;
}

/// Stores those values whose bit is set in `columns`.
template <class T>
__device__ void store_vector(const View<T>& field, Index at, unsigned columns, Vector<T> values) {
  constexpr unsigned all = (1U << Vector<T>::size) - 1;
  T* const first = BackendAccess::data(field) + at;
  if ((columns & all) == all) {
    *reinterpret_cast<Vector<T>*>(first) = values;
    return;
  }
#pragma unroll
  for (int c = 0; c < Vector<T>::size; ++c) {
    if ((columns >> c & 1) != 0) first[c] = values.at[c];
  }
}

template <class T>
__device__ void prefetch_vector(const View<const T>& field, Index at) {
  if (field) asm("prefetch.global.L2 [%0];" ::"l"(BackendAccess::data(field) + at));
}

/// One thread's part of a walk. Threads past the box repeat its last vector, so that all can take
/// part in shuffles. `SkipsWall` is for a box that starts at column 1 and still wraps round.
template <class Real, bool SkipsWall>
struct Path {
  static constexpr int V = Vector<Real>::size;
  static constexpr int shuffled = 1 << 30;

  int i, j, first, end;
  int last;                      ///< The column of the row's last node.
  int west, east, south, north;  ///< The steps to the vector's neighbours.
  unsigned free = 0;             ///< A bit for each column that this thread updates.

  __device__ explicit Path(const Walk<Real>& walk) {
    constexpr int lanes = Walk<Real>::lanes;
    const Domain& domain = walk.domain;
    const Box& box = domain.box;
    const int strips = divide_up(walk.vectors, lanes);
    const int lane = static_cast<int>(threadIdx.x) % lanes;
    const int vector = static_cast<int>(blockIdx.x) % strips * lanes + lane;
    const int row = box.lo[1] + static_cast<int>(blockIdx.x) / strips * Walk<Real>::rows +
                    static_cast<int>(threadIdx.x) / lanes;
    i = smaller(vector, walk.vectors - 1) * V;
    j = smaller(row, box.hi[1] - 1);
    first = box.lo[2] + static_cast<int>(blockIdx.y) * walk.planes;
    end = smaller(first + walk.planes, box.hi[2]);
    last = box.hi[0] - 1 - i;
    const auto pitch = static_cast<int>(domain.layout.pitch);
    south = domain.step(lower_side(1), j) * pitch;
    north = domain.step(upper_side(1), j) * pitch;
    west = i == 0 ? domain.beyond[0] : lane == 0 ? -1 : shuffled;
    east = last < V ? domain.beyond[1] - i : lane == lanes - 1 ? V : shuffled;
    for (int c = 0; c < V; ++c) {
      if (vector < walk.vectors && row == j && box.spans(0, i + c)) free |= 1U << c;
    }
  }

  /// The neighbours of the columns of `centre`, which lies `at` in a field; 0 in an empty one.
  template <class T>
  __device__ Vector<T> to_west(const View<const T>& field, Index at,
                               const Vector<T>& centre) const {
    const T outer = beside(field, at, west, __shfl_up_sync(~0U, centre.at[V - 1], 1));
    Vector<T> values{outer};
#pragma unroll
    for (int c = 1; c < V; ++c) values.at[c] = centre.at[c - 1];
    if (SkipsWall && (free & 1) == 0) values.at[1] = outer;
    return values;
  }
  template <class T>
  __device__ Vector<T> to_east(const View<const T>& field, Index at,
                               const Vector<T>& centre) const {
    const T outer = beside(field, at, east, __shfl_down_sync(~0U, centre.at[0], 1));
    Vector<T> values;
#pragma unroll
    for (int c = 0; c < V; ++c)
      values.at[c] = c < V - 1 && c != last ? centre.at[(c + 1) % V] : outer;
    return values;
  }

 private:
  template <class T>
  static __device__ T beside(const View<const T>& field, Index at, int step, T from_lane) {
    if (step == shuffled) return from_lane;
    return field ? __ldg(BackendAccess::data(field) + at + step) : 0;
  }
};

}  // namespace poisson3d::gpu
