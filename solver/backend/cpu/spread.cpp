#include <span>

#include "solver/backend/access.hpp"
#include "solver/backend/cpu/operations.hpp"
#include "solver/backend/cpu/simd.hpp"
#include "solver/backend/host.hpp"

namespace poisson3d::cpu {
namespace {

/// Adds the shares of a charge that fall on a box of the field.
POISSON_HD void add_shares(const Spreading& spreading, const Box& own, const PlacedCharge& charge) {
  const Layout& layout = BackendAccess::layout(spreading.field);
  double* const field = BackendAccess::data(spreading.field);
  const auto add = [&](Index offset, int corner) {
    field[offset] = zero_if_cancelled(field[offset] + charge.share(corner), charge.share(corner));
  };
  if (Box{own.lo, own.last()}.contains(charge.node)) {
    const Index first = layout.offset(charge.node);
    POISSON_UNROLL
    for (int corner = 0; corner < 8; ++corner)
      add(first + (corner & 1) + (corner >> 1 & 1) * layout.pitch + (corner >> 2) * layout.plane,
          corner);
    return;
  }
  for (int corner = 0; corner < 8; ++corner) {
    const Int3 at = charge.corner(spreading.lattice, corner);
    if (own.contains(at)) add(layout.offset(at), corner);
  }
}

/// For a box that is a slice of the field along an axis. Whether a charge is near it cannot be
/// predicted, so those that are get listed first, with no branch.
POISSON_VECTORISED void spread_on(const Spreading spreading, const Box own, int axis) {
  constexpr Index block = 256;
  const PlacedCharge* const charges = BackendAccess::data(spreading.charges);
  const int last_before_seam = spreading.lattice.count[axis] - 1;
  std::array<const PlacedCharge*, block> near{};
  for (Index first = 0; first < spreading.count; first += block) {
    std::size_t count = 0;
    for (Index i = first; i < smaller<Index>(first + block, spreading.count); ++i) {
      const int node = charges[i].node[axis];
      const bool is_beside = both(own.lo[axis] - 1 <= node, node < own.hi[axis]);
      near[count] = &charges[i];
      count += static_cast<std::size_t>(!both(!is_beside, node != last_before_seam));
    }
    for (const PlacedCharge* charge : std::span(near.data(), count))
      add_shares(spreading, own, *charge);
  }
}

}  // namespace

// Each thread takes some rows of the field, and goes through all charges in their order. So a
// node's sum does not depend on the threads.
void spread(const Spreading& spreading) {
  const Box& box = spreading.field.box();
  const int axis = box.extent(1) >= box.extent(2) ? 1 : 2;
  const int parts = spreading.count < 4096 ? 1 : thread_count();
  const auto start = [&](Index part) {
    return box.lo[axis] + static_cast<int>(part * box.extent(axis) / parts);
  };
#pragma omp parallel for schedule(static) if (parts > 1)
  for (int part = 0; part < parts; ++part)
    spread_on(spreading, box.with(axis, start(part), start(part + 1)), axis);
}

}  // namespace poisson3d::cpu
