// One Jacobi sweep in one pass.

#include "solver/backend/cuda/walk.cuh"

namespace poisson3d::gpu {
namespace {

constexpr int planes_ahead = 3;
constexpr int most_planes = 16;

template <class Real>
class Walker {
 public:
  static constexpr int V = Vector<Real>::size;

  __device__ Walker(const Walk<Real>& walk, const Pass<Real>& pass)
      : domain_(walk.domain), pass_(pass), path_(walk) {
    const Box& hull = domain_.irregular.hull();
    for (int c = 0; c < V; ++c) {
      const unsigned bit = path_.free & 1U << c;
      if (pass.walls.touched({path_.i + c, path_.j, -1}) != 0) on_wall_ |= bit;
      if (hull.spans(0, path_.i + c) && hull.spans(1, path_.j)) near_charges_ |= bit;
    }
  }

  __device__ Real run() const {
    const Index plane = domain_.layout.plane;
    Index at = domain_.layout.offset({path_.i, path_.j, path_.first});
    Vector<Real> below = vector_at(at + domain_.step(lower_side(2), path_.first) * plane);
    Vector<Real> centre = vector_at(at);
    Real change = 0;
    for (int k = path_.first; k < path_.end; ++k, at += plane) {
      if (k + planes_ahead <= path_.end) {
        prefetch_vector(pass_.u, at + planes_ahead * plane);
        prefetch_vector(pass_.load.dense, at + (planes_ahead - 1) * plane);
      }
      const Vector<Real> above = vector_at(at + domain_.step(upper_side(2), k) * plane);
      Vector<Real> out = blend(at, below, centre, above);
      add_irregular(k, centre, out);
#pragma unroll
      for (int c = 0; c < V; ++c) {
        const bool is_free = (path_.free >> c & 1) != 0;
        if (!is_free) out.at[c] = centre.at[c];
        if (is_free) change = larger(change, magnitude(out.at[c] - centre.at[c]));
      }
      if (path_.free != 0)
        *reinterpret_cast<Vector<Real>*>(BackendAccess::data(pass_.next) + at) = out;
      below = centre;
      centre = above;
    }
    return change;
  }

 private:
  __device__ Vector<Real> vector_at(Index at) const {
    return pass_.u ? load_vector(pass_.u, at) : Vector<Real>{};
  }

  __device__ Vector<Real> blend(Index at, const Vector<Real>& below, const Vector<Real>& centre,
                                const Vector<Real>& above) const {
    const Relaxation<Real>& relax = pass_.steps[0];
    const bool dense = static_cast<bool>(pass_.load.dense);
    const Vector<Real> source = dense ? load_vector(pass_.load.dense, at) : Vector<Real>{};
    const Vector<Real> south = vector_at(at + path_.south);
    const Vector<Real> north = vector_at(at + path_.north);
    const Vector<Real> west = path_.to_west(pass_.u, at, centre);
    const Vector<Real> east = path_.to_east(pass_.u, at, centre);
    Vector<Real> out;
#pragma unroll
    for (int c = 0; c < V; ++c) {
      const Real value = relax.blend(centre.at[c], west.at[c] + east.at[c],
                                     south.at[c] + north.at[c], below.at[c] + above.at[c]);
      out.at[c] = dense ? relax.add_source(value, source.at[c]) : value;
    }
    return out;
  }

  __device__ void add_irregular(int k, const Vector<Real>& centre, Vector<Real>& out) const {
    unsigned special = pass_.walls.touched({-1, -1, k}) != 0 ? path_.free : on_wall_;
    if (near_charges_ != 0 && domain_.irregular.touches_row(path_.j, k)) special |= near_charges_;
    if (special == 0) return;
#pragma unroll
    for (int c = 0; c < V; ++c) {
      if ((special >> c & 1) == 0) continue;
      out.at[c] = pass_.steps[0].add_irregular(pass_.load, pass_.walls, BackendAccess::any_node(),
                                               {path_.i + c, path_.j, k}, out.at[c], centre.at[c]);
    }
  }

  const Domain& domain_;
  const Pass<Real>& pass_;
  const Path<Real, false> path_;
  unsigned on_wall_ = 0, near_charges_ = 0;  ///< A bit for each column.
};

template <class Real>
__global__ void __launch_bounds__(Walk<Real>::threads, 4)
    sweep_single(const __grid_constant__ Walk<Real> walk, const __grid_constant__ Pass<Real> pass,
                 const __grid_constant__ CheckSlot slot) {
  if (slot.batch_has_ended()) return;
  slot.raise<Walk<Real>::threads>(Walker<Real>(walk, pass).run());
}

}  // namespace

template <class Real>
void launch_single_pass(Context& context, const Domain& domain, const Pass<Real>& pass,
                        const CheckSlot& slot) {
  const Box box = pass.written(domain);
  const auto walk = Walk<Real>::over(domain.planes(box.lo[2], box.hi[2]), most_planes);
  sweep_single<<<walk.blocks(), Walk<Real>::threads, 0, context.stream()>>>(walk, pass, slot);
  check(cudaGetLastError(), "launching the Jacobi sweep");
}

template void launch_single_pass(Context&, const Domain&, const Pass<float>&, const CheckSlot&);
template void launch_single_pass(Context&, const Domain&, const Pass<double>&, const CheckSlot&);

}  // namespace poisson3d::gpu
