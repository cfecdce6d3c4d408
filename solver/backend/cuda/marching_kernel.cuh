#pragma once

// The tuned Jacobi kernel. A block takes a tile of x and y and marches along z with several sweeps
// in flight, each one plane behind the last, so a pass reads and writes memory once.
//
// A thread holds a patch of a few rows of 16 bytes. For each sweep it keeps two planes of its patch
// in registers. x neighbours come by shuffle, and y neighbours through shared memory, with one
// barrier a plane. Planes ahead arrive by asynchronous copies into a ring in shared memory.

#include <cuda_pipeline_primitives.h>

#include "solver/backend/cuda/march.cuh"

namespace poisson3d::gpu {

template <class Real, int Depth, bool Dense, class Shape>
class Marcher {
 public:
  static constexpr int V = Vector<Real>::size;
  static constexpr int R = Shape::rows;
  static constexpr int threads = Shape::threads;
  static constexpr int source_slots = Dense ? Shape::ahead + Depth : 0;
  static constexpr int shared_bytes =
      16 * threads * ((Shape::ahead + source_slots) * R + 4 * Depth);
  static constexpr unsigned all_nodes = ~0U >> (32 - R * V);

  struct Patch {
    Vector<Real> row[R];
  };

  __device__ Marcher(const March<Real>& m, Vector<Real>* shared, int tile, int first, int end)
      : m_(m),
        foot_(m, tile % m.x.count, tile / m.x.count, threadIdx.x % Shape::lanes,
              threadIdx.x / Shape::lanes),
        first_(first),
        end_(end),
        ring_(shared + threadIdx.x),
        sources_(ring_ + Shape::ahead * R * threads),
        edges_(sources_ + source_slots * R * threads) {}

  /// Returns the largest change that the last sweep made to this thread's nodes, if measured.
  __device__ Real run() {
    Patch below[Depth] = {};
    Patch centre[Depth] = {};
    const int start = first_ - Depth;
    for (int step = 0; step < Shape::ahead; ++step) fetch(start + step, step);
    const bool holds_fixed = __any_sync(~0U, foot_.fixed != 0);
#pragma unroll 1
    for (int step = 0; step < end_ + Depth - start; ++step) {
      const int front = start + step;
      __pipeline_wait_prior(Shape::ahead - 1);
      Patch above = m_.pass.u ? read(ring_, step % Shape::ahead) : Patch{};
      const bool is_special = front - Depth < m_.z.lo || front > m_.z.hi ||
                              (foot_.first_charge < front && front - Depth <= foot_.last_charge);
      if (__any_sync(~0U, is_special)) {
        advance<Care::all>(step, front, below, centre, above);
      } else if (holds_fixed) {
        advance<Care::fixed>(step, front, below, centre, above);
      } else {
        advance<Care::none>(step, front, below, centre, above);
      }
      fetch(front + Shape::ahead, step + Shape::ahead);
      if (front - Depth >= first_) store(front - Depth, above, below[Depth - 1]);
      __syncthreads();
    }
    return change_;
  }

 private:
  /// What a warp's nodes may need besides the stencil. Without branches between the sweeps, their
  /// instructions overlap.
  enum class Care { none, fixed, all };

  /// Takes each sweep one plane on. `above` comes as the new plane of u, and leaves as the result.
  template <Care care>
  __device__ __forceinline__ void advance(int step, int front, Patch (&below)[Depth],
                                          Patch (&centre)[Depth], Patch& above) const {
#pragma unroll
    for (int stage = 0; stage < Depth; ++stage) {
      Patch swept = sweep(stage, step, below[stage], centre[stage], above);
      if constexpr (care == Care::fixed) hold(foot_.fixed, centre[stage], swept);
      if constexpr (care == Care::all)
        mend(m_.pass.steps[stage], front - stage - 1, centre[stage], swept);
      below[stage] = centre[stage];
      centre[stage] = above;
      above = swept;
    }
#pragma unroll
    for (int stage = 0; stage < Depth; ++stage) {
      edge(stage, step + 1, 0)[0] = centre[stage].row[0];
      edge(stage, step + 1, 1)[0] = centre[stage].row[R - 1];
    }
  }

  /// The first (0) or last (1) row of this thread's patch, as its y neighbours see it at `step`.
  __device__ Vector<Real>* edge(int stage, int step, int which) const {
    return edges_ + ((stage * 2 + (step & 1)) * 2 + which) * threads;
  }

  static __device__ Patch read(const Vector<Real>* ring, int slot) {
    Patch patch;
#pragma unroll
    for (int r = 0; r < R; ++r) patch.row[r] = ring[(slot * R + r) * threads];
    return patch;
  }

  /// Starts the copies that `step` will need: plane k of u, and the source's plane below it.
  __device__ void fetch(int k, int step) const {
    if (foot_.is_needed && k < end_ + Depth) {
      if (m_.pass.u) copy(ring_, step % Shape::ahead, m_.pass.u, k);
      if constexpr (Dense) copy(sources_, step % source_slots, m_.pass.load.dense, k - 1);
    }
    __pipeline_commit();
  }

  __device__ void copy(Vector<Real>* ring, int slot, const View<const Real>& field, int k) const {
    const Real* plane =
        BackendAccess::data(field) + (m_.z.fold(k) - m_.layout.box.lo[2]) * m_.layout.plane;
    Vector<Real>* to = ring + slot * R * threads;
    if (foot_.is_whole) {
#pragma unroll
      for (int r = 0; r < R; ++r) {
        __pipeline_memcpy_async(to + r * threads, plane + (foot_.row[r] + foot_.i), 16);
      }
      return;
    }
#pragma unroll 1
    for (int c = 0; c < V; ++c) {
      const Real* column = plane + foot_.stored_column(m_, c);
#pragma unroll
      for (int r = 0; r < R; ++r) {
        __pipeline_memcpy_async(to[r * threads].at + c, column + foot_.row[r], sizeof(Real));
      }
    }
  }

  /// One sweep of one plane. A tile's outermost nodes get wrong neighbours, and lie in its halo.
  __device__ Patch sweep(int stage, int step, const Patch& below, const Patch& centre,
                         const Patch& above) const {
    const Relaxation<Real>& relax = m_.pass.steps[stage];
    const int thread = static_cast<int>(threadIdx.x);
    const Vector<Real> south = edge(stage, step, 1)[thread >= Shape::lanes ? -Shape::lanes : 0];
    const Vector<Real> north =
        edge(stage, step, 0)[thread < threads - Shape::lanes ? Shape::lanes : 0];
    Patch out;
#pragma unroll
    for (int r = 0; r < R; ++r) {
      const Real* mid = centre.row[r].at;
      const Real west = __shfl_up_sync(~0U, mid[V - 1], 1);
      const Real east = __shfl_down_sync(~0U, mid[0], 1);
      const Real* before = r > 0 ? centre.row[r > 0 ? r - 1 : 0].at : south.at;
      const Real* after = r < R - 1 ? centre.row[r < R - 1 ? r + 1 : 0].at : north.at;
      Vector<Real> source{};
      if constexpr (Dense) {
        source = sources_[((step + source_slots - stage) % source_slots * R + r) * threads];
      }
#pragma unroll
      for (int c = 0; c < V; ++c) {
        const Real x_sum = (c > 0 ? mid[c > 0 ? c - 1 : 0] : west) +
                           (c < V - 1 ? mid[c < V - 1 ? c + 1 : 0] : east);
        const Real value = relax.blend(mid[c], x_sum, before[c] + after[c],
                                       below.row[r].at[c] + above.row[r].at[c]);
        out.row[r].at[c] = Dense ? relax.add_source(value, source.at[c]) : value;
      }
    }
    return out;
  }

  static __device__ __forceinline__ void hold(unsigned fixed, const Patch& centre, Patch& out) {
    for_each_node([&](int node, int r, int c) {
      out.row[r].at[c] = (fixed >> node & 1) != 0 ? centre.row[r].at[c] : out.row[r].at[c];
    });
  }

  /// Holds the fixed nodes of plane k, and adds its point charges.
  __device__ void mend(const Relaxation<Real>& relax, int k, const Patch& centre,
                       Patch& out) const {
    k = m_.z.fold(k);
    const unsigned fixed = m_.z.is_free(k) ? foot_.fixed : all_nodes;
    unsigned irregular = foot_.first_charge <= k && k <= foot_.last_charge ? foot_.charged : 0;
    hold(fixed, centre, out);
    for (irregular &= ~fixed; irregular != 0; irregular &= irregular - 1) {
      // Registers cannot be indexed, so the node is picked out and put back by comparisons.
      const int chosen = __ffs(static_cast<int>(irregular)) - 1;
      Real value = 0;
      Real old = 0;
      for_each_node([&](int node, int r, int c) {
        value = node == chosen ? out.row[r].at[c] : value;
        old = node == chosen ? centre.row[r].at[c] : old;
      });
      value = add_irregular(m_, relax, {foot_.i + chosen % V, foot_.j + chosen / V, k}, value, old);
      for_each_node([&](int node, int r, int c) {
        out.row[r].at[c] = node == chosen ? value : out.row[r].at[c];
      });
    }
  }

  static __device__ __noinline__ Real add_irregular(const March<Real>& m,
                                                    const Relaxation<Real>& relax, Int3 at,
                                                    Real value, Real old) {
    return relax.add_irregular(m.pass.load, m.pass.walls, BackendAccess::any_node(),
                               {m.x.axis.fold(at[0]), m.y.axis.fold(at[1]), at[2]}, value, old);
  }

  __device__ void store(int k, const Patch& values, const Patch& before) {
    if (foot_.owned == 0) return;
    Real* plane =
        BackendAccess::data(m_.pass.next) + (k - m_.layout.box.lo[2]) * m_.layout.plane + foot_.i;
    if (foot_.is_whole) {
#pragma unroll
      for (int r = 0; r < R; ++r) {
        if ((foot_.owned >> (r * V) & 1) == 0) continue;
        *reinterpret_cast<Vector<Real>*>(plane + foot_.row[r]) = values.row[r];
      }
    } else {
      for_each_node([&](int node, int r, int c) {
        if ((foot_.owned >> node & 1) != 0) plane[foot_.row[r] + c] = values.row[r].at[c];
      });
    }
    if (m_.slot.change == nullptr) return;
    const unsigned counted = foot_.owned & ~foot_.fixed;
    for_each_node([&](int node, int r, int c) {
      const Real change = magnitude(values.row[r].at[c] - before.row[r].at[c]);
      if ((counted >> node & 1) != 0) change_ = larger(change_, change);
    });
  }

  template <class Visit>
  static __device__ __forceinline__ void for_each_node(Visit&& visit) {
#pragma unroll
    for (int node = 0; node < R * V; ++node) visit(node, node / V, node % V);
  }

  const March<Real>& m_;
  const Footprint<Real, R> foot_;
  const int first_, end_;
  Vector<Real>* const ring_;
  Vector<Real>* const sources_;
  Vector<Real>* const edges_;
  Real change_ = 0;
};

template <class Real, int Depth, bool Dense, class Shape>
__global__ void __launch_bounds__(Shape::threads, 1)
    sweep_marching(const __grid_constant__ March<Real> march) {
  if (march.slot.batch_has_ended()) return;
  extern __shared__ float4 shared[];
  Real change = 0;
  march.order.for_each_stretch(blockIdx.x, [&](int tile, int first, int end) {
    Marcher<Real, Depth, Dense, Shape> marcher(march, reinterpret_cast<Vector<Real>*>(shared), tile,
                                               first, end);
    change = larger(change, marcher.run());
  });
  march.slot.template raise<Shape::threads>(change);
}

template <class Real, int Depth, bool Dense, class Shape>
void launch_march(Context& context, const March<Real>& march) {
  constexpr int bytes = Marcher<Real, Depth, Dense, Shape>::shared_bytes;
  const auto kernel = sweep_marching<Real, Depth, Dense, Shape>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "reserving shared memory");
  kernel<<<march.order.blocks, Shape::threads, bytes, context.stream()>>>(march);
  check(cudaGetLastError(), "launching the Jacobi sweep");
}

}  // namespace poisson3d::gpu
