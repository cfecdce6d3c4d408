// One Jacobi sweep in one pass. A thread walks along z with 16 bytes of a row in registers. It gets
// its x neighbours by shuffle and its y neighbours from the cache, so warps never wait for each
// other.

#include "solver/backend/access.hpp"
#include "solver/backend/cuda/sweep.cuh"

namespace poisson3d::gpu {
namespace {

constexpr int lanes = 32;
constexpr int rows = 8;
constexpr int threads = lanes * rows;
constexpr int planes_ahead = 3;

template <class Real>
struct SinglePass {
  Domain domain;
  Pass<Real> pass;
  CheckSlot slot;
  int vectors;  ///< In a row.
  int planes;   ///< For each thread.
};

template <class Real>
class Walker {
 public:
  static constexpr int V = Vector<Real>::size;

  /// Threads past the box repeat its last vector, so that all can take part in shuffles.
  __device__ explicit Walker(const SinglePass<Real>& p) : p_(p), box_(p.domain.box) {
    const int strips = divide_up(p.vectors, lanes);
    const int vector =
        static_cast<int>(blockIdx.x) % strips * lanes + static_cast<int>(threadIdx.x) % lanes;
    const int j = box_.lo[1] + static_cast<int>(blockIdx.x) / strips * rows +
                  static_cast<int>(threadIdx.x) / lanes;
    is_active_ = vector < p.vectors && j < box_.hi[1];
    i_ = smaller(vector, p.vectors - 1) * V;
    j_ = smaller(j, box_.hi[1] - 1);
    last_ = box_.hi[0] - 1 - i_;
    const auto pitch = static_cast<int>(p.domain.layout.pitch);
    south_ = p.domain.step(lower_side(1), j_) * pitch;
    north_ = p.domain.step(upper_side(1), j_) * pitch;
    const int lane = static_cast<int>(threadIdx.x) % lanes;
    west_ = i_ == 0 ? (box_.lo[0] == 0 ? p.domain.beyond[0] : 0) : lane == 0 ? -1 : shuffled;
    east_ = last_ < V ? p.domain.beyond[1] - i_ : lane == lanes - 1 ? V : shuffled;
    for (int c = 0; c < V; ++c) {
      if (!is_active_ || !box_.spans(0, i_ + c)) continue;
      free_ |= 1U << c;
      if (p.pass.walls.touched({i_ + c, j_, -1}) != 0) on_wall_ |= 1U << c;
      if (p.domain.irregular.hull().spans(0, i_ + c) && p.domain.irregular.hull().spans(1, j_))
        near_charges_ |= 1U << c;
    }
  }

  __device__ Real run(int first, int end) const {
    const Index plane = p_.domain.layout.plane;
    Index at = p_.domain.layout.offset({i_, j_, first});
    Vector<Real> below = vector_at(at + p_.domain.step(lower_side(2), first) * plane);
    Vector<Real> centre = vector_at(at);
    Real change = 0;
    for (int k = first; k < end; ++k, at += plane) {
      if (k + planes_ahead <= end) prefetch(p_.pass.u, at + planes_ahead * plane);
      if (k + planes_ahead <= end) prefetch(p_.pass.load.dense, at + (planes_ahead - 1) * plane);
      const Vector<Real> above = vector_at(at + p_.domain.step(upper_side(2), k) * plane);
      Vector<Real> out = blend(at, below, centre, above);
      add_irregular(k, centre, out);
#pragma unroll
      for (int c = 0; c < V; ++c) {
        if ((free_ >> c & 1) == 0) out.at[c] = centre.at[c];
        if ((free_ >> c & 1) != 0) change = larger(change, magnitude(out.at[c] - centre.at[c]));
      }
      if (is_active_)
        *reinterpret_cast<Vector<Real>*>(BackendAccess::data(p_.pass.next) + at) = out;
      below = centre;
      centre = above;
    }
    return change;
  }

 private:
  static constexpr int shuffled = 1 << 30;

  static __device__ void prefetch(const View<const Real>& field, Index at) {
    if (field) asm("prefetch.global.L2 [%0];" ::"l"(BackendAccess::data(field) + at));
  }
  static __device__ Vector<Real> load(const View<const Real>& field, Index at) {
    const float4 bits = __ldg(reinterpret_cast<const float4*>(BackendAccess::data(field) + at));
    Vector<Real> vector;
    memcpy(&vector, &bits, sizeof vector);
    return vector;
  }
  __device__ Vector<Real> vector_at(Index at) const {
    return p_.pass.u ? load(p_.pass.u, at) : Vector<Real>{};
  }
  __device__ Real beside(Index at, int step, Real from_lane) const {
    if (step == shuffled) return from_lane;
    return p_.pass.u ? __ldg(BackendAccess::data(p_.pass.u) + at + step) : 0;
  }

  __device__ Vector<Real> blend(Index at, const Vector<Real>& below, const Vector<Real>& centre,
                                const Vector<Real>& above) const {
    const Relaxation<Real>& relax = p_.pass.steps[0];
    const bool dense = static_cast<bool>(p_.pass.load.dense);
    const Vector<Real> source = dense ? load(p_.pass.load.dense, at) : Vector<Real>{};
    const Vector<Real> south = vector_at(at + south_);
    const Vector<Real> north = vector_at(at + north_);
    const Real west = beside(at, west_, __shfl_up_sync(~0U, centre.at[V - 1], 1));
    const Real east = beside(at, east_, __shfl_down_sync(~0U, centre.at[0], 1));
    Vector<Real> out;
#pragma unroll
    for (int c = 0; c < V; ++c) {
      const Real x_sum = (c > 0 ? centre.at[c > 0 ? c - 1 : 0] : west) +
                         (c < V - 1 && c != last_ ? centre.at[c < V - 1 ? c + 1 : 0] : east);
      const Real value =
          relax.blend(centre.at[c], x_sum, south.at[c] + north.at[c], below.at[c] + above.at[c]);
      out.at[c] = dense ? relax.add_source(value, source.at[c]) : value;
    }
    return out;
  }

  __device__ void add_irregular(int k, const Vector<Real>& centre, Vector<Real>& out) const {
    unsigned special = p_.pass.walls.touched({-1, -1, k}) != 0 ? free_ : on_wall_;
    if (near_charges_ != 0 && p_.domain.irregular.touches_row(j_, k)) special |= near_charges_;
    if (special == 0) return;
#pragma unroll
    for (int c = 0; c < V; ++c) {
      if ((special >> c & 1) == 0) continue;
      out.at[c] =
          p_.pass.steps[0].add_irregular(p_.pass.load, p_.pass.walls, BackendAccess::any_node(),
                                         {i_ + c, j_, k}, out.at[c], centre.at[c]);
    }
  }

  const SinglePass<Real>& p_;
  const Box& box_;
  bool is_active_;
  int i_, j_;
  int last_;                                            ///< The column of the row's last free node.
  int west_, east_, south_, north_;                     ///< The steps to the neighbours.
  unsigned free_ = 0, on_wall_ = 0, near_charges_ = 0;  ///< A bit for each column.
};

template <class Real>
__global__ void __launch_bounds__(threads, 4)
    sweep_single(const __grid_constant__ SinglePass<Real> p) {
  if (p.slot.batch_has_ended()) return;
  const int first = p.domain.box.lo[2] + static_cast<int>(blockIdx.y) * p.planes;
  p.slot.template raise<threads>(
      Walker<Real>(p).run(first, smaller(first + p.planes, p.domain.box.hi[2])));
}

}  // namespace

template <class Real>
void launch_single_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                        const CheckSlot& slot) {
  constexpr int most_chunks = 65535;
  const Box box = pass.written(domain);
  const int vectors = divide_up(box.hi[0], Vector<Real>::size);
  const int planes = larger(static_cast<int>(std::clamp<Index>(box.size() >> 19, 2, 16)),
                            divide_up(box.extent(2), most_chunks));
  const dim3 blocks(divide_up(vectors, lanes) * divide_up(box.extent(1), rows),
                    divide_up(box.extent(2), planes));
  sweep_single<<<blocks, threads, 0, context.stream()>>>(
      SinglePass<Real>{domain.planes(box.lo[2], box.hi[2]), pass, slot, vectors, planes});
  check(cudaGetLastError(), "launching the Jacobi sweep");
}

template void launch_single_pass(Context&, const Domain&, const Pass<float>&, const CheckSlot&);
template void launch_single_pass(Context&, const Domain&, const Pass<double>&, const CheckSlot&);

}  // namespace poisson3d::gpu
