#pragma once

// The two ways in which the marching kernel's planes reach shared memory. A ring's slot holds one
// plane of a tile, row by row.

#include <cuda.h>
#include <cuda_pipeline_primitives.h>

#include "solver/backend/cuda/march.cuh"

namespace poisson3d::gpu {

/// A plane of u and one of the source, and the slots that they go to.
template <class Real>
struct Delivery {
  unsigned step;
  int u_plane, source_plane;
  Vector<Real>*u_slot, *source_slot;
};

/// Each thread copies its own patch. This works on any GPU, and unfolds any walls.
template <class Real, bool Dense, class Shape>
class ThreadFeed {
 public:
  struct Maps {
    static Maps of(const March<Real>& /*m*/) { return {}; }
  };
  static constexpr bool is_blockwide = false;

  __device__ ThreadFeed(const March<Real>& m, const Maps& /*maps*/) : m_(m) {}

  __device__ __forceinline__ void start(bool wanted, const Footprint<Real, Shape>& foot,
                                        const Delivery<Real>& next) const {
    if (wanted && foot.is_needed) {
      if (m_.pass.u) copy(foot, next.u_slot, m_.pass.u, next.u_plane);
      if constexpr (Dense) copy(foot, next.source_slot, m_.pass.load.dense, next.source_plane);
    }
    __pipeline_commit();
  }

  __device__ void wait(unsigned /*step*/) const { __pipeline_wait_prior(Shape::ahead - 1); }

 private:
  __device__ void copy(const Footprint<Real, Shape>& foot, Vector<Real>* slot,
                       const View<const Real>& field, int k) const {
    const Real* plane = BackendAccess::data(field) + m_.plane_offset(k);
    Vector<Real>* to = slot + Shape::first_vector();
    if (foot.is_whole) {
#pragma unroll
      for (int r = 0; r < Shape::rows; ++r)
        __pipeline_memcpy_async(to + r * Shape::lanes, plane + (foot.row[r] + foot.i), 16);
      return;
    }
#pragma unroll 1
    for (int c = 0; c < Vector<Real>::size; ++c) {
      const Real* column = plane + foot.stored_column(m_, c);
#pragma unroll
      for (int r = 0; r < Shape::rows; ++r)
        __pipeline_memcpy_async(to[r * Shape::lanes].at + c, column + foot.row[r], sizeof(Real));
    }
  }

  const March<Real>& m_;
};

/// Describes the tiles of a field to the copy engine.
CUtensorMap tensor_map(const void* data, std::size_t element_bytes, const Layout& layout, int width,
                       int height);

/// One thread asks the tensor memory accelerator for whole tiles, which spares the others its
/// instructions and registers. It needs compute capability 9, and fixed walls along x and y.
template <class Real, bool Dense, class Shape>
class TensorFeed {
 public:
  struct Maps {
    CUtensorMap u, source;

    static Maps of(const March<Real>& m) {
      const auto map = [&](const View<const Real>& field) {
        return field ? tensor_map(BackendAccess::data(field), sizeof(Real), m.layout, m.x.width,
                                  m.y.width)
                     : CUtensorMap{};
      };
      return {map(m.pass.u), map(m.pass.load.dense)};
    }
  };
  static constexpr bool is_blockwide = true;

  /// A barrier must follow before the first `wait`.
  __device__ TensorFeed(const March<Real>& m, const Maps& maps) : m_(m), maps_(maps) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x != 0) return;
    for (int step = 0; step < Shape::ahead; ++step)
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(arrival(step)) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  }

  TensorFeed(const TensorFeed&) = delete;
  __device__ ~TensorFeed() {
#if __CUDA_ARCH__ >= 900
    for (int step = 0; step < Shape::ahead && threadIdx.x == 0; ++step)
      asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(arrival(step)) : "memory");
#endif
  }

  __device__ __forceinline__ void start([[maybe_unused]] bool wanted,
                                        [[maybe_unused]] const Footprint<Real, Shape>& foot,
                                        [[maybe_unused]] const Delivery<Real>& next) const {
#if __CUDA_ARCH__ >= 900
    if (!wanted || threadIdx.x != 0) return;
    const int bytes = 16 * Shape::vectors * (static_cast<bool>(m_.pass.u) + Dense);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrival(next.step)),
                 "r"(bytes)
                 : "memory");
    const auto copy = [&](Vector<Real>* slot, const CUtensorMap& map, int k) {
      asm volatile(
          "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
          " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(slot)),
          "l"(&map), "r"(foot.i), "r"(foot.j), "r"(k - m_.layout.box.lo[2]), "r"(arrival(next.step))
          : "memory");
    };
    if (m_.pass.u) copy(next.u_slot, maps_.u, next.u_plane);
    if constexpr (Dense) copy(next.source_slot, maps_.source, next.source_plane);
#endif
  }

  __device__ void wait([[maybe_unused]] unsigned step) const {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
        " @!done bra again; }" ::"r"(arrival(step)),
        "r"(step / Shape::ahead & 1)
        : "memory");
#endif
  }

 private:
  static __device__ unsigned shared_address(const void* object) {
    return static_cast<unsigned>(__cvta_generic_to_shared(object));
  }
  /// The barrier on which a step's planes arrive.
  static __device__ unsigned arrival(unsigned step) {
    __shared__ std::uint64_t barriers[Shape::ahead];
    return shared_address(barriers + step % Shape::ahead);
  }

  const March<Real>& m_;
  const Maps& maps_;
};

}  // namespace poisson3d::gpu
