#include <span>

#include "solver/backend/access.hpp"
#include "solver/backend/cpu/operations.hpp"
#include "solver/backend/host.hpp"

namespace poisson3d::cpu {

// Each thread takes some rows of the field, and goes through all charges in their order. So a
// node's sum does not depend on the threads.
void spread(const Spreading& spreading) {
  const Lattice lattice = spreading.lattice;
  const Layout layout = BackendAccess::layout(spreading.field);
  double* const field = BackendAccess::data(spreading.field);
  const std::span charges(BackendAccess::data(spreading.charges), spreading.count);
  const int axis = layout.box.extent(1) >= layout.box.extent(2) ? 1 : 2;
  const int parts = charges.size() < 4096 ? 1 : thread_count();
  const auto start = [&](Index part) {
    return layout.box.lo[axis] + static_cast<int>(part * layout.box.extent(axis) / parts);
  };
#pragma omp parallel for schedule(static) if (parts > 1)
  for (int part = 0; part < parts; ++part) {
    const Box own = layout.box.with(axis, start(part), start(part + 1));
    const Box inner{own.lo, own.last()};  // A charge there has all of its corners in this part.
    for (const PlacedCharge& charge : charges) {
      const auto add = [&](Index offset, int corner) {
        field[offset] =
            zero_if_cancelled(field[offset] + charge.share(corner), charge.share(corner));
      };
      if (inner.contains(charge.node)) {
        const Index first = layout.offset(charge.node);
        POISSON_UNROLL
        for (int corner = 0; corner < 8; ++corner)
          add(first + (corner & 1) + (corner >> 1 & 1) * layout.pitch +
                  (corner >> 2) * layout.plane,
              corner);
      } else if (own.spans(axis, charge.node[axis]) ||
                 own.spans(axis, charge.corner(lattice, 7)[axis])) {
        for (int corner = 0; corner < 8; ++corner) {
          const Int3 at = charge.corner(lattice, corner);
          if (own.contains(at)) add(layout.offset(at), corner);
        }
      }
    }
  }
}

}  // namespace poisson3d::cpu
