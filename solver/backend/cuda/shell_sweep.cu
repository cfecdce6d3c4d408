// Several Jacobi sweeps on the four layers of nodes along a wall. A thread holds a short line
// across the wall in registers, and reads its neighbours' lines from shared memory.
//
// Where two layers meet, the later axis takes the nodes. So the nodes of a layer lie beyond the
// reach of a later axis's walls, and its lines need only the terms of the earlier ones.

#include "solver/backend/access.hpp"
#include "solver/backend/cuda/shell.cuh"

namespace poisson3d::gpu {
namespace {

constexpr int halo = Shell::thickness;
constexpr int line_length = Shell::thickness + 2 * halo;
constexpr int tile_side = 32;
constexpr int threads = tile_side * tile_side;
constexpr int own_side = tile_side - 2 * halo;

template <class Real>
constexpr std::size_t shared_bytes = sizeof(Real) * line_length* threads;

/// What all the lines across one wall have in common. Bit i of a mask stands for a line's node i.
struct Layer {
  Box box;                                   ///< The nodes that are written.
  std::array<int, line_length> stored{};     ///< The index that holds each node.
  std::array<Index, line_length> offsets{};  ///< The way there in memory, from index 0.
  unsigned owned = 0;
  bool is_near_charges = false;
  int on_wall = -1;  ///< The node that has this wall's face terms, if any has.
};

template <class Real>
struct ShellPass {
  Pass<Real> pass;
  Layout layout;
  MarkedNodes irregular;
  std::array<Unfolded, 3> axes;
  std::array<Layer, 2> layers;  ///< On the two walls across one axis. Either may be empty.
  CheckSlot slot;
};

/// The wall terms of a line that lies in another wall. Few do, so these take no registers: they
/// stay apart from the `Line`, in the thread's local memory, and are not cleared.
template <class Real>
struct TermsAlongLine {
  Real grounds[line_length], inflows[line_length];
};

/// One thread's line along `Axis`. It meets no fixed wall, since the other one is far away.
template <class Real, int Axis>
class Line {
 public:
  __device__ Line(const ShellPass<Real>& shell, const Layer& layer, TermsAlongLine<Real>& along)
      : shell_(shell), layer_(layer), along_(along) {
    const Pass<Real>& pass = shell.pass;
    const auto [a, b] = axes_across(Axis);
    const int tiles_across = divide_up(layer.box.extent(a), own_side);
    const int column = static_cast<int>(threadIdx.x) % tile_side - halo;
    const int row = static_cast<int>(threadIdx.x) / tile_side - halo;
    const int tile = static_cast<int>(blockIdx.x) / 2;
    at_[a] = layer.box.lo[a] + tile % tiles_across * own_side + column;
    at_[b] = layer.box.lo[b] + tile / tiles_across * own_side + row;
    is_own_ = column >= 0 && column < own_side && row >= 0 && row < own_side &&
              layer.box.spans(a, at_[a]) && layer.box.spans(b, at_[b]);
    at_[a] = shell.axes[a].fold(at_[a]);
    at_[b] = shell.axes[b].fold(at_[b]);
    is_free_ = shell.axes[a].is_free(at_[a]) && shell.axes[b].is_free(at_[b]);
    start_ = shell.layout.offset(at_);
#pragma unroll
    for (int i = 0; i < line_length; ++i) values_[i] = pass.u ? read(pass.u, i) : 0;

    if (layer.is_near_charges) {
#pragma unroll 1
      for (int i = 0; i < line_length; ++i)
        searched_ |= shell.irregular.contains(node(i)) ? 1U << i : 0U;
    }
    const unsigned earlier_walls = side_bit(lower_side(Axis)) - 1;
    lies_in_wall_ = is_free_ && (pass.walls.touched(at_) & earlier_walls) != 0;
    if (lies_in_wall_) {
#pragma unroll 1
      for (int i = 1; i < line_length - 1; ++i) {
        const WallTerm<Real> term = find_wall_term(i);
        along.grounds[i] = term.ground;
        along.inflows[i] = term.inflow;
      }
    } else if (layer.on_wall >= 0) {
      term_ = find_wall_term(layer.on_wall);
    }
  }

  /// A tile's outermost lines get wrong neighbours, and lie in its halo. So does one more node at
  /// each end of a line with each sweep. The nodes' old values stay in `old`, a tile apart.
  template <int Stage>
  __device__ __forceinline__ void sweep(Real* old) {
    constexpr int first = Stage + 1;
    constexpr int end = line_length - first;
    const Pass<Real>& pass = shell_.pass;
    const Relaxation<Real>& relax = pass.steps[Stage];
    __syncthreads();
#pragma unroll
    for (int i = first; i < end; ++i) old[i * threads] = values_[i];
    __syncthreads();
    const int row = static_cast<int>(threadIdx.x) / tile_side;
    if (!is_free_ || row < first || row >= tile_side - first) return;
    Real before = values_[Stage];
#pragma unroll
    for (int i = first; i < end; ++i) {
      std::array<Real, 3> sums;
      sums[Axis] = before + values_[i + 1];
      sums[axes_across(Axis)[0]] = old[i * threads - 1] + old[i * threads + 1];
      sums[axes_across(Axis)[1]] = old[i * threads - tile_side] + old[i * threads + tile_side];
      before = values_[i];
      values_[i] = relax.blend(before, sums[0], sums[1], sums[2]);
    }
    if (pass.load.dense) {
#pragma unroll
      for (int i = first; i < end; ++i)
        values_[i] = relax.add_source(values_[i], read(pass.load.dense, i));
    }
    const auto add_wall_term = [&](int i, const WallTerm<Real>& term) {
      if ((searched_ >> i & 1) == 0)
        values_[i] = relax.add_wall_term(pass.load, term, values_[i], old[i * threads]);
    };
    if (lies_in_wall_) {
#pragma unroll
      for (int i = first; i < end; ++i) add_wall_term(i, {along_.grounds[i], along_.inflows[i]});
    } else {
#pragma unroll
      for (int i = halo; i < line_length - halo; i += Shell::thickness - 1) {
        if (i == layer_.on_wall) add_wall_term(i, term_);
      }
    }
    add_searched_terms(relax, searched_ & ((1U << end) - (1U << first)), old);
  }

  /// Returns the largest change that the last sweep made to this thread's own nodes.
  __device__ Real store(const Real* old) const {
    Real change = 0;
#pragma unroll
    for (int i = halo; i < line_length - halo; ++i) {
      if (!is_own_ || (layer_.owned >> i & 1) == 0) continue;
      BackendAccess::data(shell_.pass.next)[start_ + layer_.offsets[i]] = values_[i];
      change = larger(change, magnitude(values_[i] - old[i * threads]));
    }
    return change;
  }

 private:
  __device__ __forceinline__ void add_searched_terms(const Relaxation<Real>& relax, unsigned nodes,
                                                     const Real* old) {
    for (; nodes != 0; nodes &= nodes - 1) {
      // Registers cannot be indexed, so the node is picked out and put back by comparisons.
      const int chosen = __ffs(static_cast<int>(nodes)) - 1;
      Real value = 0;
#pragma unroll
      for (int i = 0; i < line_length; ++i) value = i == chosen ? values_[i] : value;
      value = relax.add_irregular(shell_.pass.load, shell_.pass.walls, BackendAccess::any_node(),
                                  node(chosen), value, old[chosen * threads]);
#pragma unroll
      for (int i = 0; i < line_length; ++i) values_[i] = i == chosen ? value : values_[i];
    }
  }

  __device__ WallTerm<Real> find_wall_term(int i) const {
    return WallTerm<Real>::at(shell_.pass.load, shell_.pass.walls, BackendAccess::any_node(),
                              node(i));
  }
  __device__ Real read(const View<const Real>& field, int i) const {
    return __ldg(BackendAccess::data(field) + start_ + layer_.offsets[i]);
  }
  __device__ Int3 node(int i) const {
    Int3 at = at_;
    at[Axis] = layer_.stored[i];
    return at;
  }

  const ShellPass<Real>& shell_;
  const Layer& layer_;
  const TermsAlongLine<Real>& along_;
  Int3 at_{};  ///< The stored place across the line, at index 0 along it.
  Index start_;
  bool is_own_, is_free_, lies_in_wall_;
  unsigned searched_ = 0;  ///< The nodes that may hold point charges.
  WallTerm<Real> term_;    ///< Of the one node on the layer's wall.
  Real values_[line_length];
};

template <class Real, int Axis>
__global__ void __launch_bounds__(threads, 1)
    sweep_shell(const __grid_constant__ ShellPass<Real> shell) {
  // The walls take turns, since one row's end lies beside the next one's start in memory.
  const Layer& layer = shell.layers[blockIdx.x % 2];
  if (shell.slot.batch_has_ended() || layer.box.empty()) return;
  extern __shared__ float4 room[];
  Real* const old = reinterpret_cast<Real*>(room) + threadIdx.x;
  TermsAlongLine<Real> along;
  Line<Real, Axis> line(shell, layer, along);
  line.template sweep<0>(old);
  line.template sweep<1>(old);
  if (shell.pass.depth > 2) line.template sweep<2>(old);
  if (shell.pass.depth > 3) line.template sweep<3>(old);
  shell.slot.template raise<threads>(line.store(old));
}

Layer layer_on(int side, const Domain& domain, const Shell& shell, const Box& written,
               unsigned sides_with_terms) {
  const int axis = axis_of(side);
  Layer layer{shell.layer(side, written)};
  if (layer.box.empty()) return layer;
  const int first = shell.first_of_layer(side) - halo;
  const std::array<Index, 3> strides{1, domain.layout.pitch, domain.layout.plane};
  for (int i = 0; i < line_length; ++i) {
    layer.stored[i] = Unfolded::of(domain, axis).fold(first + i);
    layer.offsets[i] = layer.stored[i] * strides[axis];
    if (layer.box.spans(axis, first + i)) layer.owned |= 1U << i;
    if (domain.irregular.hull().spans(axis, layer.stored[i])) layer.is_near_charges = true;
  }
  if (has_side(sides_with_terms, side))
    layer.on_wall = is_upper(side) ? line_length - 1 - halo : halo;
  return layer;
}

template <class Real, int Axis>
void launch_across(Context& context, const Domain& domain, const Shell& shell,
                   ShellPass<Real> arguments) {
  const Box written = shell.inside(arguments.pass.written(domain), Axis + 1);
  for (int end = 0; end < 2; ++end)
    arguments.layers[end] =
        layer_on(lower_side(Axis) + end, domain, shell, written, arguments.pass.walls.sides);
  if (arguments.layers[0].box.empty() && arguments.layers[1].box.empty()) return;
  const auto [a, b] = axes_across(Axis);
  const int blocks =
      2 * divide_up(written.extent(a), own_side) * divide_up(written.extent(b), own_side);
  check(cudaFuncSetAttribute(sweep_shell<Real, Axis>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes<Real>),
        "reserving shared memory");
  sweep_shell<Real, Axis><<<blocks, threads, shared_bytes<Real>, context.stream()>>>(arguments);
  check(cudaGetLastError(), "launching the Jacobi sweep");
}

}  // namespace

template <class Real>
std::optional<Shell> Shell::of(const Context& context, const Domain& domain, const Faces& walls) {
  // Below this, the further launches cost more than the faster feed gains.
  constexpr Index fewest_nodes_without_terms = 1 << 23;
  constexpr int fewest_across = 32;
  constexpr std::size_t for_the_reduction = 2048;
  if ((walls.sides == 0 && domain.box.size() < fewest_nodes_without_terms) ||
      shared_bytes<Real> + for_the_reduction > context.properties().sharedMemPerBlockOptin)
    return std::nullopt;
  Shell shell{walls.sides, domain.box.with(2, 0, walls.count[2])};
  for (int axis = 0; axis < 2; ++axis) {
    const Unfolded along = Unfolded::of(domain, axis);
    if (!along.fixed_below()) shell.sides |= side_bit(lower_side(axis));
    if (!along.fixed_above()) shell.sides |= side_bit(upper_side(axis));
  }
  for (int side = 0; side < side_count; ++side) {
    if (has_side(shell.sides, side) && shell.nodes.extent(axis_of(side)) < fewest_across)
      return std::nullopt;
  }
  return shell.sides != 0 ? std::optional(shell) : std::nullopt;
}

template <class Real>
void launch_shell_pass(Context& context, const Domain& domain, const Shell& shell,
                       const Pass<Real>& pass, const CheckSlot& slot) {
  const ShellPass<Real> arguments{
      pass,
      domain.layout,
      domain.irregular,
      {Unfolded::of(domain, 0), Unfolded::of(domain, 1), Unfolded::of(domain, 2)},
      {},
      slot};
  launch_across<Real, 0>(context, domain, shell, arguments);
  launch_across<Real, 1>(context, domain, shell, arguments);
  launch_across<Real, 2>(context, domain, shell, arguments);
}

template std::optional<Shell> Shell::of<float>(const Context&, const Domain&, const Faces&);
template std::optional<Shell> Shell::of<double>(const Context&, const Domain&, const Faces&);
template void launch_shell_pass(Context&, const Domain&, const Shell&, const Pass<float>&,
                                const CheckSlot&);
template void launch_shell_pass(Context&, const Domain&, const Shell&, const Pass<double>&,
                                const CheckSlot&);

}  // namespace poisson3d::gpu
