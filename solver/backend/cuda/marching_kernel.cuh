#pragma once

// The tuned Jacobi kernel. A block takes a tile of x and y and marches along z with several sweeps
// in flight, each one plane behind the last, so a pass reads and writes memory once.
//
// A thread holds a patch of a few rows of 16 bytes. For each sweep it keeps two planes of its patch
// in registers. x neighbours come by shuffle, and y neighbours through shared memory, with one
// barrier a plane. A feed brings the planes ahead into a ring in shared memory.

#include "solver/backend/cuda/loop.cuh"
#include "solver/backend/cuda/march_feed.cuh"

namespace poisson3d::gpu {

template <int Depth, bool Dense, class Shape>
inline constexpr int marching_shared_bytes = 16 *
                                             ((Shape::ahead + (Dense ? Shape::ahead + Depth : 0)) *
                                                  Shape::vectors +
                                              4 * Depth * Shape::threads);

/// Whether a pass is that of multigrid's smoother.
template <int Depth, bool Dense>
inline constexpr bool is_smoothing = Depth == 3 && Dense;

/// `Plain` sweeps have a weight of 1, which spares one operation in seven.
template <class Real, int Depth, bool Dense, class Shape, class Feed, bool Plain>
class Marcher {
 public:
  __device__ Marcher(const March<Real>& m, const typename Feed::Maps& maps, Vector<Real>* shared,
                     int tile, int first, int end)
      : m_(m),
        foot_(m, tile),
        feed_(m, maps),
        first_(first),
        end_(end),
        first_front_(m.z.fixed_below() ? larger(first - Depth, m.z.before) : first - Depth),
        shared_(shared) {}

  /// Returns the largest change that the last sweep made to this thread's nodes, if measured.
  __device__ Real run() {
    const int end = end_ + Depth;
    int front = first_front_;
    for (int k = front; k < front + Shape::ahead; ++k) {
      fetch<Care::all>(k);
      for (int r = 0; r < R && !m_.pass.u; ++r) row_in(u_slot(step_of(k)), r) = {};
    }
    const bool holds_fixed = least_in_block<threads>(foot_.fixed != 0 ? 0 : 1) == 0;
    for (; front < end; ++front) {
      const int limit = smaller(least_in_block<threads>(next_special(front)), end);
      holds_fixed ? cruise<Care::fixed>(front, limit) : cruise<Care::none>(front, limit);
      if (front < end) advance<Care::all>(front);
    }
    return change_;
  }

  /// What `Project` yields for this thread's nodes, if that is wanted.
  __device__ Tally<1, 1> projection() const { return {{product_}, {largest_}}; }

 private:
  static constexpr int V = Vector<Real>::size;
  static constexpr int R = Shape::rows;
  static constexpr int threads = Shape::threads;
  static constexpr int source_slots = Dense ? Shape::ahead + Depth : 0;
  static constexpr unsigned all_nodes = ~0U >> (32 - R * V);

  struct Patch {
    Vector<Real> row[R];
  };

  /// What a block's nodes may need besides the stencil. The kernel is bound by the instructions
  /// that it issues, so the common cases have loops of their own.
  enum class Care { none, fixed, all };

  /// The first front from here on at which this thread meets a z wall or a point charge.
  __device__ int next_special(int front) const {
    if (front - Depth < m_.z.lo) return front;
    // The copy engine may read past a fixed wall.
    const int wall = m_.z.hi + (Feed::is_blockwide && m_.z.fixed_above() ? 1 : -Shape::ahead);
    return front - Depth <= foot_.last_charge ? smaller(foot_.first_charge + 1, wall) : wall;
  }

  template <Care care>
  __device__ __forceinline__ void cruise(int& front, int limit) {
    // Two steps at a time halve the moves between registers. With a density they would spill.
    constexpr int steps = Plain && !Dense ? 2 : 1;
#pragma unroll 1
    for (; front + steps <= limit; front += steps) {
#pragma unroll
      for (int step = 0; step < steps; ++step) advance<care>(front + step);
    }
  }

  /// Takes in plane `front` of u, and takes each sweep one plane on.
  template <Care care>
  __device__ __forceinline__ void advance(int front) {
    const unsigned step = step_of(front);
    feed_.wait(step);
    Patch above;
#pragma unroll
    for (int r = 0; r < R; ++r) above.row[r] = row_in(u_slot(step), r);
#pragma unroll
    for (int stage = 0; stage < Depth; ++stage) {
      Patch swept = sweep(stage, step, above);
      if constexpr (care == Care::fixed) hold(foot_.fixed, centre_[stage], swept);
      if constexpr (care == Care::all)
        mend(m_.pass.steps[stage], front - stage - 1, centre_[stage], swept);
      below_[stage] = centre_[stage];
      centre_[stage] = above;
      above = swept;
      edge(stage, step + 1, 0)[0] = centre_[stage].row[0];
      edge(stage, step + 1, 1)[0] = centre_[stage].row[R - 1];
    }
    if constexpr (!Feed::is_blockwide) fetch<care>(front + Shape::ahead);
    if (front - Depth >= first_) {
      store(front - Depth, above, below_[Depth - 1]);
      if constexpr (is_smoothing<Depth, Dense>) project(step, front - Depth, above);
    }
    __syncthreads();
    if constexpr (Feed::is_blockwide) fetch<care>(front + Shape::ahead);
  }

  __device__ unsigned step_of(int front) const { return front - first_front_; }

  // Shared memory holds the ring of u, that of the source, and then the patches' edges.
  __device__ Vector<Real>* u_slot(unsigned step) const {
    return shared_ + step % Shape::ahead * Shape::vectors;
  }
  __device__ Vector<Real>* source_slot(unsigned step) const {
    return shared_ + (Shape::ahead + step % larger(source_slots, 1)) * Shape::vectors;
  }
  static __device__ Vector<Real>& row_in(Vector<Real>* slot, int r) {
    return slot[Shape::first_vector() + r * Shape::lanes];
  }
  /// The first (0) or last (1) row of this thread's patch, as its y neighbours see it at `step`.
  __device__ Vector<Real>* edge(int stage, unsigned step, int which) const {
    return shared_ + (Shape::ahead + source_slots) * Shape::vectors +
           ((stage * 2 + (step & 1)) * 2 + which) * threads + threadIdx.x;
  }

  /// Asks for what front k will need: plane k of u, and the source's plane below it.
  template <Care care>
  __device__ __forceinline__ void fetch(int k) const {
    const auto stored = [&](int plane) { return care == Care::all ? m_.z.fold(plane) : plane; };
    const unsigned step = step_of(k);
    feed_.start(k < end_ + Depth, foot_,
                {step, stored(k), Dense ? stored(k - 1) : 0, u_slot(step), source_slot(step)});
  }

  /// One sweep of one plane. A tile's outermost nodes get wrong neighbours, and lie in its halo.
  __device__ __forceinline__ Patch sweep(int stage, unsigned step, const Patch& above) const {
    const Relaxation<Real>& relax = m_.pass.steps[stage];
    const Patch& centre = centre_[stage];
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
      if constexpr (Dense) source = row_in(source_slot(step + source_slots - stage), r);
#pragma unroll
      for (int c = 0; c < V; ++c) {
        const Real x_sum = (c > 0 ? mid[c > 0 ? c - 1 : 0] : west) +
                           (c < V - 1 ? mid[c < V - 1 ? c + 1 : 0] : east);
        const Real value = relax.add_neighbours(Plain ? relax.background : relax.own_part(mid[c]),
                                                x_sum, before[c] + after[c],
                                                below_[stage].row[r].at[c] + above.row[r].at[c]);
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
    Real* plane = BackendAccess::data(m_.pass.next) + m_.plane_offset(k) + foot_.i;
    if (Feed::is_blockwide || foot_.is_whole) {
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
    if (m_.slot.change == nullptr || !m_.measured.spans(2, k)) return;
    for_each_node([&](int node, int r, int c) {
      const Real change = magnitude(values.row[r].at[c] - before.row[r].at[c]);
      if ((foot_.counted >> node & 1) != 0) change_ = larger(change_, change);
    });
  }

  __device__ __forceinline__ void project(unsigned step, int k, const Patch& values) {
    if (m_.projections == nullptr) return;
    unsigned counted = foot_.counted;
    if (m_.unprojected_rows.spans(2, k)) {
#pragma unroll
      for (int r = 0; r < R; ++r) {
        if (m_.unprojected_rows.spans(1, foot_.j + r)) counted &= ~(((1U << V) - 1) << (r * V));
      }
    }
    for_each_node([&](int node, int r, int c) {
      if ((counted >> node & 1) == 0) return;
      const Real source = row_in(source_slot(step + source_slots - (Depth - 1)), r).at[c];
      product_ += static_cast<double>(source) * values.row[r].at[c];
      largest_ = larger(largest_, magnitude(values.row[r].at[c]));
    });
  }

  template <class Visit>
  static __device__ __forceinline__ void for_each_node(Visit&& visit) {
#pragma unroll
    for (int node = 0; node < R * V; ++node) visit(node, node / V, node % V);
  }

  const March<Real>& m_;
  const Footprint<Real, Shape> foot_;
  const Feed feed_;
  const int first_, end_;
  const int first_front_;  ///< Nothing lies beyond a fixed wall.
  Vector<Real>* const shared_;
  Patch below_[Depth] = {}, centre_[Depth] = {};
  Real change_ = 0;
  double product_ = 0;
  Real largest_ = 0;
};

template <class Real, int Depth, bool Dense, class Shape, class Feed, bool Plain>
__global__ void __launch_bounds__(Shape::threads, 1)
    sweep_marching(const __grid_constant__ March<Real> march,
                   const __grid_constant__ typename Feed::Maps maps) {
  if (march.slot.batch_has_ended()) return;
  extern __shared__ __align__(128) float4 shared[];
  Real change = 0;
  Tally<1, 1> projection;
  march.order.for_each_stretch(blockIdx.x, [&](int tile, int first, int end) {
    Marcher<Real, Depth, Dense, Shape, Feed, Plain> marcher(
        march, maps, reinterpret_cast<Vector<Real>*>(shared), tile, first, end);
    change = larger(change, marcher.run());
    if constexpr (is_smoothing<Depth, Dense>) projection.merge(marcher.projection());
  });
  march.slot.template raise<Shape::threads>(change);
  if constexpr (is_smoothing<Depth, Dense>) {
    if (march.projections == nullptr) return;
    projection = merge_block<Shape::threads>(projection);
    if (threadIdx.x == 0) march.projections[blockIdx.x] = projection;
  }
}

template <class Real, int Depth, bool Dense, class Shape, class Feed, bool Plain>
std::optional<Totals> launch_march(Context& context, March<Real> march) {
  constexpr int bytes = marching_shared_bytes<Depth, Dense, Shape>;
  const auto kernel = sweep_marching<Real, Depth, Dense, Shape, Feed, Plain>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "reserving shared memory");
  if (march.projects && is_smoothing<Depth, Dense>)
    march.projections =
        static_cast<Tally<1, 1>*>(context.scratch(march.order.blocks * sizeof(Tally<1, 1>)));
  kernel<<<march.order.blocks, Shape::threads, bytes, context.stream()>>>(march,
                                                                          Feed::Maps::of(march));
  check(cudaGetLastError(), "launching the Jacobi sweep");
  if (march.projections == nullptr) return std::nullopt;
  return merged(context, march.projections, march.order.blocks);
}

}  // namespace poisson3d::gpu
